// Each mistake must stop at a trap that names it; the argument picks one.
#include <cstdio>
#include <string>

#include <mathdx/mathdx.hpp>

namespace {

using namespace mathdx;

constexpr descriptor tile{
    .size = {16, 16, 8}, .precision = f32, .arrangement = {row_major, col_major, row_major}, .block_size = 64};

[[mathdx::matmul(mm, tile, {.with_pipeline = true})]]
__global__ void counts(device_pipeline<float, float, void> p, matrix_view<std::uint64_t> flags, int rows_per_flag) {
  mm.for_each_tile(p, [&](auto& /*acc*/, auto own) { own.add_to_flags(flags, rows_per_flag); });
}

// The limb's jump after each run of `terms` stands for millions more.
[[mathdx::matmul(mm, tile)]] __global__ void adds(ordered_view<float> to, int jumps, int terms) {
  auto acc = mm.get_accumulator();
  acc.transform([](float) { return 1.0F; });
  const detail::sum_planes planes(to.stored.view);
  for (int jump = 0; jump < jumps; ++jump) {
    for (int term = 0; term < terms; ++term) acc.store(get_tile(to, mm.c_dim, 0, 0), combine::ordered_add);
    __syncthreads();
    if (threadIdx.x == 0)
      to.sums[planes.header_words + detail::exact_term(0x3f800000).limb * planes.plane_words()] += 1ULL << 62;
    __syncthreads();
  }
}

}  // namespace

int main(int count, char** arguments) {
  const std::string mistake = count > 1 ? arguments[1] : "";
  float* memory = nullptr;
  if (cudaMalloc(&memory, 1024) != cudaSuccess || cudaMemset(memory, 0, 1024) != cudaSuccess) return 1;
  const auto sums = ordered(matrix(memory, 4, 4, row_major));
  status launched;
  if (mistake == "sums-by-hand") {
    adds<<<1, 64, matmul_of<adds>::shared_bytes>>>(sums, 1, 1);
  } else if (mistake == "terms") {
    launched = launch<adds>({}, sums, 1, 1);
  } else if (mistake == "terms-that-wrap") {
    launched = launch<adds>({}, sums, 4, 2048);
  } else {
    const auto p = make_pipeline(matrix(memory, 5, 4, row_major), matrix(memory + 32, 4, 4, col_major));
    const auto flags = matrix(reinterpret_cast<std::uint64_t*>(memory + 64), 2, 1, row_major);
    launched = launch<counts>({}, p, flags, mistake == "few-flags" ? 2 : 0);
  }
  std::puts(launched.message().c_str());
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
