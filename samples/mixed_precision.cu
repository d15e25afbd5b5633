// Stored types need not be the precision: f32 activations and i8 weights meet on bf16 tensor cores.
#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::matmul(
    mm, {.size = {64, 16, 48}, .precision = {bf16, bf16, f32}, .arrangement = {row_major, col_major, row_major}})]]
__global__ void mixed(const float* x, const int8_t* weights, __nv_bfloat16* y) {
  auto [sa, sb] = mm.shared();  // both hold bf16, and the copies convert
  copy(make_tensor(x, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(weights, mm.get_layout_gmem_b()), sb);
  copy_wait();
  mm.execute(sa, sb).store(make_tensor(y, mm.get_layout_gmem_c()));  // f32 sums, rounded once
}

int main() {
  using MM = matmul_of<mixed>;
  const sample::device_array<float> x(MM::a_size);
  const sample::device_array<int8_t> weights(MM::b_size, [] { return 40 * sample::small_integer(); });
  const sample::device_array<__nv_bfloat16> y(MM::c_size);

  sample::require(launch<mixed>({}, x.data(), weights.data(), y.data()));

  return y.check([&](int i) {
    const auto term = [&](int j) { return x[i / MM::n * MM::k + j] * weights[i % MM::n * MM::k + j]; };
    return __float2bfloat16(sample::sum(MM::k, term));
  });
}
