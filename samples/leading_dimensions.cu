// A product of corners of larger matrices: run-time leading dimensions in global memory, padded ones in shared.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::matmul(mm, {.size = {20, 12, 9},
                      .precision = f32,
                      .arrangement = {col_major, col_major, col_major},
                      .leading_dimension = suggested,
                      .alignment = 16,
                      .shared = shared_abc})]]
__global__ void corner(const float* a, const float* b, float* c, int ld) {
  auto [sa, sb, sc] = mm.shared();  // plain layouts, because leading_dimension is set
  auto gc = make_tensor(c, mm.get_layout_gmem_c(ld));
  copy(make_tensor(a, mm.get_layout_gmem_a(ld)), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b(ld)), sb);
  copy(gc, sc);
  copy_wait();
  mm.execute(1.f, sa.data(), sb.data(), 2.f, sc.data());  // raw pointers take the descriptor's leading dimensions
  __syncthreads();
  copy(sc, gc);
}

int main() {
  using MM = matmul_of<corner>;
  constexpr int ld = 25;
  const sample::device_array<float> a(ld * ld);
  const sample::device_array<float> b(ld * ld);
  const sample::device_array<float> c(ld * ld);

  sample::require(launch<corner>({}, a.data(), b.data(), c.data(), ld));

  return c.check([&](int i) {
    const int row = i % ld;
    const int col = i / ld;
    if (row >= MM::m || col >= MM::n) return c[i];
    return sample::sum(MM::k, [&](int j) { return a[j * ld + row] * b[col * ld + j]; }) + 2 * c[i];
  });
}
