// Functors change elements as the product loads and stores them: C = min(|A| B + C, 6).
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::matmul(mm, {.size = {32, 16, 8},
                      .precision = {tf32, tf32, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .shared = shared_abc})]] __global__ void clipped(const float* a, const float* b, float* c) {
  auto [sa, sb, sc] = mm.shared();
  auto gc = make_tensor(c, mm.get_layout_gmem_c());
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy(gc, sc);
  copy_wait();
  const auto load_a = [](float x) { return fabsf(x); };
  const auto store_c = [](float x) { return x > 6 ? 6 : x; };  // fminf would turn a NaN into 6
  mm.execute(1.f, sa, sb, 1.f, sc, load_a, /*load B*/ unchanged, /*load C*/ unchanged, store_c);
  __syncthreads();
  copy(sc, gc);
}

int main() {
  using MM = matmul_of<clipped>;
  const sample::device_array<float> a(MM::a_size);
  const sample::device_array<float> b(MM::b_size);
  const sample::device_array<float> c(MM::c_size);

  sample::require(launch<clipped>({}, a.data(), b.data(), c.data()));

  return c.check([&](int i) {
    const auto term = [&](int j) { return fabsf(a[i / MM::n * MM::k + j]) * b[i % MM::n * MM::k + j]; };
    return fminf(sample::sum(MM::k, term) + c[i], 6.f);
  });
}
