// Groups, vectors and blocks of scales, and 4-bit weights.
#include <cuda_runtime_api.h>

#include "extras_case.hpp"

namespace gemm_tests {
namespace {

constexpr mathdx_gemm_type fp8 = MATHDX_GEMM_E4M3;
constexpr abc<arrangement> d_by_columns{row_major, col_major, col_major};

// One group is empty, and rows remain before the first and after the last.
std::vector<int> uneven_groups() { return {2, 7, 7, 26, 35}; }

// Returns the plan's own algorithm, which must take no slower way.
gemm_algorithm expect_fast_and_right(const extras_spec& spec) {
  extras_case product(spec);
  const gemm_plan plan = product.plan();
  SCOPED_TRACE(plan.algorithm(0).text("id"));
  EXPECT_EQ(product.expect_right(plan), "");
  return plan.algorithm(0);
}

extras_spec with_epilogue(extras_spec spec, const char* bias = "per_column") {
  spec.alpha = 2;
  spec.beta = -1;
  spec.bias = bias;
  spec.batched_bias = spec.offsets.empty() || std::string(bias) == "per_column";
  spec.relu = true;
  return spec;
}

TEST(groups, run_in_every_form) {
  extras_case(with_epilogue({.m = 150, .k = 72, .offsets = {0, 3, 3, 140, 150}})).expect_every_form_right();
}

TEST(groups, take_every_kind_of_input) {
  for (const auto [a, d] : {std::pair{MATHDX_GEMM_F16, MATHDX_GEMM_F32},
                            {MATHDX_GEMM_E4M3, MATHDX_GEMM_BF16},
                            {MATHDX_GEMM_E5M2, MATHDX_GEMM_F16},
                            {MATHDX_GEMM_F32, MATHDX_GEMM_F32},
                            {MATHDX_GEMM_I8, MATHDX_GEMM_F32}}) {
    expect_fast_and_right(with_epilogue({.k = 48, .a = a, .d = d, .offsets = uneven_groups()}));
  }
  expect_fast_and_right(with_epilogue({.k = 48, .offsets = uneven_groups(), .shares_b = true}, "per_row"));
  expect_fast_and_right({.k = 48, .offsets = uneven_groups(), .alpha = 0, .beta = 2});
}

// Groups that share B and cover all rows give the plain product.
TEST(groups, take_wide_and_complex_types) {
  device_matrix offsets({i32, 1, 3});
  offsets.fill(support::host_matrix(1, 3).map([](auto, support::position at) { return support::number(9 * at.col); }));
  gemm_extras extras;
  extras.group_offsets = offsets.data<int>();
  for (product_spec spec : {product_spec{.a = MATHDX_GEMM_F64, .bias = "per_row"},
                            product_spec{.a = MATHDX_GEMM_COMPLEX_F32, .op_a = MATHDX_GEMM_CONJUGATE},
                            product_spec{.a = MATHDX_GEMM_COMPLEX_F16}, product_spec{.a = MATHDX_GEMM_COMPLEX_F64},
                            product_spec{.a = MATHDX_GEMM_F32, .compute_type = "f32_tf32x3"},
                            product_spec{.a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_I32},
                            product_spec{.a = fp8, .scales = {2, 0.5F, 2, 0.25F}}}) {
    spec.m = 18;
    spec.k = 32;
    spec.beta = -1;
    product_case product(spec);
    product.operation.set("groups", 2);
    product.plan().execute_with(product.arguments, extras);
    product.d.expect_matches(product.reference());
  }
}

TEST(groups, are_read_when_a_graph_runs) {
  extras_case product({.k = 48, .d = MATHDX_GEMM_F16, .offsets = {0, 30, 37}});
  const gemm_plan plan = product.plan();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  ASSERT_EQ(cudaStreamCreate(&stream), cudaSuccess);
  const device_matrix offsets({i32, 1, 3});
  gemm_extras extras;
  extras.group_offsets = offsets.data<int>();
  product.arguments.stream = stream;
  ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
  plan.execute_with(product.arguments, extras);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
  cudaMemcpyAsync(offsets.data<int>(), product.extras.group_offsets, 3 * sizeof(int), cudaMemcpyDefault, stream);
  EXPECT_EQ(cudaGraphLaunch(runnable, stream), cudaSuccess);
  product.d.expect_matches(product.expected());
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(stream);
}

TEST(groups, take_every_order) {
  const gemm_algorithm repacking = expect_fast_and_right(
      {.m = 40, .k = 48, .orders = {col_major, row_major, row_major}, .offsets = uneven_groups()});
  EXPECT_EQ(repacking.integers("repacks"), (std::vector<std::int64_t>{1, 0}));
  expect_fast_and_right({.k = 45, .transposes = true, .offsets = uneven_groups()});
  extras_case by_columns(with_epilogue({.k = 48, .orders = d_by_columns, .offsets = uneven_groups()}));
  EXPECT_NE(by_columns.expect_right(by_columns.plan()).find("faster with a row_major D"), std::string::npos);
}

TEST(groups, take_every_configuration_that_can_be_set) {
  for (const index_t n : {40, 520}) {
    extras_case product({.n = n, .k = 272, .offsets = uneven_groups()});
    gemm_algorithm chosen = product.plan().algorithm(0);
    const auto run_if_possible = [&](const char* name, const auto& value) {
      try {
        chosen.set(name, value);
      } catch (const gemm_error&) {
        return false;
      }
      SCOPED_TRACE(chosen.text("id") + " " + chosen.text("reduction_scheme"));
      product.expect_right(chosen);
      return true;
    };
    EXPECT_TRUE(run_if_possible("split_k", 2));
    EXPECT_FALSE(run_if_possible("reduction_scheme", "stream_k"));
    for (const char* scheme : {"last_wave", "cluster", "every_tile"}) run_if_possible("reduction_scheme", scheme);
    EXPECT_EQ(run_if_possible("cluster_shape", std::vector<std::int64_t>{2, 2}), has_wgmma());
  }
}

TEST(batches, may_have_a_bias_each) {
  expect_fast_and_right(with_epilogue({.k = 48, .batches = 3}));
  expect_fast_and_right(with_epilogue({.k = 48, .orders = d_by_columns, .batches = 2}, "per_row"));
}

extras_spec with_modes(extras_spec spec, const char* of_a, const char* of_b) {
  spec.a_mode = of_a;
  spec.b_mode = of_b;
  return spec;
}

extras_spec with_vectors(const extras_spec& spec) { return with_modes(spec, "outer_vector", "outer_vector"); }

TEST(scale_vectors, apply_in_every_form) {
  extras_case(with_vectors({.m = 70, .n = 72, .k = 48, .a = fp8})).expect_every_form_right();
  EXPECT_EQ(expect_fast_and_right(with_vectors({.k = 48, .a = fp8})).integer("second_pass"), has_wgmma() ? 0 : 1);
}

TEST(scale_vectors, go_with_batches_groups_and_orders) {
  for (const mathdx_gemm_type type : {fp8, mathdx_gemm_type{MATHDX_GEMM_I8}}) {
    expect_fast_and_right(with_epilogue(with_vectors({.k = 48, .a = type, .offsets = uneven_groups()})));
    expect_fast_and_right(with_vectors({.k = 48, .a = type, .orders = d_by_columns, .transposes = true, .batches = 2}));
    expect_fast_and_right({.k = 48, .a = type, .batches = 2, .shares_b = true, .b_mode = "outer_vector"});
  }
  expect_fast_and_right({.k = 48, .a = fp8, .d = fp8, .a_mode = "outer_vector"});
}

extras_spec with_blocks(const extras_spec& spec) { return with_modes(spec, "vector_128", "block_128x128"); }

TEST(block_scales, apply_in_every_form) {
  extras_case(with_blocks({.m = 20, .n = 136, .k = 144, .a = fp8})).expect_every_form_right();
  extras_case(with_modes({.a = fp8}, "vector_128", "vector_128")).expect_every_form_right();
}

TEST(block_scales, of_the_commonest_modes_have_their_own_kernel_in_both_orders) {
  const extras_spec transposed =
      with_modes({.m = 136, .n = 9, .a = fp8, .orders = d_by_columns}, "block_128x128", "vector_128");
  for (const extras_spec& spec : {with_blocks({.a = fp8}), transposed})
    EXPECT_TRUE(expect_fast_and_right(spec).text("id").ends_with(has_wgmma() ? "-scaled_128x128" : "-scaled_128x1"));
}

TEST(block_scales, take_every_pair_of_modes) {
  for (const char* other : {"outer_vector", "vector_128", "block_128x128"}) {
    expect_fast_and_right(
        with_modes({.m = 130, .n = 8, .k = 144, .a = fp8, .scale_order = col_major}, "block_128x128", other));
    expect_fast_and_right(
        with_modes({.m = 8, .k = 144, .a = fp8, .transposes = true, .scale_padding = 3}, other, "vector_128"));
  }
}

TEST(block_scales, go_with_batches_groups_and_other_types) {
  expect_fast_and_right(with_epilogue(with_blocks({.a = fp8, .offsets = uneven_groups()})));
  expect_fast_and_right(
      with_epilogue(with_blocks({.m = 9, .a = fp8, .d = MATHDX_GEMM_F32, .orders = d_by_columns, .batches = 2})));
  expect_fast_and_right(with_blocks({.a = fp8, .d = MATHDX_GEMM_F16, .offsets = uneven_groups(), .shares_b = true}));
  expect_fast_and_right(with_blocks({.a = fp8, .alpha = 0, .beta = 1}));
  if (!has_wgmma()) return;
  expect_fast_and_right(with_blocks({.a = MATHDX_GEMM_E5M2, .b = fp8}));
  expect_fast_and_right(with_blocks({.a = MATHDX_GEMM_E5M2, .b = fp8, .orders = d_by_columns}));
}

extras_spec with_weights(extras_spec spec, index_t group_size = 128, mathdx_gemm_type type = MATHDX_GEMM_U4) {
  spec.b = type;
  spec.weight_group_size = group_size;
  spec.zero_points = type == MATHDX_GEMM_U4;
  return spec;
}

void expect_right_with_loaded_scales(const extras_spec& spec, const char* cause) {
  extras_case product(spec);
  const std::string message = product.expect_right(product.plan());
  EXPECT_EQ(message.find(cause) != std::string::npos, has_wgmma()) << message;
}

TEST(weights, multiply_in_every_form) {
  extras_case(with_epilogue(with_weights({.m = 20, .n = 136, .k = 160}))).expect_every_form_right();
  extras_case(with_weights({.k = 160}, 32)).expect_every_form_right();
}

TEST(weights, take_every_type_and_size_of_a_group) {
  for (const mathdx_gemm_type half : {MATHDX_GEMM_F16, MATHDX_GEMM_BF16}) {
    for (const mathdx_gemm_type type : {MATHDX_GEMM_U4, MATHDX_GEMM_I4, MATHDX_GEMM_E2M1}) {
      for (const index_t size : {64, 128}) {
        const gemm_algorithm ran =
            expect_fast_and_right(with_weights({.m = 3, .n = 10, .k = 160, .a = half, .d = half}, size, type));
        EXPECT_EQ(ran.integer("workspace_bytes") > 0,
                  ran.integer("split_k") > 1 && ran.text("reduction_scheme") != "cluster");
        EXPECT_EQ(ran.text("id").ends_with("_128"), size == 128 && type != MATHDX_GEMM_E2M1 && has_wgmma());
      }
    }
  }
  for (const index_t size : {256, 288, 1000}) expect_fast_and_right(with_weights({.m = 3, .n = 10, .k = 288}, size));
}

TEST(weights, may_have_zero_points_or_none) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_U4, MATHDX_GEMM_I4}) {
    extras_spec spec = with_weights({.m = 3, .n = 10, .k = 288}, 128, type);
    spec.zero_points = !spec.zero_points;
    expect_fast_and_right(spec);
    spec.scale_order = col_major;
    expect_right_with_loaded_scales(spec, "loaded one by one: give each column its own");
  }
}

TEST(weights, go_with_batches_groups_and_other_layouts) {
  expect_fast_and_right(with_epilogue(with_weights({.k = 160, .offsets = uneven_groups()})));
  expect_right_with_loaded_scales(
      with_epilogue(with_weights({.m = 5, .n = 9, .k = 160, .transposes = true, .batches = 3, .scale_padding = 1}, 32),
                    "per_row"),
      "ends inside a byte");
  expect_fast_and_right(with_epilogue(with_weights({.k = 160, .d = MATHDX_GEMM_F32, .offsets = uneven_groups()})));
  expect_fast_and_right(
      with_weights({.m = 5, .k = 160, .orders = {col_major, col_major, row_major}, .batches = 2, .shares_b = true}));
  expect_fast_and_right(with_weights({.m = 5, .k = 160, .alpha = 0, .beta = 1}));
}

TEST(weights, tell_of_slow_ways) {
  extras_case unaligned(with_weights({.m = 3, .n = 9, .k = 131, .padding = 1}));
  EXPECT_NE(unaligned.expect_right(unaligned.plan()).find("B is loaded element by element"), std::string::npos);
  extras_case by_columns(with_weights({.m = 3, .n = 9, .k = 160, .orders = d_by_columns}));
  EXPECT_NE(by_columns.expect_right(by_columns.plan()).find("faster with a row_major D"), std::string::npos);
}

TEST(scales_along_k, survive_a_split_of_k) {
  for (const extras_spec& spec :
       {with_weights({.m = 3, .k = 1056}, 256), with_blocks({.m = 3, .k = 1056, .a = fp8, .d = MATHDX_GEMM_F32})}) {
    extras_case product(spec);
    gemm_algorithm chosen = product.plan().algorithm(0);
    chosen.set("split_k", 3);
    chosen.set("reduction_scheme", "every_tile");
    product.expect_right(chosen);
  }
}

}  // namespace
}  // namespace gemm_tests
