// get_tile with clusters, with all of its plan's registers, and with stores that the block reads back.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor small = pipelined<descriptor{.size = {64, 32, 32}, .pipeline_depth = 3}>;

gemm_matrices matrices_for(const gemm_case& c) { return {small, {f16, f16, f32}, c}; }
pipeline pipeline_on(const gemm_matrices& on) { return pipeline_of<__half, __half, float>(on); }

// Blocks get different numbers of tiles, and the odd ones begin with a step that they drop.
template <descriptor D>
[[mathdx::matmul(mm, D)]] __global__ void striding(pipeline p, bool staggers) {
  const auto down = static_cast<int>((p.m() + mm.m - 1) / mm.m);
  const auto across = static_cast<int>((p.n() + mm.n - 1) / mm.n);
  auto t = mm.get_tile(p, 0, 0);
  auto dropped = t.get_accumulator();
  t.execute(dropped, staggers ? blockIdx.x % 2 : 0);
  for (int index = blockIdx.x; index < down * across; index += gridDim.x) {
    t.reset_tile(index % down, index / down);
    auto acc = t.get_accumulator();
    t.execute(acc);
    acc.store(t.c());
  }
}

template <int M, int N>
[[mathdx::matmul(mm, small, {.cluster = {M, N}})]] __global__ void one_each(pipeline p) {
  auto t = mm.get_tile(p, blockIdx.x, blockIdx.y, blockIdx.z);
  auto acc = mm.get_accumulator();
  t.execute(acc);
  acc.store(t.c());
}

template <int M, int N>
void check_cluster() {
  constexpr descriptor clustered = merge(small, {.cluster = {M, N}});
  for (const int kind : {0, 1, 2, 3}) {
    const gemm_matrices on = matrices_for({.m = 200, .n = 90, .k = 170, .batches = kind == 3 ? 2 : 1});
    const launch_config config = kind == 0 ? launch_config{} : launch_config{.grid = 8};
    expect_ok(kind == 3 ? launch<one_each<M, N>>({.grid = {4, 4, 2}}, pipeline_on(on))
                        : launch<striding<clustered>>(config, pipeline_on(on), kind == 2));
    on.c.expect_matches(on.expected());
  }
}

DEVICE_TEST(own_order, in_pairs_that_share_b) { check_cluster<2, 1>(); }
DEVICE_TEST(own_order, in_clusters_of_four) { check_cluster<2, 2>(); }

DEVICE_TEST(own_order, needs_a_grid_unless_it_strides) {
  const gemm_matrices on = matrices_for({.m = 200, .n = 90, .k = 32});
  const status result = launch<one_each<2, 1>>({}, pipeline_on(on));
  expect(result.code() == status_code::invalid_launch, "not refused");
  support::expect_contains(result.message(), "give .grid");
  on.c.expect_untouched();
}

DEVICE_TEST(own_order, a_tile_that_needs_the_producers_registers) {
  const gemm_matrices on = matrices_for({.m = 300, .n = 400, .k = 130});
  expect_ok(launch<striding<pipelined<descriptor{.size = {256, 192, 64}, .cluster = {2, 1}}>>>({.grid = 2},
                                                                                               pipeline_on(on), false));
  on.c.expect_matches(on.expected());
}

// A running total that no product has placed, and then the tile's transpose from what the block stored.
[[mathdx::matmul(mm, small)]] __global__ void read_back(pipeline p, const float* c, matrix_view<float> transposed) {
  auto t = mm.get_tile(p, blockIdx.x, blockIdx.y);
  auto total = mm.get_accumulator();
  while (t.k_steps() > 0) {
    auto part = mm.get_accumulator();
    t.execute(part, 1);
    axpby(1.F, part, 1.F, total);
  }
  total.transform([](float x, int row, int col) { return x + static_cast<float>(row - 2 * col); });
  total.store(t.c());
  __syncthreads();
  for (int i = threadIdx.x; i < t.rows * t.cols; i += blockDim.x) {
    const int row = t.row + (i / t.cols);
    const int col = t.col + (i % t.cols);
    transposed(col, row) = c[(row * p.n()) + col];
  }
}

DEVICE_TEST(own_order, a_store_is_seen_after_a_barrier_of_the_block) {
  for (const index_t k : {70, 0}) {
    const gemm_matrices on = matrices_for({.m = 150, .n = 72, .k = k});
    const device_matrix transposed({f32, 72, 150});
    expect_ok(launch<read_back>({.grid = {3, 3}}, pipeline_on(on), on.c.data<float>(), view_of<float>(transposed)));
    transposed.expect_matches(
        on.expected().map([](number x, position at) { return x + number(at.row - 2 * at.col); }).transposed());
  }
}

}  // namespace
}  // namespace pipelines
