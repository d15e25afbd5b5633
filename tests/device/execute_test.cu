// Each form of execute, on each mix of layouts.
#include "device/harness/product.hpp"

namespace {

using namespace harness;

// One WGMMA on sm_90a, and mma.sync elsewhere.
constexpr descriptor half_tile{
    .size = {64, 16, 32}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor ragged_half_tile{
    .size = {21, 13, 19}, .precision = {f16, f16, f32}, .arrangement = {col_major, row_major, col_major}};
constexpr descriptor float_tile{.size = {11, 7, 5}, .precision = f32, .arrangement = {row_major, row_major, col_major}};

template <descriptor Base>
void check_every_form() {
  check_product<Base, recipe{form::accumulator}>();
  check_product<Base, recipe{form::fragment}>();
  check_product<merge(Base, descriptor{.shared = shared_abc}), recipe{form::tensors}>();
  check_product<merge(Base, descriptor{.shared = shared_none}), recipe{form::pointers}>();
  check_product<merge(Base, descriptor{.shared = shared_none}), recipe{form::run_time_ld}>();
}

DEVICE_TEST(execute, every_form_on_tensor_cores) { check_every_form<half_tile>(); }
DEVICE_TEST(execute, every_form_on_a_ragged_tile) { check_every_form<ragged_half_tile>(); }
DEVICE_TEST(execute, every_form_on_fma) { check_every_form<float_tile>(); }

DEVICE_TEST(execute, one_suggested_and_one_plain_layout) {
  check_product<merge(half_tile, descriptor{.alignment = 16, .shared = shared_a})>();
  check_product<merge(half_tile, descriptor{.shared = shared_b}), recipe{form::tensors}>();
}

DEVICE_TEST(execute, every_arrangement_of_a_and_b) {
  check_product<merge(half_tile, descriptor{.arrangement = {row_major, row_major, col_major}})>();
  check_product<merge(half_tile, descriptor{.arrangement = {col_major, col_major, col_major}})>();
  check_product<merge(half_tile, descriptor{.arrangement = {col_major, row_major, row_major}})>();
}

DEVICE_TEST(execute, a_16_bit_c_in_each_arrangement) {
  constexpr descriptor narrow = merge(half_tile, descriptor{.size = {64, 32, 16}, .precision = f16, .block_size = 64});
  check_product<narrow>();
  check_product<merge(narrow, descriptor{.arrangement = {row_major, col_major, col_major}})>();
}

DEVICE_TEST(execute, one_by_one_by_one) { check_product<merge(half_tile, descriptor{.size = {1, 1, 1}})>(); }

DEVICE_TEST(execute, the_end_of_k_counts) { check_product<merge(half_tile, descriptor{.size = {64, 64, 24}})>(); }

DEVICE_TEST(execute, suggested_leading_dimensions) {
  check_product<merge(half_tile, descriptor{.leading_dimension = suggested, .shared = shared_abc}),
                recipe{form::tensors}>();
}

DEVICE_TEST(execute, an_odd_leading_dimension_causes_no_misaligned_access) {
  constexpr descriptor odd{.size = {2, 4, 3},
                           .precision = f16,
                           .arrangement = {col_major, col_major, col_major},
                           .leading_dimension = {2, 3, 2},
                           .alignment = 16,
                           .global_memory_alignment = 16,
                           .shared = shared_none};
  check_product<odd, recipe{form::pointers}>();
}

DEVICE_TEST(execute, stored_types_are_converted_by_copies) {
  check_product<half_tile, recipe{.converts = true, .stored = {f32, e4m3, bf16}}>();
}

DEVICE_TEST(execute, stored_types_are_converted_by_the_product) {
  check_product<merge(ragged_half_tile, descriptor{.shared = shared_none}),
                recipe{.call = form::tensors, .converts = true, .stored = {f32, f64, f16}}>();
}

}  // namespace
