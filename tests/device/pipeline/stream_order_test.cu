// A pipelined kernel sees what the kernel before it wrote, however it loads. Only a GPU lets the two overlap.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr descriptor one_tile = pipelined<descriptor{.size = {64, 64, 64}, .split_k = 1}>;
using pipeline = device_pipeline<__half, __half, float>;

__constant__ float constant_factor;

[[mathdx::matmul(mm, one_tile)]]
__global__ void write_late(pipeline p, float* factor, float value) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.c());
    if (threadIdx.x == 0) *factor = value;
  });
}

enum class load : std::uint8_t { restricted, ldg, assembly, constant };

template <load Form>
[[mathdx::matmul(mm, one_tile)]]
__global__ void read_early(pipeline p, const float* __restrict__ restricted, const float* plain) {
  float factor = 0;
  if constexpr (Form == load::restricted) factor = *restricted;
  if constexpr (Form == load::ldg) factor = __ldg(plain);
  if constexpr (Form == load::assembly) asm("ld.global.nc.f32 %0, [%1];" : "=f"(factor) : "l"(plain));
  if constexpr (Form == load::constant) factor = constant_factor;
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.axpby(factor, 0.F, tile.c()); });
}

template <load Form>
void check_order(float* factor) {
  constexpr int side = 64;
  const int rounds = support::on_simulator() ? 2 : 100;
  const int long_k = support::on_simulator() ? 128 : 16384;
  device_matrix ones({f16, side, long_k});
  ones.fill(host_matrix(side, long_k).map([](support::number, support::position) { return 1; }));
  const device_matrix scratch({f32, side, side});
  const device_matrix results({.type = f32, .rows = side, .cols = side, .batches = rounds});
  const auto product = [&](int k, matrix_view<float> c) {
    return make_pipeline(matrix(ones.data<__half>(), side, k, row_major),
                         matrix(ones.data<__half>(), k, side, col_major), c);
  };
  for (int round = 0; round < rounds; ++round) {
    expect(
        launch<write_late>({}, product(long_k, view_of<float>(scratch)), factor, static_cast<float>(round + 1)).ok() &&
            launch<read_early<Form>>({}, product(side, view_of<float>(results).batch(round)), factor, factor).ok(),
        "a launch failed");
  }
  results.expect_matches(host_matrix(side, side, rounds).map([](support::number, support::position at) {
    return static_cast<support::real>(side * (at.batch + 1));
  }));
}

DEVICE_TEST(stream_order, loads_that_bypass_coherence) {
  const device_matrix factor({f32, 1, 1});
  check_order<load::restricted>(factor.data<float>());
  check_order<load::ldg>(factor.data<float>());
  check_order<load::assembly>(factor.data<float>());
}

DEVICE_TEST(stream_order, a_constant_that_a_kernel_wrote) {
  if (support::on_simulator()) return support::skip("its kernels cannot write constant memory");
  void* factor = nullptr;
  if (!expect(cudaGetSymbolAddress(&factor, constant_factor) == cudaSuccess, "no address")) return;
  check_order<load::constant>(static_cast<float*>(factor));
}

}  // namespace
}  // namespace pipelines
