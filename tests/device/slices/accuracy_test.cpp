// What slices give for each kind of data, and when they give way to f64.
#include <cmath>

#include "../../../runtime/launch/slice_numbers.hpp"
#include "sliced_case.hpp"

namespace slices_test {
namespace {

DEVICE_TEST(accuracy, reals_are_within_the_bound) {
  sliced_case full(full_kernel(), {.m = 131, .n = 37, .k = 150, .padding = 1});
  full.expect_sliced(full.reference(53));
  sliced_case few(short_kernel(), {.m = 261, .n = 19, .k = 70, .padding = 3});
  few.expect_sliced(few.reference(20));
}

// Their sums have over 53 bits, so f64 itself would round many times.
DEVICE_TEST(accuracy, integers_are_rounded_once) {
  sliced_case full(full_kernel(), {30, 41, 100});
  full.a.fill_integers(3, 1 << 28);
  full.b.fill_integers(4, 1 << 28);
  full.expect_sliced(full.exact());
  sliced_case few(short_kernel(), {30, 41, 100});
  few.a.fill_integers(5, 1 << 20);
  few.b.fill_integers(6, 1 << 20);
  few.expect_sliced(few.exact());
}

// Parallel lines have the largest product that their norms allow, and these norms fill a binade.
DEVICE_TEST(accuracy, parallel_lines_stay_in_range) {
  for (const kernel& each : {full_kernel(), short_kernel()}) {
    sliced_case one(each, {128, 128, 5});
    const auto value = [](index_t line) { return (line % 2 == 0 ? 1 : -1) * (128 + line); };
    change(one.a, [&](real, position at) { return value(at.row); });
    change(one.b, [&](real, position at) { return value(at.col); });
    one.expect_sliced(one.exact());
  }
}

DEVICE_TEST(accuracy, lines_may_have_any_scale) {
  constexpr int rows[] = {1023, 700, 460, 0, -460, -700, -1022, -1060}, cols[] = {-10, -460, -1000, -1065};
  sliced_case one(full_kernel(), {18, 10, 40});
  change(one.a, [&](real x, position at) { return at.row == 17 ? 0 : std::ldexp(x, rows[at.row % 8]); });
  change(one.b, [&](real x, position at) { return at.col == 9 ? 0 : std::ldexp(x, cols[at.col % 4]); });
  one.expect_sliced(one.reference(53));
}

DEVICE_TEST(accuracy, infinities_and_nans_are_left_to_f64) {
  sliced_case in_a(full_kernel(), {20, 9, 30});
  change(in_a.a, [](real x, position at) { return at.row == 19 && at.col == 29 ? -INFINITY : x; });
  in_a.expect_same_as_f64();
  // Zero times NaN.
  sliced_case in_b(short_kernel(), {20, 9, 30, {2, 2, 2}});
  change(in_b.a, [](real, position) { return 0; });
  change(in_b.b, [](real x, position at) { return at.batch == 1 && at.row == 3 && at.col == 8 ? NAN : x; });
  in_b.expect_same_as_f64();
}

DEVICE_TEST(accuracy, sums_that_overflow_are_left_to_f64) {
  sliced_case one(full_kernel(), {4, 4, 64});
  change(one.a, [](real, position at) { return at.col < 32 ? 0x1p510L : -0x1p510L; });
  change(one.b, [](real, position) { return 0x1p510L; });
  one.expect_same_as_f64();
}

// A D times the inverse of D times B. Whether slices serve or not, the bound holds.
DEVICE_TEST(accuracy, scales_along_k_keep_the_bound) {
  for (const kernel& each : {full_kernel(), short_kernel()}) {
    for (const int spread : {2, 8, 60}) {
      const support::trace about("a spread of " + std::to_string(spread));
      sliced_case one(each, {12, 12, 64});
      change(one.a, [&](real x, position at) { return std::ldexp(x, at.col % 2 == 0 ? spread : 0); });
      change(one.b, [&](real x, position at) { return std::ldexp(x, at.row % 2 == 0 ? -spread : 0); });
      support::expect_ok(each.launch(slicing, one.on()));
      const bool is_sliced = spread == 8 ? one.was_sliced.read()[{}].re != 0 : spread == 2;
      one.expect_result(one.reference(each.bits), is_sliced);
    }
  }
}

DEVICE_TEST(accuracy, one_bad_element_in_the_last_tile_is_found) {
  sliced_case one(full_kernel(), {130, 258, 16});
  change(one.a, [](real x, position at) { return at.row == 129 && at.col < 8 ? std::ldexp(x, -70) : 2 + x; });
  change(one.b, [](real x, position at) { return at.col == 257 && at.row >= 8 ? std::ldexp(x, -70) : 2 + x; });
  one.expect_same_as_f64();
}

// Equal values give the largest sums of residues.
DEVICE_TEST(accuracy, a_long_k_goes_in_parts) {
  if (support::on_simulator()) return support::skip("it would take minutes");
  sliced_case one(full_kernel(), {8, 5, 200001});
  change(one.a, [](real, position at) { return 1000003 + 77 * at.row; });
  change(one.b, [](real, position at) { return at.row < 150000 ? 2000003 + 55 * at.col : -at.row; });
  one.expect_sliced(one.exact());
}

DEVICE_TEST(accuracy, sums_reduce_to_a_byte) {
  using namespace mathdx::detail;
  constexpr int largest = slice_part_k * 128 * 128;
  for (const slice_modulus& modulus : find_slice_numbers(53, 1).moduli.each) {
    for (const int first : {-largest, -300, largest - 600}) {
      for (int sum = first; sum <= first + 600; ++sum) {
        const int residue = modulus.reduce(sum);
        if (residue >= -128 && residue <= 127 && (sum - residue) % modulus.value == 0) continue;
        support::expect(false, std::to_string(sum) + " modulo " + std::to_string(modulus.value));
      }
    }
  }
}

}  // namespace
}  // namespace slices_test
