// Products that feed each other through registers, and products that run while the threads go on.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{.size = {64, 32, 16},
                               .precision = {f16, f16, f32},
                               .arrangement = {row_major, col_major, row_major},
                               .whole_rows = true};

// D = (A B - the maximum of its row) E + that maximum, so that a row vector passes between the products too.
template <descriptor First, descriptor Second, class T>
[[mathdx::matmul(first, First)]] [[mathdx::matmul(second, Second, {.shared = shared_b})]]
__global__ void chained(const T* a, const T* b, const T* e, float* d) {
  const auto [sa, sb] = first.shared();
  const auto se = second.shared();
  second.copy(make_tensor(e, second.get_layout_gmem_b()), se);
  first.copy(make_tensor(a, first.get_layout_gmem_a()), sa);
  first.copy(make_tensor(b, first.get_layout_gmem_b()), sb);
  first.copy_wait();
  auto middle = first.execute(sa, sb);
  const auto most = middle.reduce_rows([](auto x, auto y) { return x < y ? y : x; });
  middle.transform([](float x, float m) { return x - m; }, most);
  auto acc = second.execute(middle, se);
  acc.transform([](float x, float m) { return x + m; }, most);
  acc.store(make_tensor(d, second.get_layout_gmem_c()));
}

void expect_chained(const tile_problem& one, const tile_problem& two) {
  const host_matrix middle = one.product();
  host_matrix most(middle.rows(), 1);
  middle.for_each_position([&](position at) {
    if (at.col == 0 || middle[at].re > most[{at.row}].re) most[{at.row}] = middle[at];
  });
  const host_matrix shifted = middle.map([&](number x, position at) { return x.re - most[{at.row}].re; });
  two.c.expect_matches(
      multiply(shifted, two.b.values()).map([&](number x, position at) { return x + most[{at.row}]; }));
}

template <descriptor Change, int N, arrangement OrderOfE, class T = __half>
void check_chained() {
  constexpr descriptor first = merge(half_tile, Change);
  constexpr descriptor second = merge(
      first, descriptor{.size = {first.size.m, N, first.size.n}, .arrangement = {row_major, OrderOfE, row_major}});
  const tile_problem one(first);
  const tile_problem two(second);
  expect_ok(
      launch<chained<first, second, T>>({}, one.a.data<T>(), one.b.data<T>(), two.b.data<T>(), two.c.data<float>()));
  expect_chained(one, two);
}

DEVICE_TEST(chain, on_one_warpgroup) { check_chained<descriptor{}, 16, col_major>(); }

DEVICE_TEST(chain, two_blocks_of_rows_and_a_transposed_b) {
  check_chained<descriptor{.size = {128, 16, 16}, .precision = {bf16, bf16, f32}, .block_size = 128}, 32, row_major,
                __nv_bfloat16>();
}

DEVICE_TEST(chain, the_end_of_k_counts) { check_chained<descriptor{.size = {64, 24, 16}}, 8, col_major>(); }
DEVICE_TEST(chain, ragged_tiles) { check_chained<descriptor{.size = {37, 21, 9}}, 11, row_major>(); }

DEVICE_TEST(chain, wide_values) {
  check_chained<descriptor{.size = {64, 20, 16}, .precision = {tf32, tf32, f32}}, 16, col_major, tfloat32>();
  check_chained<descriptor{.size = {37, 21, 9}, .precision = {tf32x3, tf32x3, f32}}, 11, row_major, float>();
  check_chained<descriptor{.size = {24, 19, 8}, .precision = {f64, f64, f32}}, 9, col_major, double>();
}

DEVICE_TEST(chain, tf32_on_one_warpgroup) {
  check_chained<descriptor{.precision = {tf32, tf32, f32}}, 16, col_major, tfloat32>();
}

DEVICE_TEST(chain, per_warp) {
  check_chained<descriptor{.size = {24, 19, 8}, .block_size = 32, .execution = per_warp}, 9, col_major>();
}

// D = the sum over the batch of A B[i], with A in registers throughout.
[[mathdx::matmul(holder, half_tile,
                 {.size = {64, 16, 16}, .shared = shared_none})]] [[mathdx::matmul(mm, half_tile,
                                                                                   {.shared = shared_b})]]
__global__ void with_resident_a(const __half* a, const __half* b, float* d, int count) {
  auto in_registers = make_fragment_like<__half>(holder.get_accumulator());
  copy_fragment(make_tensor(a, holder.get_layout_gmem_c()), in_registers);
  const auto sb = mm.shared();
  auto total = mm.get_accumulator();
  for (int i = 0; i < count; ++i) {
    copy(make_tensor(b + (i * mm.b_size), mm.get_layout_gmem_b()), sb);
    copy_wait();
    total.transform([](float x, float y) { return x + y; }, mm.execute(in_registers, sb));
    __syncthreads();
  }
  total.store(make_tensor(d, mm.get_layout_gmem_c()));
}

DEVICE_TEST(chain, an_a_that_a_loop_does_not_change) {
  constexpr int count = 3;
  const tile_problem one(half_tile);
  const tile_problem many(half_tile, count);
  expect_ok(launch<with_resident_a>({}, one.a.data<__half>(), many.b.data<__half>(), one.c.data<float>(), count));
  const host_matrix each = multiply(one.a.values(), many.b.values());
  one.c.expect_matches(host_matrix(64, 32).map([&](number sum, position at) {
    for (at.batch = 0; at.batch < count; ++at.batch) sum = sum + each[at];
    return sum;
  }));
}

// C = 2 A B + A E. The first product is read while the second may still run.
template <descriptor Second>
[[mathdx::matmul(first, half_tile)]] [[mathdx::matmul(second, Second, {.shared = shared_b})]]
__global__ void overlapped(const __half* a, const __half* b, const __half* e, float* c) {
  const auto [sa, sb] = first.shared();
  const auto se = second.shared();
  copy(make_tensor(e, second.get_layout_gmem_b()), se);
  load_operands(first, a, b, sa, sb);
  auto early = first.execute_async(sa, sb);
  auto late = second.get_accumulator();
  second.execute_async(sa, se, late);
  early.template wait<1>();
  early.transform([](float x) { return 2 * x; });
  late.wait();
  early.transform([](float x, float y) { return x + y; }, late);
  early.store(make_tensor(c, first.get_layout_gmem_c()));
}

template <descriptor Second>
void check_overlapped() {
  const tile_problem p(half_tile);
  device_matrix e(p.b.spec());
  e.fill_integers(4);
  expect_ok(
      launch<overlapped<Second>>({}, p.a.data<__half>(), p.b.data<__half>(), e.data<__half>(), p.c.data<float>()));
  p.c.expect_matches(support::axpby(2, p.product(), 1, multiply(p.a.values(), e.values())));
}

DEVICE_TEST(execute_async, completes_in_order) { check_overlapped<half_tile>(); }

template <bool Exact>
[[mathdx::matmul(mm, half_tile, {.block_size = 64, .static_block_dim = Exact})]]
__global__ void waits_at_once(const __half* a, const __half* b, float* c) {
  const auto [sa, sb] = mm.shared();
  load_operands(mm, a, b, sa, sb);
  auto acc = mm.execute_async(sa, sb);
  acc.wait();
  acc.store(make_tensor(c, mm.get_layout_gmem_c()));
}

template <bool Exact>
void check_waits_at_once() {
  const tile_problem p(half_tile);
  expect_ok(launch<waits_at_once<Exact>>({}, p.a.data<__half>(), p.b.data<__half>(), p.c.data<float>()));
  p.c.expect_matches(p.product());
}

DEVICE_TEST(execute_async, in_less_than_a_warpgroup) {
  check_waits_at_once<false>();
  check_waits_at_once<true>();
}

// A plain B keeps the second product off WGMMA.
DEVICE_TEST(execute_async, counts_a_product_that_finishes_at_once) {
  check_overlapped<merge(half_tile, descriptor{.leading_dimension = {16, 16, 32}})>();
}

}  // namespace
