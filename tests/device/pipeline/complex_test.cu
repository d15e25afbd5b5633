// Complex pipelines on WGMMA, and real operands beside complex ones.
#include <cuda_fp8.h>

#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

template <descriptor D>
constexpr bool runs_on_wgmma = matmul_type<pipelined<D>>::plan(sm_90a).instruction.family == instruction_family::wgmma;

DEVICE_TEST(complex_pipeline, tf32_from_floats) {
  constexpr descriptor tile{.size = {64, 24, 16},
                            .precision = {tf32, tf32, f32},
                            .data_type = data_type::complex,
                            .conjugate = {false, true}};
  static_assert(runs_on_wgmma<tile>);
  const gemm_kernel kernel = kernel_storing<tile, complex<float>, complex<float>, complex<float>>();
  check(kernel, {.m = 130, .n = 50, .k = 37, .alpha = -2, .beta = 1});
  check(kernel, {.m = 63, .n = 9, .k = 17, .a = odd, .b = odd, .c = odd});
}

// The lowest integer has no negative.
template <bool OfA, bool OfB>
void check_lowest_integers() {
  constexpr descriptor tile{
      .size = {64, 16, 32}, .precision = {i8, i8, i32}, .data_type = data_type::complex, .conjugate = {OfA, OfB}};
  static_assert(runs_on_wgmma<tile>);
  const gemm_kernel kernel = kernel_for<tile>();
  const gemm_case c{.m = 70, .n = 20, .k = 40};
  gemm_matrices on(kernel.product, kernel.stored, c);
  for (device_matrix* input : {&on.a, &on.b}) {
    input->fill_integers(input->spec().rows, 127);
    input->fill(input->values().map([](support::number x, support::position at) {
      return support::number{at.row % 3 == 0 ? -128 : x.re, at.col % 2 == 0 ? -128 : x.im};
    }));
  }
  expect_ok(kernel.launch(on, c));
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(complex_pipeline, the_lowest_integers) {
  check_lowest_integers<false, false>();
  check_lowest_integers<true, true>();
}

DEVICE_TEST(complex_pipeline, a_real_b) {
  constexpr descriptor tile{.size = {64, 32, 32},
                            .data_type = data_type::complex_times_real,
                            .arrangement = {col_major, row_major, col_major}};
  static_assert(runs_on_wgmma<tile>);
  check_any_shape(kernel_for<tile>());
}

DEVICE_TEST(complex_pipeline, a_real_a) {
  check_any_shape(kernel_for<descriptor{.size = {32, 16, 16},
                                        .precision = f64,
                                        .data_type = data_type::real_times_complex,
                                        .conjugate = {false, true}}>());
}

}  // namespace
}  // namespace pipelines
