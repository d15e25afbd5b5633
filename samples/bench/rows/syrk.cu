// The lower triangle of A A', beside the libraries' whole product. Its operations are half of that one's.
#include "fused.hpp"

namespace bench {
namespace {

using namespace mathdx;
using brain = __nv_bfloat16;

constexpr descriptor lower_half{.precision = {bf16, bf16, f32},
                                .arrangement = {row_major, col_major, row_major},
                                .with_pipeline = true,
                                .triangle = lower};

[[mathdx::matmul(lower_half)]] __global__ void syrk(device_pipeline<brain> p, float alpha, float beta);

// Above the diagonal C must keep its poison, and zeros then take the place of that.
__global__ void clear_poison(brain* c, std::size_t side, unsigned long long* wrong) {
  for (std::size_t i = sweep_start(); i < side * side; i += sweep_step()) {
    if (i % side <= i / side) continue;
    if (__bfloat16_as_ushort(c[i]) != 0xffff) atomicAdd(wrong, 1ULL);
    c[i] = 0;
  }
}

struct lower_value {
  const brain* a;
  int k;

  __device__ double operator()(std::size_t row, std::size_t col) const {
    return col <= row ? warp_dot(a + row * k, a + col * k, k) : 0;
  }
};

outcome measure_syrk(shape full_size, effort level) {
  const shape size = level == effort::smoke ? shape{40, 40, 72} : full_size;
  const problem whole{size, format::bf16, format::bf16};
  const runner ours = [&](const operands& on) {
    const auto p = make_pipeline(matrix(on.a.get<brain>(), size.m, size.k, row_major),
                                 matrix(on.a.get<brain>(), size.k, size.n, col_major),
                                 matrix(on.c.get<brain>(), size.m, size.n, row_major));
    require(launch<syrk>({}, p, 1.F, 0.F));
  };
  const runner then_cleared = [&](const operands& on) {
    ours(on);
    require_none_wrong([&](unsigned long long* wrong) {
      clear_poison<<<sweep_blocks(), sweep_threads>>>(on.c.get<brain>(), size.n, wrong);
    });
  };
  const operands exact(whole, data::small_integers, 0);
  check_layer(then_cleared, exact, size, lower_value{exact.a.get<brain>(), size.k});
  if (level == effort::smoke) return {};

  stopwatch watch(whole);
  const baseline product = fastest_baseline(whole, watch);
  return time_beside(whole.operations() / 2, watch, ours, product.run(), product.name + ", both triangles", level);
}

const registration rows([] {
  for (const shape size : {cube(8192), shape{4096, 4096, 1024}}) {
    all_rows().push_back(
        {"syrk bf16 " + to_string(size), "no tile", [size](effort level) { return measure_syrk(size, level); }});
  }
});

}  // namespace
}  // namespace bench
