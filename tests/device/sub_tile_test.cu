// Products and copies on tensors that were cut or reshaped, or that have two strides.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor large{
    .size = {128, 128, 96}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};

// Computes the large product from pieces of its suggested layouts.
template <descriptor Large, int N, int K>
[[mathdx::matmul(whole, Large, {.block_size = 128})]] [[mathdx::matmul(mm, Large,
                                                                       {.size = {64, N, K}, .shared = shared_none})]]
__global__ void in_pieces(const __half* a, const __half* b, float* c) {
  const auto [sa, sb] = whole.shared();
  const auto ga = make_tensor(a, whole.get_layout_gmem_a());
  for (int i = 0; i < 2 * ((whole.k + K - 1) / K); ++i) {
    copy(get_tile(ga, mm.a_dim, i % 2, i / 2), get_tile(sa, mm.a_dim, i % 2, i / 2));
  }
  copy(make_tensor(b, whole.get_layout_gmem_b()), sb);
  copy_wait();
  for (int tile = 0; tile < 2 * ((whole.n + N - 1) / N); ++tile) {
    auto acc = mm.get_accumulator();
    for (int step = 0; step * K < whole.k; ++step) {
      mm.execute(get_tile(sa, mm.a_dim, tile % 2, step), get_tile(sb, mm.b_dim, step, tile / 2), acc);
    }
    acc.store(get_tile(make_tensor(c, whole.get_layout_gmem_c()), mm.c_dim, tile % 2, tile / 2));
  }
}

template <descriptor Large, int N, int K>
void check_pieces() {
  const tile_problem on(Large);
  expect_ok(launch<in_pieces<Large, N, K>>({}, on.a.data<__half>(), on.b.data<__half>(), on.c.data<float>()));
  on.c.expect_matches(on.product());
}

constexpr descriptor deep = merge(large, {.size = {128, 128, 128}});
constexpr descriptor turned = merge(deep, {.arrangement = {col_major, row_major, col_major}});

DEVICE_TEST(sub_tile, of_whole_panels) { check_pieces<deep, 64, 64>(); }
DEVICE_TEST(sub_tile, inside_a_panel) { check_pieces<deep, 32, 16>(); }
DEVICE_TEST(sub_tile, of_transposed_operands) { check_pieces<turned, 32, 32>(); }
DEVICE_TEST(sub_tile, across_panels) { check_pieces<large, 16, 48>(); }
DEVICE_TEST(sub_tile, that_does_not_divide_the_tensor) { check_pieces<large, 24, 20>(); }
DEVICE_TEST(sub_tile, that_overhangs_in_one_operand) { check_pieces<deep, 48, 64>(); }

// Every second element of each row of `from`, through a suggested layout, into `to` as 32 rows.
[[mathdx::matmul(mm, large, {.size = {16, 8, 128}, .shared = shared_a})]]
__global__ void restrided(const __half* from, __half* to) {
  const auto staged = mm.shared();
  copy(make_tensor(from, make_layout<16, 128>(strides{256, 2})), staged);
  copy_wait();
  copy(reshape_view<32, 64>(staged), make_tensor(to, make_layout<32, 64>()));
}

DEVICE_TEST(sub_tile, two_strides_and_a_reshape) {
  device_matrix from({f16, 16, 256});
  from.fill_integers(1, 100);
  const device_matrix to({f16, 32, 64});
  expect_ok(launch<restrided>({}, from.data<__half>(), to.data<__half>()));
  const host_matrix all = from.values();
  to.expect_matches(host_matrix(32, 64).map(
      [&](number, position at) { return all[{at.row / 2, 2 * ((at.row % 2 * 64) + at.col)}]; }));
}

constexpr descriptor padded = merge(large, {.size = {32, 24, 16}, .shared_leading_dimension = {24, 18, 26}});

[[mathdx::matmul(mm, padded)]] __global__ void padded_in_shared_memory(const __half* a, const __half* b, float* c) {
  const auto [sa, sb] = mm.shared();
  static_assert(decltype(sa.layout())::ld == 24 && mm.get_layout_smem_b().ld == 18 && mm.get_layout_gmem_a().ld == 16);
  load_operands(mm, a, b, sa, sb);
  mm.execute(sa, sb).store(make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(sub_tile, a_shared_leading_dimension_leaves_global_memory_packed) {
  const tile_problem on(padded);
  expect_ok(launch<padded_in_shared_memory>({}, on.a.data<__half>(), on.b.data<__half>(), on.c.data<float>()));
  on.c.expect_matches(on.product());
}

}  // namespace
