// The results of every kernel, type, layout and epilogue.
#include <cuda_runtime_api.h>

#include <random>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

void expect_default_right(const product_spec& spec) {
  product_case product(spec);
  product.expect_right(product.plan());
}

TEST(products, every_16_bit_form_with_each_part_of_the_epilogue) {
  product_case({}).expect_every_kernel_right();
  product_case({.a = MATHDX_GEMM_F16, .alpha = 0.03125, .bias = "per_row", .activation = "gelu"})
      .expect_every_kernel_right();
  // C cannot be read in pairs.
  product_case({.m = 131, .n = 263, .k = 24, .beta = 1, .in_place = true}).expect_every_kernel_right();
  product_case({.n = 41, .d = MATHDX_GEMM_F32, .beta = 1, .bias = "per_column"}).expect_every_kernel_right();
}

TEST(products, every_kernel_of_the_wider_types) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_F32, MATHDX_GEMM_F64}) {
    product_case({.a = type, .alpha = 2, .beta = 3}).expect_every_kernel_right();
    product_case({.a = type, .alpha = 0.03125, .bias = "per_column", .activation = "gelu"}).expect_every_kernel_right();
  }
  for (const mathdx_gemm_type type : {MATHDX_GEMM_COMPLEX_F16, MATHDX_GEMM_COMPLEX_F32, MATHDX_GEMM_COMPLEX_F64}) {
    product_case({.k = 40, .a = type, .alpha = {2, -1}, .beta = {1, 3}}).expect_every_kernel_right();
  }
  product_case({.a = MATHDX_GEMM_F32, .beta = 1, .compute_type = "f32_fast_tf32"}).expect_every_kernel_right();
  expect_default_right({.k = 40, .a = MATHDX_GEMM_COMPLEX_F16, .d = MATHDX_GEMM_COMPLEX_F32});
  expect_default_right({.k = 40, .a = MATHDX_GEMM_COMPLEX_F32, .alpha = 2, .scale_type = "f32"});
}

TEST(products, fp8_pairs_outputs_and_scales) {
  for (const mathdx_gemm_type a : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2}) {
    for (const mathdx_gemm_type b : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2}) {
      for (const arrangement order : {row_major, col_major}) {
        expect_default_right({.k = 144,
                              .a = a,
                              .b = b,
                              .d = MATHDX_GEMM_BF16,
                              .orders = {row_major, col_major, order},
                              .bias = "per_column",
                              .scales = {0.5, 4, 1, 1}});
      }
    }
  }
  product_case({.a = MATHDX_GEMM_E4M3, .d = MATHDX_GEMM_BF16, .fast_accumulation = true}).expect_every_kernel_right();
  expect_default_right({.a = MATHDX_GEMM_E4M3, .d = MATHDX_GEMM_F16});
  // Some results saturate.
  product_case({.a = MATHDX_GEMM_E4M3, .beta = 1, .bias = "per_row", .scales = {2, 1, 0.25, 4}})
      .expect_every_kernel_right();
  expect_default_right({.a = MATHDX_GEMM_E4M3, .scales = {1, 1, 1, 0.5}});
  expect_default_right({.a = MATHDX_GEMM_E4M3, .d = MATHDX_GEMM_E5M2, .c = MATHDX_GEMM_BF16, .beta = 1});
}

TEST(products, integers_saturate_only_when_stored) {
  expect_default_right({.a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_I32, .alpha = 1 << 25, .beta = -(1 << 30)});
  expect_default_right({.a = MATHDX_GEMM_I8, .alpha = 2, .beta = 1, .scale_type = "i32"});
  expect_default_right(
      {.a = MATHDX_GEMM_I8, .alpha = 0.5, .scale_type = "f32", .bias = "per_column", .activation = "relu"});
  expect_default_right({.a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_F16, .scale_type = "f32", .scales = {0.25, 2, 1, 1}});
}

// With k = 1 a result is one product, which shows the precision that its factors had.
TEST(products, compute_types_round_the_inputs_as_named) {
  const std::pair<const char*, precision> computes[] = {
      {"f32", f32}, {"f32_pedantic", f32}, {"f32_fast_f16", f16}, {"f32_fast_bf16", bf16}, {"f32_fast_tf32", tf32}};
  for (const auto& [name, rounding] : computes) {
    SCOPED_TRACE(name);
    product_case product({.k = 1, .a = MATHDX_GEMM_F32, .compute_type = name});
    product.a.fill_reals(5);
    product.b.fill_reals(6);
    product.plan().execute(product.arguments);
    product.d.expect_matches(
        multiply(product.a.values().rounded_to(rounding), product.b.values().rounded_to(rounding)));
    expect_default_right({.a = MATHDX_GEMM_F32, .beta = 2, .compute_type = name});
  }
}

// Reals show a low half that is lost, which small integers do not have.
TEST(products, tf32x3_keeps_the_accuracy_of_f32) {
  for (product_spec spec : std::initializer_list<product_spec>{
           {.k = 37, .a = MATHDX_GEMM_F32, .alpha = 2, .beta = 1},
           {.k = 40, .a = MATHDX_GEMM_F32, .orders = {col_major, row_major, col_major}, .batches = 2, .shares_b = true},
           {.k = 21, .a = MATHDX_GEMM_COMPLEX_F32, .op_b = MATHDX_GEMM_CONJUGATE},
           {.k = 22, .a = MATHDX_GEMM_COMPLEX_F32, .op_a = MATHDX_GEMM_CONJUGATE_TRANSPOSE, .alpha = {1, 2}}}) {
    spec.compute_type = "f32_tf32x3";
    product_case product(spec);
    product.a.fill_reals(5);
    product.b.fill_reals(6);
    for (const gemm_algorithm& each : product.one_of_each_form())
      EXPECT_NE(each.text("id").find("tf32x3"), std::string::npos);
    product.expect_every_kernel_right();
    product.operation.set("compute_type", "f32");
    for (const gemm_algorithm& each : product.one_of_each_form()) EXPECT_EQ(each.text("instruction"), "fma");
  }
}

// Threads read their A themselves, by addresses that differ between the blocks of a cluster.
TEST(products, tf32x3_and_complex_values_run_in_clusters) {
  for (const product_spec& spec : {product_spec{.m = 260, .k = 40, .a = MATHDX_GEMM_F32, .compute_type = "f32_tf32x3"},
                                   product_spec{.m = 260, .k = 40, .a = MATHDX_GEMM_COMPLEX_F16}}) {
    product_case product(spec);
    for (gemm_algorithm& each : product.one_of_each_form()) {
      each.set("split_k", 1);
      if (each.integer("max_cluster_size") > 1) each.set("cluster_shape", {2, 1});
      product.expect_right(each);
    }
  }
}

TEST(products, pedantic_types_use_no_narrow_tensor_cores) {
  for (const product_spec& spec :
       {product_spec{.a = MATHDX_GEMM_F16, .alpha = 0.5, .compute_type = "f16_pedantic", .scale_type = "f16"},
        product_spec{.compute_type = "f32_pedantic", .activation = "gelu"},
        product_spec{.a = MATHDX_GEMM_E5M2, .d = MATHDX_GEMM_F32, .compute_type = "f32_pedantic"},
        product_spec{.k = 8,
                     .a = MATHDX_GEMM_COMPLEX_F16,
                     .op_a = MATHDX_GEMM_CONJUGATE,
                     .beta = {0, 1},
                     .compute_type = "f32_pedantic"}}) {
    product_case product(spec);
    const gemm_plan plan = product.plan(all_algorithms());
    for (int rank = 0; rank < plan.algorithm_count(); ++rank)
      EXPECT_EQ(plan.algorithm(rank).text("instruction"), "fma");
    product.expect_right(plan);
  }
}

TEST(products, alpha_of_zero_and_empty_extents) {
  expect_default_right({.alpha = 0, .beta = 2, .bias = "per_column"});
  expect_default_right({.a = MATHDX_GEMM_COMPLEX_F32, .op_b = MATHDX_GEMM_CONJUGATE, .alpha = 0});
  expect_default_right({.k = 0, .beta = 1, .in_place = true});
  expect_default_right({.k = 0, .a = MATHDX_GEMM_I8, .scale_type = "i32"});
  expect_default_right({.m = 0});
  expect_default_right({.n = 0, .a = MATHDX_GEMM_E4M3});
}

TEST(products, c_and_bias_of_other_types_and_orders) {
  expect_default_right({.c = MATHDX_GEMM_F32, .beta = 1});
  for (const char* bias : {"per_row", "per_column"}) {
    expect_default_right({.m = 3, .n = 1300, .k = 8, .c_order = col_major, .beta = 1, .bias = bias});
    expect_default_right({.m = 1300,
                          .n = 3,
                          .k = 8,
                          .c = MATHDX_GEMM_F16,
                          .orders = {row_major, col_major, col_major},
                          .batches = 2,
                          .beta = 1,
                          .bias = bias});
  }
  expect_default_right({.bias = "per_column", .bias_type = MATHDX_GEMM_F32});
}

TEST(products, second_pass_beyond_one_grid) {
  if (support::on_simulator()) GTEST_SKIP() << "it takes too long in the simulator";
  expect_default_right({.m = 66000, .n = 2, .k = 8, .d = MATHDX_GEMM_E5M2});
  expect_default_right({.m = 1, .n = 2, .k = 8, .d = MATHDX_GEMM_E5M2, .batches = 66000});
}

// MATHDX_GEMM_ROUNDS asks for a longer run.
TEST(products, random_problems) {
  const char* const asked = std::getenv("MATHDX_GEMM_ROUNDS");
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  const auto order = [&] { return below(2) == 0 ? row_major : col_major; };
  for (int round = 0; round < (asked != nullptr ? std::stoi(asked) : 40); ++round) {
    SCOPED_TRACE(round);
    const mathdx_gemm_type type = below(2) == 0 ? MATHDX_GEMM_BF16 : 1 + below(MATHDX_GEMM_I8);
    const bool is_float = type <= MATHDX_GEMM_F64;
    const int unit = below(2) == 0 ? 8 : 1;
    product_case product({.m = unit * (1 + below(144 / unit)),
                          .n = unit * (1 + below(96 / unit)),
                          .k = unit * (1 + below(160 / unit)),
                          .a = type,
                          .orders = {order(), order(), order()},
                          .op_a = below(4),
                          .op_b = below(4),
                          .padding = unit * below(3),
                          .offset = unit * below(2),
                          .batches = 1 + below(2),
                          .shares_b = below(2) == 0,
                          .alpha = 1 + below(2),
                          .beta = below(3),
                          .in_place = below(2) == 0,
                          .scale_type = type == MATHDX_GEMM_I8 ? "i32" : "default",
                          .bias = is_float ? std::array{"none", "per_row", "per_column"}[below(3)] : "none"});
    const gemm_plan plan = product.plan();
    product.expect_right(plan.algorithm(below(static_cast<int>(plan.algorithm_count()))));
  }
}

TEST(products, batch_axes_collapse_in_any_order) {
  product_case product({.m = 5, .n = 8, .k = 16, .batches = 6, .shares_b = true});
  const auto with_axes = [](const device_matrix& matrix, const std::vector<int64_t>& steps) {
    gemm_layout made = layout_of(matrix);
    const index_t stride = matrix.spec().batch_stride;
    made.set("batch_shape", {2, 1, 3});
    made.set("batch_strides", {steps[0] * stride, 99, steps[1] * stride});
    return made;
  };
  const gemm_layout b = layout_of(product.b);
  for (const std::vector<int64_t>& steps : {std::vector<int64_t>{3, 1}, {1, 2}}) {
    product.expect_right(gemm_plan({}, with_axes(product.a, steps), b, with_axes(product.d, steps)));
  }
  gemm_layout packed = layout_of(product.a);
  packed.set("batch_shape", {2, 1, 3});
  packed.set("batch_strides", std::vector<int64_t>{});
  product.expect_right(gemm_plan({}, packed, b, with_axes(product.d, {3, 1})));
  EXPECT_TRUE(throws([&] { gemm_plan({}, packed, b, with_axes(product.d, {1, 2})); }, MATHDX_GEMM_NOT_SUPPORTED,
                     "of A have the strides {240, 0, 80}, which do not collapse"));
}

TEST(products, one_call_follows_blas) {
  for (const arrangement order : {row_major, col_major}) {
    product_case product({.a = MATHDX_GEMM_COMPLEX_F32,
                          .orders = {order, order, order},
                          .op_a = MATHDX_GEMM_CONJUGATE_TRANSPOSE,
                          .padding = 3});
    const float alpha[] = {1, 2};
    const float beta[] = {0, -1};
    product.d.fill_integers(9);
    const support::host_matrix sums = multiply(product.a.values().conjugated().transposed(), product.b.values());
    gemm_check(mathdx_gemm(order == row_major ? MATHDX_GEMM_ROW_MAJOR : MATHDX_GEMM_COL_MAJOR, product.spec.op_a,
                           MATHDX_GEMM_NONE, 70, 40, 136, alpha, product.arguments.a, product.spec.a,
                           product.a.spec().ld, product.arguments.b, product.spec.b, product.b.spec().ld, beta,
                           product.arguments.d, product.spec.d, product.d.spec().ld, nullptr));
    product.d.expect_matches(axpby({1, 2}, sums, {0, -1}, product.d.values()));
  }
}

TEST(products, run_again_from_a_graph) {
  product_case product({.k = 520, .d = MATHDX_GEMM_E4M3, .padding = 1});
  gemm_algorithm split = product.plan().algorithm(0);
  split.set("split_k", 2);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  cudaStreamCreate(&product.arguments.stream);
  cudaStreamBeginCapture(product.arguments.stream, cudaStreamCaptureModeGlobal);
  split.execute(product.arguments);
  EXPECT_TRUE(throws([&] { product.plan().autotune(product.arguments); }, MATHDX_GEMM_INVALID_ARGUMENT, "captured"));
  ASSERT_EQ(cudaStreamEndCapture(product.arguments.stream, &graph), cudaSuccess);
  ASSERT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
  for (const int seed : {11, 12}) {
    product.a.fill_integers(seed);
    cudaGraphLaunch(runnable, product.arguments.stream);
    product.d.expect_matches(multiply(product.a.values(), product.b.values()));
  }
  cudaGraphExecDestroy(runnable);
  cudaGraphDestroy(graph);
  cudaStreamDestroy(product.arguments.stream);
}

}  // namespace
}  // namespace gemm_tests
