// Fragments over a thread's own array.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor tile{.size = {64, 24, 32},
                          .precision = {f16, f16, f32},
                          .arrangement = {row_major, col_major, row_major},
                          .alignment = max_alignment};

// C = 2 (2 A B) - C
[[mathdx::matmul(mm, tile)]] __global__ void in_own_arrays(const __half* a, const __half* b, float* c) {
  const auto [rows, cols] = mm.a_dim;
  if (rows != mm.m || cols != mm.k) __trap();
  auto [sa, sb] = mm.shared();
  load_operands(mm, a, b, sa, sb);
  constexpr auto layout = mm.get_layout_rmem_c();
  static_assert(std::is_same_v<decltype(mm.get_accumulator().layout()), decltype(mm.get_layout_rmem_c())>);
  alignas(layout.alignment) float sums[layout.cosize];
  __half old[layout.cosize];
  auto product = make_tensor(sums, layout);
  auto result = make_tensor(old, layout);
  clear(product);
  mm.execute(sa, sb, product);
  mm.execute(sa, sb, product);
  copy_fragment(make_tensor(c, mm.get_layout_gmem_c()), result);
  axpby(2.F, product, -1.F, result);
  const __half* const read_only = old;
  copy_fragment(make_tensor(read_only, layout), make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(register_tensor, serves_as_a_fragment) {
  const tile_problem on(tile);
  expect_ok(launch<in_own_arrays>({}, on.a.data<__half>(), on.b.data<__half>(), on.c.data<float>()));
  on.expect_gemm(4, -1);
}

}  // namespace
