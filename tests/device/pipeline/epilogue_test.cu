// What a kernel can do around the K loop: epilogues, functors, its own order of tiles, two B operands and groups.
#include <vector>

#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor small = pipelined<descriptor{.size = {64, 32, 32}, .pipeline_depth = 3}>;
constexpr gemm_case ragged{.m = 150, .n = 70, .k = 170, .batches = 2};

gemm_matrices matrices_for(const gemm_case& c) { return {small, {f16, f16, f32}, c}; }
pipeline pipeline_on(const gemm_matrices& on) { return pipeline_of<__half, __half, float>(on); }

[[mathdx::matmul(mm, small, {.split_k = 2})]]
__global__ void with_residual(device_pipeline<__half, __half, void> p, matrix_view<const float> residual,
                              matrix_view<float> out, int* calls) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, float r, int row, int col) { return x + r + static_cast<float>(row - 2 * col); },
                  tile.of(residual));
    acc.store(tile.of(out));
    mm.sync();
    if (mm.thread_rank() == 0) atomicAdd(calls + (tile.batch * 3 + tile.row / mm.m) * 3 + tile.col / mm.n, 1);
  });
}

DEVICE_TEST(pipeline_epilogue, runs_once_a_tile_with_places_in_the_whole_matrix) {
  const gemm_matrices on = matrices_for(ragged);
  device_matrix residual({.type = f32, .rows = 150, .cols = 70, .arrangement = col_major, .batches = 2});
  residual.fill_integers(9);
  device_matrix calls({i32, 6, 3});
  calls.fill(host_matrix(6, 3));
  expect_ok(launch<with_residual>({}, make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b)),
                                  view_of<float>(residual), view_of<float>(on.c), calls.data<int>()));
  const host_matrix added = residual.values();
  on.c.expect_matches(
      on.expected().map([&](number x, position at) { return x + added[at] + number(at.row - 2 * at.col); }));
  calls.expect_matches(host_matrix(6, 3).map([](number, position) { return 1; }));
}

[[mathdx::matmul(mm, small)]]
__global__ void with_functors(pipeline p) {
  mm.for_each_tile(
      p, [](auto& acc, auto tile) { acc.store(tile.c()); }, [](__half x) { return static_cast<float>(x) + 1; },
      [](__half x) { return 2 - static_cast<float>(x); });
}

DEVICE_TEST(pipeline_epilogue, load_functors_do_not_see_beyond_the_edge) {
  for (const placement place : {placement{}, odd}) {
    const gemm_matrices on = matrices_for({.m = 150, .n = 70, .k = 43, .a = place, .b = place});
    expect_ok(launch<with_functors>({}, pipeline_on(on)));
    on.c.expect_matches(multiply(on.a.values().map([](number x, position) { return x + number(1); }),
                                 on.b.values().map([](number x, position) { return number(2) + number(-1) * x; })));
  }
}

// A block takes a row of tiles, and one more that lies outside. Step s of k counts s + 1 times.
[[mathdx::matmul(mm, small)]]
__global__ void in_own_order(pipeline p, bool weighs_steps) {
  auto t = mm.get_tile(p, blockIdx.x, 0, blockIdx.y);
  // Abandoned after one step.
  auto unused = mm.get_accumulator();
  t.execute(unused, 1);
  for (int j = 0; j <= (p.n() + mm.n - 1) / mm.n; ++j) {
    t.reset_tile(blockIdx.x, j, blockIdx.y);
    auto acc = mm.get_accumulator();
    for (float weight = 1; weighs_steps && t.k_steps() > 0; ++weight) {
      auto step = mm.get_accumulator();
      t.execute(step, 1);
      acc.transform([&](float x, float y) { return x + weight * y; }, step);
    }
    t.execute(acc);
    acc.store(t.c());
  }
}

DEVICE_TEST(pipeline_epilogue, the_users_order_of_tiles) {
  const gemm_matrices on = matrices_for(ragged);
  expect_ok(launch<in_own_order>({.grid = dim3(4, 3)}, pipeline_on(on), false));
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(pipeline_epilogue, a_scale_for_each_step_of_k) {
  const gemm_matrices on = matrices_for({.m = 100, .n = 40, .k = 170, .a = odd});
  auto p = pipeline_on(on);
  expect_ok(prepare<in_own_order>(p, {.grid = 2}));
  expect(p.pipeline_depth() == 3 && p.buffer_size() <= matmul_of<in_own_order>::shared_bytes && !p.streams_inputs(),
         "wrong traits");
  in_own_order<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, true);
  on.c.expect_matches(multiply(on.a.values().map([](number x, position at) {
    const index_t step = at.col / 32;
    return x * number(step + 1);
  }),
                               on.b.values()));
}

// The second product reads nothing of the first, but reuses its stages and barriers.
[[mathdx::matmul(mm, small)]]
__global__ void twice(pipeline first, pipeline second) {
  mm.for_each_tile(first, [](auto& acc, auto tile) { acc.store(tile.c()); });
  auto t = mm.get_tile(second, mm.extra_shared(), blockIdx.x, 0);
  auto acc = mm.get_accumulator();
  t.execute(acc);
  acc.store(t.c());
}

DEVICE_TEST(pipeline_epilogue, two_pipelines_in_one_kernel) {
  const gemm_matrices first = matrices_for(ragged);
  const gemm_matrices second = matrices_for({.m = 100, .n = 30, .k = 50, .seed = 5});
  expect_ok(launch<twice>({.grid = 2, .extra_shared_bytes = matmul_of<twice>::shared_bytes}, pipeline_on(first),
                          pipeline_on(second)));
  first.c.expect_matches(first.expected());
  second.c.expect_matches(second.expected());
}

[[mathdx::matmul(mm, small, {.split_k = 2, .b_operands = 2})]] __global__ void gated(pipeline p) {
  mm.for_each_tile(p, [](auto& left, auto& right, auto tile) {
    left.transform([](float x, float y) { return x - 3 * y; }, right);
    left.store(tile.c());
  });
}

DEVICE_TEST(pipeline_epilogue, two_b_operands) {
  const gemm_matrices on = matrices_for(ragged);
  const gemm_matrices other = matrices_for({.m = 1, .n = 70, .k = 170, .b = odd, .seed = 7});
  expect_ok(launch<gated>(
      {}, make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b), view_of<__half>(other.b), view_of<float>(on.c))));
  on.c.expect_matches(axpby(1, on.expected(), -3, multiply(on.a.values(), other.b.values())));
}

DEVICE_TEST(pipeline_epilogue, uneven_and_empty_groups) {
  const std::vector<index_t> offsets{0, 0, 70, 71, 71, 199, 230};
  const auto groups = static_cast<index_t>(offsets.size()) - 1;
  device_matrix on_device({i32, 1, groups + 1});
  on_device.fill(host_matrix(1, groups + 1).map([&](number, position at) { return offsets[at.col]; }));
  const gemm_matrices rows = matrices_for({.m = 230, .n = 72, .k = 40});
  const gemm_matrices weights = matrices_for({.m = 1, .n = 72, .k = 40, .batches = groups, .seed = 3});
  const auto p =
      make_pipeline(view_of<__half>(rows.a).grouped(groups, on_device.data<int>()), view_of<__half>(weights.b),
                    view_of<float>(rows.c).grouped(groups, on_device.data<int>()));
  expect_ok(launch<gemm<small, __half, __half, float, float>>({}, p, 1.F, 0.F));
  const host_matrix by_each = multiply(rows.a.values(), weights.b.values());
  rows.c.expect_matches(host_matrix(230, 72).map([&](number, position at) {
    while (offsets[at.batch + 1] <= at.row) ++at.batch;
    return by_each[at];
  }));
}

}  // namespace
}  // namespace pipelines
