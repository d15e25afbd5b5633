// C = alpha A B + beta C in every form, for each class of precision and each arrangement.
#include <cuda_fp8.h>

#include "kernels.hpp"

namespace pipelines {
namespace {

DEVICE_TEST(forms, the_usual_ones_of_bf16) {
  using kernel = kernel_for<descriptor{.precision = bf16}>;
  bodyless_ways<kernel> ran;
  ran.check({{.m = 139, .n = 200, .k = 24, .reals = true}, 1});
  ran.check({{.m = 9, .n = 24, .k = 264, .alpha = -2, .beta = 1}, 2});
  for (const unsigned form : {narrow, swapped, alternating}) ran.expect_ran(form | joined);
  expect(ran.forms() >= 4, "fewer forms than any architecture has");
  check(kernel{}, {.m = 150, .n = 264, .k = 72});
}

using with_small_forms = kernel_for<small_forms, matmul_type<small_forms>, __half, __half, __half>;

DEVICE_TEST(forms, in_every_way) {
  bodyless_ways<with_small_forms> ran;
  for (const shaped_case& c : {many_tiles, few_tiles, long_tiles}) ran.check(c);
  ran.expect_all_kinds_ran();
  ran.expect_ran(stream_k | narrow);
  ran.expect_ran(stream_k | swapped);
  support::expect_equal(ran.forms(), 5, "the number of forms");
}

DEVICE_TEST(forms, batches_and_unaligned_matrices) {
  bodyless_ways<with_small_forms> ran;
  ran.check({{.m = 19, .n = 45, .k = 257, .batches = 2, .a = odd, .b = odd, .c = odd, .alpha = 2, .beta = -1}});
  ran.expect_ran(swapped | joined);
  ran.check({{.m = 33, .n = 43, .k = 40, .batches = 3, .b = {.broadcast = true}, .c = {.padding = 1}}, 1});
}

DEVICE_TEST(forms, empty_problems) {
  bodyless_ways<with_small_forms> ran;
  ran.check({{.m = 0, .n = 40, .k = 264}});
  ran.check({{.m = 20, .n = 0, .k = 264}});
  ran.check({{.m = 20, .n = 40, .k = 0, .beta = 2}});
  ran.check({{.m = 20, .n = 40, .k = 264, .alpha = 0, .beta = 2}});
}

DEVICE_TEST(forms, prepared_launches_and_given_grids) {
  for (const index_t m : {5, 139}) {
    check(with_small_forms{}, {.m = m, .n = 72, .k = 136, .chevrons = true});
    check(with_small_forms{}, {.m = m, .n = 45, .k = 67, .a = odd, .c = odd, .grid = 3, .chevrons = true});
    check(with_small_forms{}, {.m = m, .n = 136, .k = 72, .grid = 2});
  }
}

template <descriptor D>
void check_kinds() {
  bodyless_ways<kernel_for<D>> ran;
  ran.check({{.m = 131, .n = 72, .k = 48, .beta = 1}, 1});
  ran.check({{.m = 14, .n = 80, .k = 528}, 4});
  ran.expect_ran(split);
  if (detail::wgmma_row(pipelined<D>) != detail::no_instruction) ran.expect_ran(swapped | joined | shares_a);
}

template <descriptor D>
void check_two_forms() {
  check_kinds<merge(two_forms, D)>();
}

DEVICE_TEST(forms, column_major_a_and_c) {
  check_two_forms<descriptor{.precision = f16, .arrangement = {col_major, row_major, col_major}}>();
}

DEVICE_TEST(forms, tf32) {
  check_two_forms<descriptor{.precision = {tf32, tf32, f32}, .arrangement = {row_major, row_major, col_major}}>();
}

// Threads prepare A, so no form swaps the operands.
template <descriptor D>
void check_usual_prepared_forms() {
  bodyless_ways<kernel_for<D>> ran;
  ran.check({{.m = 131, .n = 72, .k = 24, .beta = 1, .reals = true}, 1});
  ran.check({{.m = 14, .n = 40, .k = 264}, 4});
  ran.expect_ran(split);
  ran.expect_ran(narrow | joined);
}

DEVICE_TEST(forms, complex_halves) { check_usual_prepared_forms<descriptor{.data_type = data_type::complex}>(); }
DEVICE_TEST(forms, tf32x3) { check_usual_prepared_forms<descriptor{.precision = tf32x3}>(); }

constexpr descriptor of_bytes{.forms = {tile_form(128, 48, 128), tile_form(16, 64, 128)}};

DEVICE_TEST(forms, fp8) { check_kinds<merge(of_bytes, {.precision = {e4m3, e5m2, f32}})>(); }

DEVICE_TEST(forms, fast_fp8) {
  check_kinds<merge(of_bytes, {.precision = {e5m2, e4m3, bf16}, .fast_accumulation = true})>();
}

DEVICE_TEST(forms, i8) {
  check_kinds<merge(of_bytes, {.precision = {i8, u8, i32}, .arrangement = {col_major, col_major, row_major}})>();
}

constexpr descriptor of_words{.forms = {tile_form(64, 32, 16), tile_form(16, 64, 16)}};

DEVICE_TEST(forms, f64) { check_kinds<merge(of_words, {.precision = f64})>(); }

DEVICE_TEST(forms, complex_f32) {
  check_kinds<merge(
      of_words,
      {.precision = f32, .data_type = data_type::complex, .arrangement = {col_major, row_major, row_major}})>();
}

// Long steps keep two warpgroups on one tile, and 40 rows or 72 fill no whole instructions.
DEVICE_TEST(forms, of_unusual_shapes) {
  constexpr descriptor unusual{.forms = {tile_form(128, 24, 128), tile_form(128, 32, 16, ping_pong),
                                         tile_form(72, 40, 32), tile_form(256, 16, 32), tile_form(40, 24, 16),
                                         tile_form(8, 64, 64)}};
  bodyless_ways<kernel_for<unusual>> ran;
  ran.check({{.m = 259, .n = 56, .k = 24, .beta = 1}, 2});
  ran.check({{.m = 7, .n = 24, .k = 520}, 4});
  ran.expect_ran(swapped | joined);
  support::expect_equal(ran.forms(), 6, "the number of forms");
}

// Each width has boxes of its own size, in an epilogue that stores two chunks at once.
template <arrangement C>
void check_narrow_stores() {
  constexpr descriptor widths{.precision = f16,
                              .arrangement = {row_major, col_major, C},
                              .split_k = 1,
                              .forms = {tile_form(64, 128, 16), tile_form(64, 96, 16), tile_form(64, 72, 16)}};
  bodyless_ways<kernel_for<widths>> ran;
  ran.check({{.m = 72, .n = 232, .k = 16}, 2});
  ran.check({{.m = 67, .n = 203, .k = 16, .c = {.padding = 1}}, 1});
  support::expect_equal(ran.forms(), 3, "the number of forms");
}

DEVICE_TEST(forms, that_are_narrower_than_their_epilogue) {
  check_narrow_stores<row_major>();
  check_narrow_stores<col_major>();
}

DEVICE_TEST(forms, in_swaths_of_which_the_last_is_short) {
  bodyless_ways<kernel_for<two_forms>> ran;
  ran.check({{.m = 260, .n = 328, .k = 8, .batches = 2, .beta = 1}, 4});
  ran.expect_ran(stacked | shares_b);
}

DEVICE_TEST(forms, a_given_cluster_and_split) {
  bodyless_ways<kernel_for<merge(two_forms, {.cluster = {2, 2}, .split_k = 3})>> ran;
  ran.check({{.m = 37, .n = 72, .k = 200, .beta = 1}});
  ran.check({{.m = 3, .n = 5, .k = 40}});
  ran.expect_ran(swapped | split | shares_a | shares_b);
}

}  // namespace
}  // namespace pipelines
