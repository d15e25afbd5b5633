// NaN, infinities, huge values and long integer sums.
#include <cmath>

#include "product_case.hpp"

namespace gemm_tests {
namespace {

void fill_with(device_matrix& matrix, const std::vector<support::real>& by_row) {
  matrix.fill(matrix.values().map(
      [&](support::number, support::position at) { return support::number(by_row[at.row % by_row.size()]); }));
}

// With k = 1 and a B of ones, D is the activation of A's column.
void expect_activated(product_spec spec, const std::vector<support::real>& inputs,
                      const std::vector<support::real>& outputs) {
  SCOPED_TRACE(std::string(spec.activation) + " from " + std::to_string(spec.a) + " to " + std::to_string(spec.d));
  spec.m = std::ssize(inputs);
  spec.n = spec.k = 1;
  product_case product(spec);
  fill_with(product.a, inputs);
  fill_with(product.b, {1});
  product.plan().execute(product.arguments);
  product.d.expect_matches(
      product.d.values().map([&](support::number, support::position at) { return support::number(outputs[at.row]); }));
}

TEST(extremes, pass_through_every_activation_and_narrowing) {
  constexpr support::real huge = 0x1p127;
  constexpr support::real large = 0x1p50;
  const std::vector<support::real> inputs{NAN, INFINITY, -INFINITY, huge, -huge, large, -large, 0};
  const std::vector<support::real> rectified{NAN, INFINITY, 0, huge, 0, large, 0, 0};
  const auto expect_all = [&](product_spec spec) {
    for (const char* activation : {"none", "relu", "gelu"}) {
      spec.activation = activation;
      expect_activated(spec, inputs, activation == std::string("none") ? inputs : rectified);
    }
  };
  for (mathdx_gemm_type d = MATHDX_GEMM_E4M3; d <= MATHDX_GEMM_F32; ++d) expect_all({.d = d});
  expect_all({.a = MATHDX_GEMM_F32});
  expect_all({.a = MATHDX_GEMM_F32, .compute_type = "f32_pedantic"});
  expect_all({.a = MATHDX_GEMM_F32, .compute_type = "f32_fast_tf32"});
  expect_all({.a = MATHDX_GEMM_F32, .compute_type = "f32_fast_bf16"});
  expect_all({.a = MATHDX_GEMM_F32, .compute_type = "f32_tf32x3"});
  expect_all({.a = MATHDX_GEMM_F64});
  for (const char* activation : {"relu", "gelu"}) {
    for (const mathdx_gemm_type type : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2, MATHDX_GEMM_F16}) {
      expect_activated({.a = type, .activation = activation}, {NAN, 256, -256}, {NAN, 256, 0});
    }
  }
}

TEST(extremes, in_scales_of_what_is_not_read_change_nothing) {
  for (const mathdx_gemm_type type : {MATHDX_GEMM_E4M3, MATHDX_GEMM_E5M2, MATHDX_GEMM_I8}) {
    product_spec spec{.m = 3, .n = 16, .k = 16, .a = type, .alpha = 0, .beta = 2, .scale_type = "f32"};
    const device_matrix poison({f32, 1, 1});
    for (const bool is_empty : {false, true}) {
      if (is_empty) spec.k = 0, spec.alpha = 1;
      product_case product(spec);
      product.arguments.a = product.arguments.b = nullptr;
      product.arguments.a_scale = product.arguments.b_scale = poison.data<float>();
      product.expect_right(product.plan());
    }
    product_case product({.m = 3, .n = 16, .k = 16, .a = type, .alpha = 2, .scale_type = "f32"});
    product.arguments.c_scale = poison.data<float>();
    product.expect_right(product.plan());
  }
}

TEST(extremes, of_integer_sums_are_rounded_once) {
  // The sum is odd and past 2^24, so that a float cannot hold it.
  constexpr index_t k = 1041;
  for (const mathdx_gemm_type d : {MATHDX_GEMM_I32, MATHDX_GEMM_F32, MATHDX_GEMM_I8}) {
    const support::real beta = d == MATHDX_GEMM_I32 ? 0 : -1;
    product_case product(
        {.m = 1, .n = 1, .k = k, .a = MATHDX_GEMM_I8, .d = d, .c = MATHDX_GEMM_I32, .beta = beta, .scale_type = "f32"});
    fill_with(product.a, {127});
    fill_with(product.b, {127});
    fill_with(product.c, {k * 127 * 127 - 5});
    product.expect_right(product.plan());
  }
}

TEST(extremes, of_integer_sums_fit_or_are_refused) {
  const auto plan = [](int64_t k) {
    return gemm_plan({}, {MATHDX_GEMM_I8, 1, k}, {MATHDX_GEMM_I8, k, 1}, {MATHDX_GEMM_I32, 1, 1});
  };
  EXPECT_TRUE(throws([&] { plan(131072); }, MATHDX_GEMM_NOT_SUPPORTED, "more than 131071 i8 products"));
  EXPECT_GT(plan(131071).algorithm_count(), 0);
  if (support::on_simulator()) return;
  product_case product({.m = 1, .n = 1, .k = 131071, .a = MATHDX_GEMM_I8, .d = MATHDX_GEMM_I32});
  fill_with(product.a, {-128});
  fill_with(product.b, {-128});
  product.expect_right(product.plan());
}

}  // namespace
}  // namespace gemm_tests
