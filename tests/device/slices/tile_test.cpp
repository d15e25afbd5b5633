// `mantissa_bits` in a product that has no pipeline.
#include <cmath>

#include "sliced_case.hpp"

namespace slices_test {
namespace {

// With k at most 64, the reference's bound leaves room for the additions of the steps.
void expect_within(sliced_case& one, const host_matrix& expected, location where = location::current()) {
  support::expect_ok(one.tested.launch({}, one.on()), where);
  one.c.expect_matches(expected, where);
}

DEVICE_TEST(tiles, reals_are_within_the_bound) {
  for (const kernel& each : {full_tile_kernel(), short_tile_kernel()}) {
    sliced_case one(each, {.m = 70, .n = 45, .k = 64, .padding = 1});
    expect_within(one, one.reference(each.bits));
  }
}

DEVICE_TEST(tiles, few_bits_come_from_digits) {
  sliced_case one(short_tile_kernel(), {19, 11, 45});
  expect_within(one, one.reference(20));
  const host_matrix fine = one.reference(53), actual = one.c.read();
  index_t coarse = 0;
  fine.for_each_position(
      [&](position at) { coarse += std::fabs(actual[at].re - fine[at].re) > fine.tolerance(at) ? 1 : 0; });
  support::expect(coarse > 19 * 11 / 2, "f64 itself would be more accurate");
}

// The sums have over 53 bits, so f64 itself would round many times.
DEVICE_TEST(tiles, integers_are_rounded_once_in_a_step) {
  sliced_case full(full_tile_kernel(), {70, 45, 32});
  full.a.fill_integers(3, 1 << 28);
  full.b.fill_integers(4, 1 << 28);
  expect_within(full, full.exact());
  sliced_case few(short_tile_kernel(), {40, 25, 100});
  few.a.fill_integers(5, 1000);
  few.b.fill_integers(6, 1000);
  expect_within(few, few.exact());
}

DEVICE_TEST(tiles, rows_may_have_any_scale) {
  constexpr int rows[] = {1000, 390, 0, -390, -1022, -1060}, cols[] = {0, -399, -1000, -1065};
  for (const kernel& each : {full_tile_kernel(), short_tile_kernel()}) {
    sliced_case one(each, {96, 32, 32});
    change(one.a, [&](real x, position at) {
      return at.row == 35 ? 0 : std::ldexp(x, rows[at.row / 16] - static_cast<int>(at.row % 5));
    });
    change(one.b, [&](real x, position at) {
      return at.col == 2 ? 0 : std::ldexp(x, cols[at.col / 8] + static_cast<int>(at.col % 3));
    });
    host_matrix expected = one.reference(each.bits);
    // f64 itself may lose half of the least subnormal in each addition.
    expected.for_each_position([&](position at) { expected.tolerance(at) += 16 * 0x1p-1074; });
    expect_within(one, expected);
  }
}

DEVICE_TEST(tiles, scales_along_k_keep_the_bound) {
  for (const kernel& each : {full_tile_kernel(), short_tile_kernel()}) {
    for (const int spread : {2, 5, 8, 12, 60}) {
      sliced_case one(each, {19, 11, 64});
      change(one.a, [&](real x, position at) { return std::ldexp(x, at.col % 2 == 0 ? spread : 0); });
      change(one.b, [&](real x, position at) { return std::ldexp(x, at.row % 2 == 0 ? -spread : 0); });
      expect_within(one, one.reference(each.bits));
    }
  }
}

DEVICE_TEST(tiles, infinities_and_nans_pass) {
  for (const kernel& each : {full_tile_kernel(), short_tile_kernel()}) {
    sliced_case one(each, {40, 25, 64});
    one.a.fill_integers(7);
    one.b.fill_integers(8);
    change(one.a, [](real x, position at) { return at.row == 9 && at.col == 40 ? -INFINITY : at.row == 33 ? 0 : x; });
    change(one.b, [](real x, position at) { return at.row == 3 && at.col == 20 ? NAN : x; });
    expect_within(one, one.exact());
  }
}

}  // namespace
}  // namespace slices_test
