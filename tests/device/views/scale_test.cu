// fp8 inputs whose scales apply to partial sums.
#include "kernels.hpp"

namespace views {
namespace {

using namespace pipelines;
using fp8 = __nv_fp8_e4m3;

constexpr descriptor narrow = merge(usual, {.precision = {e4m3, e4m3, f32}});
constexpr descriptor narrow_forms =
    merge(narrow, {.forms = {tile_form(128, 96, 128), tile_form(64, 64, 128), tile_form(16, 64, 256)}});

template <int Rows = 1>
auto scaled_a(index_t m, index_t k, index_t batches = 1) {
  return scaled<Rows, 128, float>(stored<fp8>({m, k, row_major, batches}), col_major);
}

DEVICE_TEST(scaled_sums, by_rows_and_blocks_in_every_way) {
  ways ran;
  expect_fast(check_product<narrow_forms>(ran, scaled_a(131, 272),
                                          scaled<128, 128, float>(stored<fp8>({272, 264, col_major}))));
  expect_fast(
      check_product<narrow_forms>(ran, scaled_a(9, 1040), scaled<128, 128, float>(stored<fp8>({1040, 72, col_major}))));
  for (const arrangement order : {row_major, col_major}) {
    expect_fast(check_product<narrow_forms>(
        scaled<1, 128, float>(stored<fp8>({order == row_major ? 13 : 131, 144}), order, drawn::scales, false),
        scaled<128, 128, float>(stored<fp8>({144, 136, col_major}), order, drawn::scales, false)));
  }
  ran.expect_ran(split);
  ran.expect_ran(swapped | joined);
  ran.expect_ran(stacked | shares_a);
  check_groups<narrow_forms>(scaled_a(70, 144), scaled<128, 128, float>(stored<fp8>({144, 24, col_major, 3})),
                             {0, 5, 5, 70});
}

DEVICE_TEST(scaled_sums, short_blocks_of_gathered_rows_with_a_tile) {
  constexpr descriptor fast = merge(narrow, {.size = {64, 48, 128}, .fast_accumulation = true});
  check_product<fast>(rows_at(scaled<2, 32, e8m0>(stored<fp8>({30, 200, row_major, 2})), 70),
                      scaled<96, 1, brain, uint4x2>(stored<uint4x2>({200, 56, col_major})));
}

DEVICE_TEST(scaled_sums, scales_of_the_wrong_shape_are_refused) {
  const auto a = scaled_a(16, 256);
  const auto w = stored<fp8>({256, 136, col_major});
  const auto scales = stored<float>({4, 4, row_major, 2});
  const device_matrix c({f32, 16, 136});
  const auto run = [&](const matrix_view<const float>& given) {
    const auto p = make_pipeline(a.view, w.view.scaled<128, 128>(given), view_of<float>(c));
    return launch<product<narrow_forms, std::remove_const_t<decltype(p)>>>({}, p);
  };
  expect_refused(run(matrix(scales.view.data, 2, 1, row_major)),
                 "the scales of B are 2 x 1, but blocks of 128 x 128 in its 256 x 136 stored elements need 2 x 2");
  expect_refused(run(matrix(scales.view.data, 2, 2, row_major).batched(2, 4)), "the scales of B have 2 batches");
  expect_refused(run(matrix<const float>(nullptr, 2, 2, row_major)), "scales of B is a null pointer");
  c.expect_untouched();
}

}  // namespace
}  // namespace views
