// Inputs whose rows or columns are gathered, paged, patched, or overlap.
#include "kernels.hpp"

namespace views {
namespace {

using namespace pipelines;
using views::two_forms;

DEVICE_TEST(gather, rows_in_every_way) {
  ways ran;
  expect_fast(
      check_product<two_forms>(ran, rows_at(stored<brain>({50, 200}), 139), stored<brain>({200, 104, col_major})));
  expect_fast(
      check_product<two_forms>(ran, rows_at(stored<brain>({50, 523}), 11), stored<brain>({523, 72, col_major})));
  ran.expect_ran(split);
  ran.expect_ran(swapped | joined);
  ran.expect_ran(shares_b);
}

DEVICE_TEST(gather, rows_in_batches_and_groups) {
  check_product<two_forms>(rows_at(stored<brain>({20, 72, row_major, 3}), 33), stored<brain>({72, 40, col_major}));
  expect_fast(check_groups<two_forms>(rows_at(stored<brain>({20, 72}), 150), stored<brain>({72, 56, col_major, 4}),
                                      {0, 3, 3, 140, 150}));
}

DEVICE_TEST(gather, unaligned_and_empty_matrices) {
  const auto b = stored<brain>({67, 20, col_major, 1, false});
  support::expect_contains(check_product<two_forms>(rows_at(stored<brain>({9, 67, row_major, 1, false}), 21), b),
                           "A is loaded element by element");
  check_product<two_forms>(rows_at(stored<brain>({0, 67}), 21), b);
  check_product<two_forms>(rows_at(stored<brain>({9, 67}), 0), b);
  check_product<two_forms>(rows_at(stored<brain>({9, 0}), 21), stored<brain>({0, 20, col_major}));
}

DEVICE_TEST(gather, along_k_and_twice_with_a_tile) {
  check_product<small_tile>(rows_at(cols_at(rows_at(stored<float>({30, 40}), 25), 70), 90),
                            cols_at(stored<__half>({70, 30, col_major}), 50));
}

DEVICE_TEST(pages, of_rows_and_of_columns) {
  constexpr descriptor clustered = merge(small_tile, {.cluster = {2, 1}, .schedule = ping_pong});
  expect_fast(check_product<clustered>(paged(stored<brain>({100, 136}), 16, 4, 9),
                                       paged<false>(stored<brain>({136, 60, col_major}), 7, 4, 8)));
}

// As attention's second product, with NaN in the rest of the page.
DEVICE_TEST(pages, nothing_past_the_length_is_read) {
  constexpr descriptor mixing = merge(small_tile, {.arrangement = {row_major, row_major, row_major}});
  const auto a = stored<brain>({20, 96, row_major, 3});
  expect_fast(check_product<mixing>(a, paged(stored<brain>({64, 56}), 32, 3, 3)));

  auto pool = stored<brain>({64, 56});
  pool.memory[0]->fill(
      pool.values.map([](support::number x, support::position at) { return at.row % 32 < 9 ? x : __builtin_nan(""); }));
  const auto view = pool.view.paged(matrix(pool.keep({1, 0, 0}), 1, 3, row_major), 32, pool.keep({9}));
  pool.values = host_matrix(96, 56).map(
      [&](support::number, support::position at) { return at.row < 9 ? pool.values[{32 + at.row, at.col}] : 0; });
  check_product<mixing>(a, with_view(pool, view));
}

DEVICE_TEST(patches, of_any_window) {
  const auto check = [](image_spec of, const patch_window& window) {
    const auto a = patches_of(pixels_of<brain>(of), window);
    return check_product<two_forms>(a, stored<brain>({a.values.cols(), 56, col_major}));
  };
  expect_fast(check({3, 9, 7, 64}, {.filter = {3, 3}, .padding = {1, 1}}));
  expect_fast(check({2, 11, 12, 128}, {.filter = {2, 1}, .stride = {2, 3}, .padding = {0, 2}, .dilation = {3, 1}}));
  expect_fast(check({1, 1, 1, 64}, {.filter = {3, 2}, .padding = {1, 3}, .dilation = {1, 2}}));
  expect_fast(check({2, 20, 9, 24}, {.filter = {3, 2}, .stride = {9, 1}, .padding = {2, 0}}));
  support::expect_contains(check({2, 9, 9, 3}, {.filter = {7, 7}, .stride = {2, 2}, .padding = {3, 3}}), "channels");
}

DEVICE_TEST(overlap, a_broadcast_row_and_sliding_windows) {
  const auto signal = stored<brain>({1, 700});
  const auto b = stored<brain>({72, 40, col_major});
  for (const index_t ld : {0, 8, 3}) {
    const model windows{host_matrix(70, 72).map(
        [&](support::number, support::position at) { return signal.values[{0, at.row * ld + at.col}]; })};
    const auto a = with_view(windows, matrix(signal.view.data, 70, 72, row_major, ld));
    const std::string message = check_product<two_forms>(a, b);
    ld == 3 ? void(support::expect_contains(message, "never repacked")) : expect_fast(message);
  }
}

DEVICE_TEST(gather, what_cannot_work_is_refused) {
  const auto x = stored<brain>({32, 72});
  const auto b = stored<brain>({72, 8, col_major});
  model own{{0, 0}};
  const int* const ints = own.keep({0, 0, 0, 0});
  const device_matrix c({f32, 16, 8});
  const auto run = [&](const auto& a) {
    const auto p = make_pipeline(a, b.view, view_of<float>(c));
    return launch<product<two_forms, std::remove_const_t<decltype(p)>>>({}, p);
  };
  expect_refused(run(x.view.rows_at(nullptr, 16)), "the index of rows of A is a null pointer");
  expect_refused(run(x.view.rows_at(ints, -1)), "a count of -1");
  expect_refused(run(x.view.rows_at(ints, 4)), "C is 16 x 8, but A B is 4 x 8");
  const auto pixels = image(x.view.data, 1, 4, 4, 8);
  expect_refused(run(patches(pixels, {.filter = {0, 3}})), "the filter of A is {0, 3}");
  expect_refused(run(patches(pixels, {.filter = {3, 3}, .stride = {1, 0}})), "the stride of A is {1, 0}");
  expect_refused(run(patches(pixels, {.filter = {3, 3}, .padding = {-1, 0}})), "the padding of A");
  expect_refused(run(patches(pixels, {.filter = {3, 3}, .dilation = {2, 1}})), "is larger than the 4 x 4 image");

  constexpr descriptor mixing = merge(small_tile, {.arrangement = {row_major, row_major, row_major}});
  const auto run_paged = [&](const auto& table, index_t page_size, const int* lengths) {
    const auto p =
        make_pipeline(matrix(x.view.data, 16, 8, row_major),
                      matrix(x.view.data, 32, 8, row_major).paged(table, page_size, lengths), view_of<float>(c));
    return launch<product<mixing, std::remove_const_t<decltype(p)>>>({}, p);
  };
  expect_refused(run_paged(matrix(ints, 1, 2, row_major), 0, ints), "the page size of B is 0 rows");
  expect_refused(run_paged(matrix(ints, 1, 2, row_major), 33, ints), "the page size of B is 33 rows");
  expect_refused(run_paged(matrix(ints, 1, 2, row_major), 4, nullptr), "lengths of B is a null pointer");
  expect_refused(run_paged(matrix(ints, 2, 2, row_major), 4, ints), "B has 2 batches, but the product has 1");
  c.expect_untouched();
}

}  // namespace
}  // namespace views
