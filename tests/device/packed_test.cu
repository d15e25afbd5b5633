// Packed tiles, whose lanes take k or their rows in another order to keep out of each other's banks.
#include "device/harness/product.hpp"

namespace {

using namespace harness;

constexpr abc<arrangement> by_columns{col_major, col_major, col_major};
constexpr abc<arrangement> by_rows{row_major, row_major, row_major};

template <precision Input, precision Output, mnk<int> Size, abc<arrangement> Orders, data_type Kind = data_type::real>
void check_packed() {
  check_product<descriptor{.size = Size,
                           .precision = {Input, Input, Output},
                           .data_type = Kind,
                           .arrangement = Orders,
                           .shared = shared_none},
                recipe{form::pointers}>();
}

DEVICE_TEST(packed, leading_dimensions_of_each_class_in_f64) {
  check_packed<f64, f64, {32, 16, 32}, by_columns>();
  check_packed<f64, f64, {23, 23, 27}, by_columns>();
  check_packed<f64, f64, {10, 18, 34}, by_rows>();
  check_packed<f64, f64, {20, 8, 16}, by_rows, data_type::complex>();
}

DEVICE_TEST(packed, rows_that_fill_the_banks) {
  check_packed<f16, f32, {64, 16, 64}, by_columns>();
  check_packed<bf16, f32, {24, 64, 64}, by_rows>();
  check_packed<tf32, f32, {32, 16, 32}, by_columns>();
}

DEVICE_TEST(packed, ordinary_arithmetic_in_each_direction) {
  check_packed<f32, f32, {32, 16, 14}, by_columns>();
  check_packed<f32, f32, {20, 20, 9}, by_rows>();
  check_packed<f32, f32, {14, 8, 8}, {row_major, col_major, col_major}, data_type::complex>();
}

}  // namespace
