// Several per_block products in a block, each on its own group of warps.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{
    .size = {32, 16, 32}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};

constexpr auto of_three = valid_block_dims(merge(half_tile, {.size = {64, 64, 32}, .products_per_block = 3}), sm_80);
static_assert(of_three.size() >= 3 && of_three[0].x == 96 && of_three[1].x == 192 && of_three[2].x == 384);
constexpr auto of_threads =
    valid_block_dims(merge(half_tile, {.size = {2, 2, 2}, .execution = per_thread, .products_per_block = 50}), sm_80);
static_assert(of_threads.size() == 1 && of_threads[0].x == 50);

template <class T>
matrix_view<T> view_of(const device_matrix& m) {
  const support::matrix_spec& spec = m.spec();
  return matrix(m.data<T>(), spec.rows, spec.cols, spec.arrangement, spec.ld).batched(spec.batches, spec.batch_stride);
}

// Product i runs i + 1 rounds, so no two groups meet a barrier equally often, and the last ones leave at once.
template <descriptor D>
[[mathdx::matmul(mm, D)]]
__global__ void uneven(const __half* a, const __half* b, float* c, float* row_sums, int count) {
  const int i = blockIdx.x * mm.products_per_block + mm.product_index();
  if (i >= count || mm.product_index() >= mm.products_per_block) return;
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  auto turns = mm.turns();
  for (int round = 0; round <= i; ++round) {
    mm.copy(make_tensor(a + i * mm.a_size, mm.get_layout_gmem_a()), sa);
    mm.copy(make_tensor(b + i * mm.b_size, mm.get_layout_gmem_b()), sb);
    mm.copy_wait();
    turns.take();
    mm.execute_async(sa, sb, acc);
    turns.pass();
    acc.wait();
    mm.sync();
  }
  const auto add = [](float x, float y) { return x + y; };
  __shared__ reduction_buffer<mm> buffer;
  acc.reduce_rows(add, buffer).store(row_sums + i * mm.m);
  const float total = acc.reduce(add);
  acc.transform([&](float x) { return x + total; });
  acc.store(make_tensor(c + i * mm.c_size, mm.get_layout_gmem_c()));
}

template <descriptor D>
void check_uneven(int extra_threads = 0) {
  using MM = matmul_of<uneven<D>>;
  constexpr int count = MM::products_per_block + 1;
  tile_problem on(D, count);
  on.c.poison();
  const device_matrix row_sums({.type = f32, .rows = MM::m, .cols = 1, .batches = count});
  launch_config config{.grid = 2};
  if (extra_threads > 0) config.block = MM::block_size + extra_threads;
  expect_ok(launch<uneven<D>>(config, on.a.data<__half>(), on.b.data<__half>(), on.c.data<float>(),
                              row_sums.data<float>(), count));

  const host_matrix sums = on.product().map([](number x, position at) { return x * number(at.batch + 1); });
  host_matrix of_rows(MM::m, 1, count);
  host_matrix totals(1, 1, count);
  sums.for_each_position([&](position at) {
    of_rows[{at.row, 0, at.batch}] = of_rows[{at.row, 0, at.batch}] + sums[at];
    totals[{0, 0, at.batch}] = totals[{0, 0, at.batch}] + sums[at];
  });
  row_sums.expect_matches(of_rows);
  on.c.expect_matches(sums.map([&](number x, position at) { return x + totals[{0, 0, at.batch}]; }));
}

DEVICE_TEST(groups, of_one_warp) { check_uneven<merge(half_tile, {.size = {16, 8, 16}, .products_per_block = 17})>(); }

DEVICE_TEST(groups, as_many_as_there_are_barriers) {
  check_uneven<merge(half_tile, {.block_dim = {64, 14}, .static_block_dim = true, .products_per_block = 14})>();
}

// Each has a warpgroup's threads, but the second does not start at one.
DEVICE_TEST(groups, of_five_warps_in_a_larger_block) {
  check_uneven<merge(half_tile, {.size = {64, 16, 32}, .block_size = 320, .products_per_block = 2})>(48);
}

DEVICE_TEST(groups, of_two_warpgroups_that_take_turns) {
  constexpr descriptor wide = merge(half_tile, {.size = {128, 16, 32}, .products_per_block = 2});
  static_assert(matmul_type<wide>::plan(sm_90a).instruction.family == instruction_family::wgmma);
  static_assert(matmul_type<wide>::block_size == 512);
  check_uneven<wide>();
}

constexpr descriptor square = merge(half_tile, {.size = {32, 32, 32}, .whole_rows = true});

// Three groups chain (A B) B in registers, and then two others multiply the first two results by B once more.
[[mathdx::matmul(first, square, {.shared = shared_a, .products_per_block = 3})]] [[mathdx::matmul(
    second, square, {.shared = shared_b, .products_per_block = 3})]] [[mathdx::matmul(third, square,
                                                                                      {.shared = shared_none,
                                                                                       .products_per_block = 2})]]
__global__ void regrouped(const __half* a, const __half* b, float* c) {
  static_assert(first.block_size == 192);
  __shared__ __half middle[3 * first.c_size];
  const int i = first.product_index();
  auto sa = first.shared();
  auto sb = second.shared();
  first.copy(make_tensor(a + i * first.a_size, first.get_layout_gmem_a()), sa);
  second.copy(make_tensor(b, second.get_layout_gmem_b()), sb);
  first.copy_wait();
  second.execute(first.execute(sa, sb), sb).store(make_tensor(middle + i * first.c_size, first.get_layout_smem_c()));
  __shared__ __half own_b[2 * third.b_size];
  const int j = third.product_index();
  const auto tb = make_tensor(own_b + j * third.b_size, third.get_layout_smem_b());
  third.copy(make_tensor(b, third.get_layout_gmem_b()), tb);
  third.copy_wait();
  __syncthreads();
  third.execute(middle + j * first.c_size, tb).store(make_tensor(c + j * third.c_size, third.get_layout_gmem_c()));
}

DEVICE_TEST(groups, of_two_sizes_in_one_kernel) {
  const tile_problem three(square, 3);
  device_matrix b({f16, 32, 32, col_major});
  b.fill_integers(5, 1);
  const device_matrix c({.type = f32, .rows = 32, .cols = 32, .batches = 2});
  expect_ok(launch<regrouped>({}, three.a.data<__half>(), b.data<__half>(), c.data<float>()));
  const host_matrix all = multiply(multiply(multiply(three.a.values(), b.values()), b.values()), b.values());
  c.expect_matches(host_matrix(32, 32, 2).map([&](number, position at) { return all[at]; }));
}

constexpr descriptor queued = merge(half_tile, {.size = {64, 16, 16}, .pipeline_depth = 2, .products_per_block = 3});

[[mathdx::matmul(mm, queued)]]
__global__ void with_queues(a_source<queued> a, matrix_view<const __half> b, matrix_view<float> c) {
  const int i = blockIdx.x * mm.products_per_block + mm.product_index();
  if (i >= c.batch_count) return;
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b();
  const auto push = [&](int step) {
    from_a.push(0, step, i);
    from_b.push(get_tile(b.batch(i), mm.b_dim, step, 0));
  };
  auto acc = mm.get_accumulator();
  push(0);
  for (int step = 0; step * mm.k < a.cols(); ++step) {
    push(step + 1);
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c.batch(i), mm.c_dim, 0, 0));
}

DEVICE_TEST(groups, with_queues) {
  tile_problem on(merge(half_tile, {.size = {50, 16, 88}}), 5);
  on.c.poison();
  expect_ok(launch<with_queues>({.grid = 2}, view_of<__half>(on.a), view_of<__half>(on.b), view_of<float>(on.c)));
  on.c.expect_matches(on.product());
}

// Each half of each consumer doubles its own slice of C, which passes through shared memory.
[[mathdx::matmul(mm, half_tile, {.size = {64, 32, 32}, .with_pipeline = true, .schedule = ping_pong})]]
[[mathdx::matmul(halves, half_tile, {.size = {32, 32, 32}, .shared = shared_abc, .products_per_block = 2})]]
__global__ void in_epilogues(device_pipeline<__half, __half, float> p) {
  __shared__ float whole[64 * 32];
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto staged = make_tensor(whole, make_layout<64, 32>());
    acc.store(staged);
    mm.sync();
    auto [sa, sb, sc] = halves.shared();
    halves.copy(get_tile(staged, halves.c_dim, halves.product_index(), 0), sc);
    halves.copy_wait();
    auto part = halves.get_accumulator();
    part.load(sc);
    part.axpby(2.F, 0.F, get_tile(tile.c(), halves.c_dim, halves.product_index(), 0));
    mm.sync();
  });
}

DEVICE_TEST(groups, in_the_epilogues_of_two_consumers) {
  tile_problem on(merge(half_tile, {.size = {150, 56, 40}}));
  on.c.poison();
  expect_ok(launch<in_epilogues>({.grid = 1},
                                 make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b), view_of<float>(on.c))));
  on.expect_gemm(2, 0);
}

}  // namespace
