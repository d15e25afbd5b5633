// Reductions at a pipeline's edges: of structs, of slices past the matrix, and of totals over several tiles.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor small = pipelined<descriptor{.size = {64, 32, 32}, .whole_rows = true}>;
constexpr auto plus = [](float x, float y) { return x + y; };
constexpr auto larger = [](float x, float y) { return fmaxf(x, y); };

gemm_matrices matrices_for(const gemm_case& c) { return {small, {f16, f16, f32}, c}; }
pipeline pipeline_on(const gemm_matrices& on) { return pipeline_of<__half, __half, float>(on); }

host_matrix ones(index_t rows, index_t cols) {
  return host_matrix(rows, cols).map([](number, position) { return 1; });
}
host_matrix row_sums(const host_matrix& all) { return multiply(all, ones(all.cols(), 1)); }
host_matrix sum_of(const host_matrix& all) { return multiply(ones(1, all.rows()), row_sums(all)); }

// The first of the largest.
index_t best_column(const host_matrix& all, index_t row) {
  index_t best = 0;
  for (index_t col = 1; col < all.cols(); ++col) {
    if (all[{row, col}].re > all[{row, best}].re) best = col;
  }
  return best;
}

struct candidate {
  float value;
  int col;
};

[[mathdx::matmul(mm, small)]] __global__ void arg_max(pipeline p, int* of_rows, float* of_tiles) {
  const auto better = [](candidate x, candidate y) {
    return x.value > y.value || (x.value == y.value && x.col < y.col) ? x : y;
  };
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto all = acc.map([](float x, int, int col) { return candidate{x, col}; });
    all.reduce_rows(better).map([](candidate best) { return best.col; }).store(of_rows + tile.row);
    const candidate best = all.reduce(better);
    if (mm.thread_rank() == 0) *of_tiles = best.value;
  });
}

DEVICE_TEST(reduction, of_values_with_their_columns) {
  const gemm_matrices on = matrices_for({.m = 50, .n = 27, .k = 40});
  const device_matrix of_rows({i32, 50, 1});
  const device_matrix of_tile({f32, 1, 1});
  expect_ok(launch<arg_max>({}, pipeline_on(on), of_rows.data<int>(), of_tile.data<float>()));
  const host_matrix all = on.expected();
  const host_matrix columns = host_matrix(50, 1).map([&](number, position at) { return best_column(all, at.row); });
  const host_matrix tops =
      host_matrix(1, 50).map([&](number, position at) { return all[{at.col, best_column(all, at.col)}]; });
  of_rows.expect_matches(columns);
  of_tile.expect_matches(tops.window({0, best_column(tops, 0)}, 1, 1));
}

[[mathdx::matmul(mm, small)]] __global__ void by_halves(pipeline p, float* left, float* right) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    slice_cols<0, 16>(acc).reduce_rows(plus).store(left + tile.row);
    slice_cols<16, 16>(acc).reduce_rows(plus).store(right + tile.row);
  });
}

DEVICE_TEST(reduction, of_a_slice_past_the_matrix_stores_nothing) {
  const gemm_matrices on = matrices_for({.m = 70, .n = 13, .k = 40});
  const device_matrix left({f32, 70, 1});
  const device_matrix right({f32, 70, 1});
  expect_ok(launch<by_halves>({}, pipeline_on(on), left.data<float>(), right.data<float>()));
  left.expect_matches(row_sums(on.expected()));
  right.expect_untouched();
}

[[mathdx::matmul(mm, small)]] __global__ void along_rows(pipeline p, float* tops, float* sums) {
  auto t = mm.get_tile(p, 0, 0);
  auto top = mm.make_row_vector(-1e30F);
  auto total = mm.get_accumulator();
  for (int j = 0; j * mm.n < p.n(); ++j) {
    t.reset_tile(0, j);
    auto acc = mm.get_accumulator();
    t.execute(acc);
    total.transform(plus, acc);
    top.transform(larger, acc.map([](float x) { return x - 5000; }).reduce_rows(larger));
  }
  top.store(tops);
  total.reduce_rows(plus).store(sums);
}

DEVICE_TEST(reduction, of_totals_that_a_loop_carries_across_tiles) {
  const gemm_matrices on = matrices_for({.m = 50, .n = 70, .k = 40});
  const device_matrix tops({f32, 50, 1});
  const device_matrix sums({f32, 50, 1});
  expect_ok(launch<along_rows>({.grid = 1}, pipeline_on(on), tops.data<float>(), sums.data<float>()));
  const host_matrix all = on.expected();
  tops.expect_matches(host_matrix(50, 1).map(
      [&](number, position at) { return all[{at.row, best_column(all, at.row)}] + number(-5000); }));
  sums.expect_matches(row_sums(all));
}

// Each thread has more values than it could hold twice.
[[mathdx::matmul(mm, small, {.size = {64, 144, 32}, .block_size = 128})]]
__global__ void counted(pipeline p, float* of_rows, float* total) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.map([](float x) { return x + 1; }).reduce_rows(plus).store(of_rows + tile.row);
    const float sum = acc.map([](float x) { return x + 1; }).reduce(plus);
    if (mm.thread_rank() == 0) atomicAdd(total, sum);
  });
}

DEVICE_TEST(reduction, of_a_large_tile_after_map) {
  for (const index_t n : {144, 101}) {
    const gemm_matrices on = matrices_for({.m = 100, .n = n, .k = 40});
    const device_matrix of_rows({f32, 100, 1});
    device_matrix total({f32, 1, 1});
    total.fill(host_matrix(1, 1));
    expect_ok(launch<counted>({}, pipeline_on(on), of_rows.data<float>(), total.data<float>()));
    const host_matrix raised = on.expected().map([](number x, position) { return x + number(1); });
    of_rows.expect_matches(row_sums(raised));
    total.expect_matches(sum_of(raised));
  }
}

}  // namespace
}  // namespace pipelines
