// Every kind of instruction behind a pipeline, and stored types that differ from the precision.
#include <cuda_fp8.h>

#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr abc<arrangement> transposed_both{col_major, row_major, col_major};

DEVICE_TEST(pipeline_precision, fp8_promoted) {
  check_any_shape(kernel_for<descriptor{.size = {64, 64, 128}, .precision = {e4m3, e5m2, bf16}}>());
}

DEVICE_TEST(pipeline_precision, fp8_fast_and_transposed_into_fp8) {
  check_any_shape(
      kernel_for<descriptor{
          .size = {64, 32, 64}, .precision = e4m3, .arrangement = transposed_both, .fast_accumulation = true}>());
}

DEVICE_TEST(pipeline_precision, bytes) {
  check_any_shape(kernel_for<descriptor{.size = {64, 48, 64}, .precision = {i8, u8, i32}, .split_k = 2}>());
}

DEVICE_TEST(pipeline_precision, tf32_rounds_floats) {
  const gemm_kernel kernel =
      kernel_storing<descriptor{.size = {64, 32, 32}, .precision = {tf32, tf32, f32}}, float, float, float>();
  // Truncation would leave the last bit of each 1 + 2^-10 out. Random floats could tie, which may round either way.
  for (const placement place : {placement{}, odd}) {
    const gemm_case c{.m = 70, .n = 40, .k = 8, .a = place, .b = place};
    gemm_matrices on(kernel.product, kernel.stored, c);
    on.a.fill(on.a.values().map([](support::number, support::position) { return 1 + 0x1.8p-11; }));
    expect_ok(kernel.launch(on, c));
    on.c.expect_matches(on.expected());
  }
  check(kernel, {.m = 130, .n = 70, .k = 100, .alpha = -2, .beta = 1});
}

DEVICE_TEST(pipeline_precision, tf32_transposed) {
  check_any_shape(
      kernel_for<descriptor{.size = {64, 32, 32}, .precision = {tf32, tf32, f32}, .arrangement = transposed_both}>());
}

DEVICE_TEST(pipeline_precision, double) {
  check_any_shape(kernel_for<descriptor{
                      .size = {32, 32, 16}, .precision = f64, .arrangement = {col_major, col_major, col_major}}>());
}

DEVICE_TEST(pipeline_precision, complex_double) {
  check_any_shape(
      kernel_for<descriptor{.size = {32, 16, 8}, .precision = f64, .data_type = data_type::complex, .split_k = 2}>());
}

DEVICE_TEST(pipeline_precision, complex_half) {
  check_any_shape(
      kernel_for<descriptor{.size = {32, 16, 16}, .data_type = data_type::complex, .arrangement = transposed_both}>());
}

DEVICE_TEST(pipeline_precision, complex_bytes) {
  check_any_shape(
      kernel_for<descriptor{
          .size = {32, 16, 32}, .precision = {i8, i8, i32}, .data_type = data_type::complex, .split_k = 2}>());
}

DEVICE_TEST(pipeline_precision, float_on_a_small_tile) {
  const gemm_kernel kernel =
      kernel_for<descriptor{.size = {8, 4, 8}, .precision = f32, .arrangement = transposed_both, .block_size = 64}>();
  check_any_shape(kernel);
  check(kernel,
        support::on_simulator() ? gemm_case{.m = 50, .n = 75, .k = 25} : gemm_case{.m = 1000, .n = 1500, .k = 500});
}

DEVICE_TEST(pipeline_precision, short_integers_in_a_partial_warp) {
  check_any_shape(
      kernel_for<descriptor{.size = {12, 20, 16}, .precision = {i16, i16, i64}, .block_size = 48, .split_k = 3}>());
}

DEVICE_TEST(pipeline_precision, floats_stored_for_a_half_product) {
  check_any_shape(kernel_storing<descriptor{.size = {64, 32, 32}}, float, __nv_bfloat16, double>());
}

}  // namespace
}  // namespace pipelines
