// Weights of 4 and 8 bits, decoded in registers or by the threads that load them.
#include "kernels.hpp"

namespace views {
namespace {

using namespace pipelines;

constexpr descriptor unpacking =
    merge(usual, {.forms = {tile_form(64, 128, 64), tile_form(32, 128, 128), tile_form(16, 128, 256)}});
constexpr descriptor one_form = merge(usual, {.forms = {tile_form(16, 128, 64)}});
constexpr descriptor of_halves = merge(one_form, {.precision = {f16, f16, f32}});

auto weights(const stored_spec& spec, drawn scales = drawn::scales, bool are_scales_aligned = true) {
  return scaled<128, 1, brain, brain>(stored<uint4x2>(spec), row_major, scales, are_scales_aligned);
}

DEVICE_TEST(unpacking, in_every_way) {
  ways ran;
  expect_fast(check_product<unpacking>(ran, stored<brain>({70, 200}), weights({200, 264, col_major})));
  expect_fast(check_product<unpacking>(ran, stored<brain>({3, 1160}), weights({1160, 136, col_major})));
  ran.expect_ran(split);
  ran.expect_ran(swapped | stacked | joined);
  ran.expect_ran(swapped | shares_a);
  check_product<unpacking>(stored<brain>({5, 131, row_major, 2}), weights({131, 21, col_major, 2, false}));
  check_groups<unpacking>(stored<brain>({70, 136}), weights({136, 40, col_major, 3}), {0, 5, 5, 70});
}

DEVICE_TEST(unpacking, scales_that_cannot_be_copied_are_loaded_and_noted) {
  for (const index_t rows : {3, 70}) {
    const std::string message =
        check_product<unpacking>(stored<brain>({rows, 392}), weights({392, 136, col_major}, drawn::scales, false));
    if (support::compute_capability() == 90)
      support::expect_contains(message,
                               "the scales and any zeros of B are loaded one by one: give each column its own");
  }
}

// The results are ordinary, though 64 times a scale is infinite, or a 64th of a weight subnormal.
DEVICE_TEST(unpacking, huge_and_tiny_scales) {
  const auto times = [](auto operand, double factor) {
    operand.values = operand.values.map([&](support::number x, support::position) { return x * factor; });
    operand.memory[0]->fill(operand.values);
    return operand;
  };
  const auto check = [&]<descriptor D, int Block, class Zero>(double scale, double activation) {
    const auto scales = times(stored<brain>({.rows = 256 / Block, .cols = 64, .values = drawn::scales}), scale);
    const auto zeros = stored<Zero>({256 / Block, 64});
    auto w = stored<uint4x2>({256, 64, col_major});
    w.scale(scales, &zeros, {Block, 1});
    check_product<D>(times(stored<brain>({9, 256}), activation),
                     with_view(w, w.view.template scaled<Block, 1>(scales.view, zeros.view)));
  };
  check.operator()<unpacking, 128, brain>(0x1p121, 0x1p-110);
  check.operator()<unpacking, 128, brain>(0x1p-130, 0x1p110);
  check.operator()<one_form, 32, uint4x2>(0x1p121, 0x1p-110);
  check.operator()<one_form, 32, uint4x2>(0x1p-130, 0x1p110);
}

template <class Pipeline>
[[mathdx::matmul(mm, one_form, {.b_operands = 2})]] __global__ void sum_of_two(Pipeline p) {
  mm.for_each_tile(p, [](auto& first, auto& second, auto tile) {
    first.transform([](float x, float y) { return x + y; }, second);
    first.store(tile.c());
  });
}

// Threads load the first B. TMA loads the second, in boxes that are narrower than the tile.
DEVICE_TEST(unpacking, two_b_operands) {
  const auto x = stored<brain>({20, 64});
  const auto first = weights({64, 33, col_major, 1, false});
  const auto second = weights({64, 33, col_major});
  const host_matrix of_second = support::multiply(x.values, second.values);
  const host_matrix expected =
      support::multiply(x.values, first.values).map([&](support::number value, support::position at) {
        return value + of_second[at];
      });
  const device_matrix c = result_for<one_form>(expected);
  const auto p = make_pipeline(x.view, first.view, second.view, view_of<float>(c));
  support::expect_ok(launch<sum_of_two<std::remove_const_t<decltype(p)>>>({}, p));
  c.expect_matches(expected);
}

// Each weight is rounded once to the precision, or not at all.
DEVICE_TEST(unpacking, real_scales) {
  const auto x = stored<brain>({.rows = 7, .cols = 264, .values = drawn::reals});
  const auto w = weights({264, 40, col_major}, drawn::reals);
  const auto magnitude = [](support::number value, support::position) { return value.re < 0 ? -value.re : value.re; };
  const host_matrix bound = support::multiply(x.values.map(magnitude), w.values.map(magnitude));
  host_matrix expected = support::multiply(x.values, w.values);
  expected.for_each_position(
      [&](support::position at) { expected.tolerance(at) += static_cast<double>(bound[at].re) / 256; });
  ways ran;
  check_pipeline<unpacking>(ran, expected, [&](auto c) { return make_pipeline(x.view, w.view, c); });
}

template <descriptor D, class B>
void check_few_rows(const B& b) {
  expect_fast(check_product<D>(stored<a_value_t<matmul_type<D>{}>>({9, b.values.rows()}), b));
}

DEVICE_TEST(unpacking, each_type) {
  constexpr stored_spec spec{160, 136, col_major};
  check_few_rows<one_form>(stored<int4x2>(spec));
  check_few_rows<one_form>(scaled<32, 1, e8m0>(stored<e2m1x2>(spec)));
  check_product<one_form>(stored<brain>({9, 160}), scaled<32, 1, e8m0>(stored<e2m1x2>(spec), col_major));
  check_few_rows<one_form>(cols_at(scaled<48, 2, float, std::uint8_t>(stored<int4x2>(spec)), 50));
  check_few_rows<merge(of_halves, {.forms = {tile_form(8, 128, 128)}})>(
      scaled<256, 1, float, uint4x2>(stored<int4x2>(spec)));
  check_few_rows<merge(usual, {.forms = {tile_form(16, 128, 128)}})>(scaled<1024, 1, float>(stored<std::int8_t>(spec)));
  check_few_rows<of_halves>(scaled<64, 1, __half, uint4x2>(stored<int4x2>(spec)));
  check_product<of_halves>(stored<__half>({9, 160}),
                           scaled<64, 1, __half, uint4x2>(stored<int4x2>({160, 135, col_major})));
  check_few_rows<of_halves>(scaled<64, 1, __half, __half>(stored<uint4x2>(spec)));
  check_few_rows<of_halves>(scaled<16, 1, __nv_fp8_e4m3>(stored<e2m1x2>(spec)));
}

DEVICE_TEST(unpacking, of_a) {
  constexpr descriptor tall = merge(usual, {.forms = {tile_form(128, 24, 128), tile_form(128, 8, 256)}});
  expect_fast(check_product<tall>(scaled<1, 128, brain>(stored<uint4x2>({140, 288}), col_major),
                                  stored<brain>({288, 30, col_major})));
}

DEVICE_TEST(converting, both_inputs_with_a_tile) {
  constexpr descriptor by_rows = merge(small_tile, {.arrangement = {row_major, row_major, row_major}});
  check_product<by_rows>(rows_at(scaled<1, 3, float>(stored<std::int8_t>({30, 136})), 70),
                         scaled<32, 1, __half, uint4x2>(stored<uint4x2>({136, 56})));
  check_product<by_rows>(rows_at(scaled<1, 3, float>(stored<std::int8_t>({30, 35})), 9),
                         scaled<32, 1, __half, uint4x2>(stored<uint4x2>({35, 13, row_major, 1, false})));
}

DEVICE_TEST(converting, other_precisions) {
  constexpr descriptor accurate = merge(usual, {.size = {64, 16, 32}, .precision = tf32x3});
  check_product<accurate>(rows_at(stored<float>({9, 44}), 20),
                          scaled<5, 1, float>(stored<int4x2>({44, 20, col_major})));
  constexpr descriptor integers = merge(usual, {.size = {64, 16, 64}, .precision = {i8, i8, i32}});
  check_product<integers>(stored<std::int8_t>({20, 96}), stored<int4x2>({96, 20, col_major}));
}

}  // namespace
}  // namespace views
