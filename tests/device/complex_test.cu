// Complex tiles on WGMMA, and real operands beside complex ones.
#include "device/harness/product.hpp"

namespace {

using namespace harness;

constexpr descriptor complex_tile(abc<precision> types, mnk<int> size, data_type kind, ab<bool> conjugate = {},
                                  abc<arrangement> orders = {row_major, col_major, row_major}) {
  return {.size = size, .precision = types, .data_type = kind, .arrangement = orders, .conjugate = conjugate};
}

template <descriptor D>
void check_on_wgmma() {
  static_assert(matmul_type<D>::plan(sm_90a).instruction.family == instruction_family::wgmma);
  check_product<D>();
}

DEVICE_TEST(complex_tiles, floats_on_wgmma) {
  constexpr data_type both = data_type::complex;
  check_on_wgmma<complex_tile({f16, f16, f32}, {64, 16, 48}, both, {false, true})>();
  check_on_wgmma<complex_tile({bf16, bf16, bf16}, {64, 8, 21}, both, {true, false},
                              {col_major, col_major, col_major})>();
  check_on_wgmma<merge(complex_tile({tf32, tf32, f32}, {128, 16, 11}, both, {true, true}), {.block_size = 128})>();
  check_on_wgmma<complex_tile({e4m3, e5m2, f32}, {64, 8, 96}, both)>();
}

DEVICE_TEST(complex_tiles, a_real_b_on_wgmma) {
  constexpr data_type kind = data_type::complex_times_real;
  check_on_wgmma<complex_tile({f16, f16, f32}, {64, 16, 32}, kind, {true, false}, {row_major, row_major, row_major})>();
  check_on_wgmma<complex_tile({tf32, tf32, f32}, {64, 8, 16}, kind)>();
  check_on_wgmma<complex_tile({i8, u8, i32}, {64, 8, 32}, kind, {true, false})>();
}

DEVICE_TEST(complex_tiles, one_real_operand) {
  constexpr data_type real_a = data_type::real_times_complex;
  constexpr data_type real_b = data_type::complex_times_real;
  check_product<complex_tile({f64, f64, f64}, {18, 9, 13}, real_a, {false, true}), recipe{form::fragment}>();
  check_product<complex_tile({f32, f32, f32}, {12, 10, 7}, real_b, {true, false}), recipe{form::tensors}>();
  check_product<complex_tile({f16, f16, f32}, {16, 16, 24}, real_a)>();
  check_product<complex_tile({i8, i8, i32}, {18, 9, 33}, real_a, {false, true})>();
}

}  // namespace
