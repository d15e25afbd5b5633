// What the library refuses of groups, scales and 4-bit weights, and how it tunes them.
#include <unistd.h>

#include <filesystem>

#include "extras_case.hpp"
#include "per_thread_calls.hpp"

namespace gemm_tests {
namespace {

extras_spec grouped_weights() {
  return {.m = 8,
          .n = 16,
          .k = 256,
          .b = MATHDX_GEMM_U4,
          .offsets = {0, 3, 8},
          .weight_group_size = 128,
          .zero_points = true};
}

extras_spec scaled_blocks() {
  return {.m = 8, .n = 16, .k = 256, .a = MATHDX_GEMM_E4M3, .a_mode = "vector_128", .b_mode = "block_128x128"};
}

template <class Value>
testing::AssertionResult refuses_plan(const extras_spec& spec, const char* name, Value value, mathdx_gemm_status status,
                                      const char* text) {
  extras_case product(spec);
  product.operation.set(name, value);
  return throws([&] { product.plan(); }, status, text);
}

TEST(extras, that_no_kernel_serves_are_refused_by_the_plan) {
  constexpr mathdx_gemm_status lacking = MATHDX_GEMM_NOT_SUPPORTED;
  constexpr mathdx_gemm_status wrong = MATHDX_GEMM_INVALID_ARGUMENT;
  const extras_spec plain{.m = 8, .n = 8, .k = 8};
  for (const int size : {0, 16, 96})
    EXPECT_TRUE(refuses_plan(grouped_weights(), "weight_group_size", size, lacking, "kernels for 32, 64, 128"));
  EXPECT_TRUE(refuses_plan(grouped_weights(), "groups", 3, wrong, "B has 2 batches, but needs one for each of the 3"));
  EXPECT_TRUE(refuses_plan(grouped_weights(), "compute_type", "f32_pedantic", lacking, "no pedantic kernel"));
  EXPECT_TRUE(refuses_plan(grouped_weights(), "b_scale_mode", "vector_128", lacking, "beside vector_128"));
  EXPECT_TRUE(refuses_plan(scaled_blocks(), "a_scale_mode", "scalar", lacking, "a_scale_mode is scalar, but beside"));
  EXPECT_TRUE(refuses_plan(plain, "a_scale_mode", "outer_vector", lacking, "needs 8-bit inputs"));
  EXPECT_TRUE(refuses_plan(plain, "a_scale_mode", "vector_128", lacking, "needs fp8 inputs, not bf16"));
  EXPECT_TRUE(refuses_plan(plain, "zero_points", 1, wrong, "needs a 4-bit B"));
  EXPECT_TRUE(refuses_plan(plain, "batched_bias", 1, wrong, "bias is none"));
  EXPECT_TRUE(refuses_plan({.k = 8, .batches = 2}, "groups", 2, wrong, "D has 2 batches"));
  EXPECT_TRUE(refuses_plan({.k = 8, .offsets = {0, 9}, .bias = "per_row"}, "batched_bias", 1, wrong, "per_row"));

  const auto refused = [](extras_spec spec, auto change, mathdx_gemm_status status, const char* text) {
    change(spec);
    return throws([&] { extras_case(spec).plan(); }, status, text);
  };
  EXPECT_TRUE(refused(grouped_weights(), [](auto& s) { s.orders.b = row_major; }, lacking, "contiguous along k"));
  EXPECT_TRUE(refused(grouped_weights(), [](auto& s) { s.padding = 1; }, wrong, "must be even"));
  EXPECT_TRUE(refused(grouped_weights(), [](auto& s) { s.a = MATHDX_GEMM_F32; }, lacking, "where B is u4"));
  EXPECT_TRUE(refused(grouped_weights(), [](auto& s) { s.b = MATHDX_GEMM_E2M1; }, lacking, "zero_points is 1"));
  EXPECT_TRUE(refused(plain, [](auto& s) { s.a = MATHDX_GEMM_I4; }, lacking, "only B may have 4 bits"));
  EXPECT_TRUE(refused(scaled_blocks(), [](auto& s) { s.a = s.b = MATHDX_GEMM_E5M2; }, lacking, "e4m3 x e4m3"));
}

TEST(extras, that_are_wrong_write_nothing) {
  extras_case product(grouped_weights());
  const gemm_plan plan = product.plan();
  const auto refused = [&](auto change, const char* text) {
    gemm_extras extras = product.extras;
    gemm_arguments arguments = product.arguments;
    change(extras, arguments);
    return fails(mathdx_gemm_execute_with(plan.handle(), &arguments, &extras), MATHDX_GEMM_INVALID_ARGUMENT, text);
  };
  const int on_host[] = {0, 3, 8};
  EXPECT_TRUE(fails(mathdx_gemm_execute(plan.handle(), &product.arguments), MATHDX_GEMM_INVALID_ARGUMENT,
                    "group_offsets is a null pointer"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.size = 8; }, "extras.size is 8"));
  EXPECT_TRUE(refused([&](auto& x, auto&) { x.group_offsets = on_host; }, "group_offsets is at"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.values = nullptr; }, "b_scales are a null pointer"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_zero_points = {}; }, "b_zero_points are a null pointer"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.rows = 4; },
                      "b_scales is 4 x 16, but with this weight_group_size it must be 2 x 16"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.batches = 0; }, "has 0 batches, but needs 1 or 2"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.type = MATHDX_GEMM_F16; }, "is f16, but must be bf16"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_zero_points.type = 99; }, "is 99, but must be u4"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.order = 2; }, "the order of b_scales"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.ld = 15; }, "the ld of b_scales is 15"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.b_scales.batch_stride = INT64_MAX; }, "more than the address space"));
  EXPECT_TRUE(refused([](auto& x, auto&) { x.a_scales = x.b_scales; }, "a_scales is given"));
  EXPECT_TRUE(refused([](auto&, auto& a) { a.b_scale = static_cast<const float*>(a.a); }, "b_scale is given"));
  EXPECT_TRUE(refused([](auto& x, auto& a) { x.b_scales.values = a.d; }, "D overlaps b_scales"));
  EXPECT_TRUE(refused([](auto& x, auto& a) { x.b_zero_points.values = a.d; }, "D overlaps b_zero_points"));
  EXPECT_TRUE(refused([](auto& x, auto& a) { x.group_offsets = static_cast<int*>(a.d); }, "D overlaps group_offsets"));
  const auto share_workspace = [](gemm_extras& extras, gemm_arguments& arguments) {
    arguments.workspace = const_cast<void*>(extras.b_scales.values);
    arguments.workspace_bytes = 16;
  };
  EXPECT_TRUE(refused(share_workspace, "the workspace overlaps b_scales"));
  product.d.expect_untouched();

  extras_case spread({.k = 16, .a = MATHDX_GEMM_I8, .a_mode = "outer_vector", .scale_padding = 1});
  EXPECT_TRUE(fails(spread.execute(spread.plan()), MATHDX_GEMM_INVALID_ARGUMENT, "must be adjacent"));
  spread.extras.group_offsets = product.extras.group_offsets;
  EXPECT_TRUE(fails(spread.execute(spread.plan()), MATHDX_GEMM_INVALID_ARGUMENT, "groups is 0"));
  spread.d.expect_untouched();
}

TEST(extras, are_tuned_saved_and_loaded_apart_from_other_problems) {
  const std::string path = std::filesystem::temp_directory_path() / ("gemm-extras-" + std::to_string(getpid()));
  gemm_preference two;
  two.set("max_algorithms", 2);
  extras_case weights(grouped_weights());
  extras_case blocks(scaled_blocks());
  std::vector<std::string> winners;
  for (const extras_case* each : {&weights, &blocks}) {
    gemm_plan plan = each->plan(two);
    tune_and_execute_per_thread(plan, each->arguments, each->extras);
    winners.push_back(plan.algorithm(0).text("id"));
  }
  gemm_check(mathdx_gemm_save_tuning(path.c_str()));
  gemm_check(mathdx_gemm_clear_tuning());
  gemm_check(mathdx_gemm_load_tuning(path.c_str()));
  EXPECT_STREQ(mathdx_gemm_message(), "");
  std::filesystem::remove(path);
  for (int nth = 0; extras_case* each : {&weights, &blocks}) {
    const gemm_plan plan = each->plan(two);
    EXPECT_EQ(plan.integer("tuned"), 1) << plan.text("note");
    EXPECT_EQ(plan.algorithm(0).text("id"), winners[nth++]);
    each->expect_right(plan);
  }

  const auto is_unknown = [](extras_spec spec, auto change) {
    change(spec);
    const gemm_plan plan = extras_case(spec).plan();
    return plan.integer("tuned") == 0 && plan.text("note").empty();
  };
  EXPECT_TRUE(is_unknown(grouped_weights(), [](auto& s) { s.b = MATHDX_GEMM_I4; }));
  EXPECT_TRUE(is_unknown(grouped_weights(), [](auto& s) { s.weight_group_size = 256; }));
  EXPECT_TRUE(is_unknown(grouped_weights(), [](auto& s) { s.zero_points = false; }));
  EXPECT_TRUE(is_unknown(grouped_weights(), [](auto& s) { s.offsets = {0, 1, 3, 8}; }));
  EXPECT_TRUE(is_unknown(scaled_blocks(), [](auto& s) { s.a_mode = s.b_mode = "scalar"; }));
  gemm_check(mathdx_gemm_clear_tuning());
}

}  // namespace
}  // namespace gemm_tests
