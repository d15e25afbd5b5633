// Row and column vectors, the reductions that make them, and transform with other operands.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;
using support::index_t;

constexpr descriptor whole_tile{
    .size = {64, 24, 16}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor ragged_tile = merge(whole_tile, descriptor{.size = {37, 21, 16}, .block_size = 144});
constexpr descriptor float_tile = merge(whole_tile, descriptor{.size = {15, 31, 4}, .precision = f32});

struct larger {
  template <class T>
  __device__ T operator()(T x, T y) const {
    return x < y ? y : x;
  }
};

struct plus {
  template <class T>
  __device__ T operator()(T x, T y) const {
    return x + y;
  }
};

// The maximum of each row and the sum of each column of C, one C for each product of the block.
template <descriptor D, bool BufferForRows, bool BufferForCols>
[[mathdx::matmul(mm, D, {.shared = shared_none})]]
__global__ void reductions(const float* c, float* of_rows, float* of_cols) {
  __shared__ reduction_buffer<mm> buffer;
  const int i = mm.product_index();
  auto acc = mm.get_accumulator();
  acc.load(make_tensor(c + (i * mm.c_size), mm.get_layout_gmem_c()));
  if constexpr (BufferForRows) {
    acc.reduce_rows(larger{}, buffer).store(of_rows + (i * mm.m));
  } else {
    acc.reduce_rows(larger{}).store(of_rows + (i * mm.m));
  }
  if constexpr (BufferForCols) {
    acc.reduce_cols(plus{}, buffer).store(of_cols + (i * mm.n));
  } else {
    acc.reduce_cols(plus{}).store(of_cols + (i * mm.n));
  }
}

void expect_reduced(const host_matrix& c, const device_matrix& of_rows, const device_matrix& of_cols) {
  host_matrix maxima(1, c.rows(), c.batches());
  host_matrix sums(1, c.cols(), c.batches());
  c.for_each_position([&](position at) {
    number& most = maxima[{0, at.row, at.batch}];
    if (at.col == 0 || c[at].re > most.re) most = c[at];
    sums[{0, at.col, at.batch}].re += c[at].re;
  });
  of_rows.expect_matches(maxima);
  of_cols.expect_matches(sums);
}

template <descriptor D, bool BufferForRows, bool BufferForCols>
void check_reductions() {
  constexpr auto kernel = reductions<D, BufferForRows, BufferForCols>;
  constexpr index_t products = matmul_type<D>::products_per_block;
  device_matrix c({.type = f32, .rows = D.size.m, .cols = D.size.n, .batches = products});
  const device_matrix of_rows({.type = f32, .rows = 1, .cols = D.size.m, .batches = products});
  const device_matrix of_cols({.type = f32, .rows = 1, .cols = D.size.n, .batches = products});
  // All negative, so that a zero from beyond the tile would be a row's maximum.
  c.fill_integers(1, 1000);
  c.fill(c.values().map([](number x, position) { return x + -2000; }));
  expect_ok(launch<kernel>({}, c.data<float>(), of_rows.data<float>(), of_cols.data<float>()));
  expect_reduced(c.values(), of_rows, of_cols);
}

DEVICE_TEST(reduce, whole_rows_need_no_buffer) {
  check_reductions<merge(whole_tile, descriptor{.whole_rows = true}), false, true>();
  check_reductions<merge(ragged_tile, descriptor{.whole_rows = true}), false, true>();
  check_reductions<merge(float_tile, descriptor{.whole_rows = true}), false, true>();
}

DEVICE_TEST(reduce, across_warps) {
  check_reductions<merge(ragged_tile, descriptor{.size = {21, 37, 16}}), true, true>();
  check_reductions<merge(float_tile, descriptor{.block_size = 128}), true, true>();
  check_reductions<merge(float_tile, descriptor{.block_size = 35}), true, true>();
}

DEVICE_TEST(reduce, per_warp_and_per_thread) {
  constexpr descriptor per_warp_tile{.size = {19, 5, 16}, .block_size = 64, .execution = per_warp};
  check_reductions<merge(whole_tile, per_warp_tile), false, false>();
  check_reductions<merge(float_tile, per_warp_tile), true, true>();
  check_reductions<merge(float_tile, descriptor{.size = {3, 5, 2}, .block_size = 7, .execution = per_thread}), false,
                   false>();
}

[[mathdx::matmul(mm, whole_tile, {.with_pipeline = true, .pipeline_depth = 2, .whole_rows = true})]]
__global__ void reduced_tile(device_pipeline<__half, __half, void> p, float* of_rows, float* of_cols) {
  __shared__ reduction_buffer<mm> buffer;
  mm.for_each_tile(p, [&](auto& acc, auto /*tile*/) {
    acc.transform([](float x) { return x - 1000; });
    acc.reduce_rows(larger{}).store(of_rows, p.m());
    acc.reduce_cols(plus{}, buffer).store(of_cols, p.n());
  });
}

DEVICE_TEST(reduce, skips_what_is_outside_the_matrix) {
  for (const mnk<int> size : {mnk<int>{35, 19, 40}, mnk<int>{3, 1, 8}}) {
    const tile_problem p(merge(whole_tile, descriptor{.size = size}));
    const device_matrix of_rows({f32, 1, size.m});
    const device_matrix of_cols({f32, 1, size.n});
    const auto pipeline = make_pipeline(matrix(p.a.data<__half>(), size.m, size.k, row_major),
                                        matrix(p.b.data<__half>(), size.k, size.n, col_major));
    expect_ok(launch<reduced_tile>({}, pipeline, of_rows.data<float>(), of_cols.data<float>()));
    expect_reduced(p.product().map([](number x, position) { return x + -1000; }), of_rows, of_cols);
  }
}

template <descriptor D>
[[mathdx::matmul(mm, D, {.shared = shared_none})]]
__global__ void with_others(const float* first, const float* second, const int* third, const float* for_rows,
                            const double* for_cols, float* out) {
  auto acc = mm.get_accumulator();
  auto other = mm.get_accumulator();
  acc.load(make_tensor(first, mm.get_layout_gmem_c()));
  other.load(make_tensor(second, mm.get_layout_gmem_c()));
  auto rows = mm.make_row_vector(0.F);
  auto cols = mm.make_col_vector(0.F);
  rows.load(for_rows);
  cols.load(for_cols);
  acc.transform([](float x, float y, float r, float c) { return (x * y) + (10 * r) + (100 * c); }, other, rows, cols);
  acc.transform([](float x, int z, int row, int col) { return x + static_cast<float>(z * (row - col)); },
                make_tensor(third, mm.get_layout_gmem_c()));
  acc.store(make_tensor(out, mm.get_layout_gmem_c()));
}

template <descriptor D>
void check_with_others() {
  constexpr index_t m = D.size.m;
  constexpr index_t n = D.size.n;
  device_matrix inputs[] = {device_matrix({f32, m, n}), device_matrix({f32, m, n}), device_matrix({i32, m, n}),
                            device_matrix({f32, 1, m}), device_matrix({f64, 1, n})};
  for (device_matrix& input : inputs) input.fill_integers(&input - inputs, 50);
  const auto& [first, second, third, for_rows, for_cols] = inputs;
  const device_matrix out({f32, m, n});
  expect_ok(launch<with_others<D>>({}, first.data<float>(), second.data<float>(), third.data<int>(),
                                   for_rows.data<float>(), for_cols.data<double>(), out.data<float>()));
  const host_matrix y = second.values();
  const host_matrix z = third.values();
  const host_matrix r = for_rows.values();
  const host_matrix c = for_cols.values();
  out.expect_matches(first.values().map([&](number x, position at) {
    return (x * y[at]) + (10 * r[{0, at.row}]) + (100 * c[{0, at.col}]) + (z[at] * (at.row - at.col));
  }));
}

DEVICE_TEST(transform, with_an_accumulator_vectors_and_a_tensor) {
  check_with_others<whole_tile>();
  check_with_others<ragged_tile>();
  check_with_others<float_tile>();
}

[[mathdx::matmul(mm, ragged_tile, {.shared = shared_none})]]
__global__ void vector_steps(const float* from, std::int16_t* to, int loaded, int stored) {
  auto x = mm.make_row_vector(7.F);
  const auto y = mm.make_row_vector(3);
  x.load(from, loaded);
  x.transform([](float value, int factor) { return value * static_cast<float>(factor); }, y);
  x.transform([](float value, int row) { return value + static_cast<float>(100 * row); });
  x.store(to, stored);
}

DEVICE_TEST(vector, transform_and_partial_loads_and_stores) {
  constexpr int loaded = 20;
  constexpr int stored = 30;
  device_matrix from({f32, 1, loaded});
  const device_matrix to({i16, 1, stored});
  from.fill_integers(1, 30);
  expect_ok(launch<vector_steps>({}, from.data<float>(), to.data<std::int16_t>(), loaded, stored));
  const host_matrix values = from.values();
  to.expect_matches(host_matrix(1, stored).map(
      [&](number, position at) { return (3 * (at.col < loaded ? values[at] : 7)) + (100 * at.col); }));
}

}  // namespace
