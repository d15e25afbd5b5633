// A small product in each block: copy A and B to shared memory, multiply, and store C.
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::matmul(
    mm, {.size = {32, 16, 64}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}})]]
__global__ void batched(const __half* a, const __half* b, float* c) {
  const size_t i = blockIdx.x;
  auto [sa, sb] = mm.shared();
  copy(make_tensor(a + i * mm.m * mm.k, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b + i * mm.k * mm.n, mm.get_layout_gmem_b()), sb);
  copy_wait();
  auto acc = mm.execute(sa, sb);
  acc.store(make_tensor(c + i * mm.m * mm.n, mm.get_layout_gmem_c()));
}

int main() {
  using MM = matmul_of<batched>;
  static_assert(MM::a_size == 32 * 64);
  constexpr int count = 10;
  const sample::device_array<__half> a(count * MM::a_size);
  const sample::device_array<__half> b(count * MM::b_size);
  const sample::device_array<float> c(count * MM::c_size);

  sample::require(launch<batched>({.grid = count}, a.data(), b.data(), c.data()));

  return c.check([&](int i) {
    const int row = i / MM::n;  // counted through the whole batch, as is col
    const int col = i / MM::c_size * MM::n + i % MM::n;
    return sample::sum(MM::k, [&](int j) { return float(a[row * MM::k + j]) * float(b[col * MM::k + j]); });
  });
}
