// Kernels that are launched wrongly by hand. Each must stop at a trap that names the mistake; the argument picks one.
#include <cstdio>
#include <string>

#include <mathdx/mathdx.hpp>

namespace {

using namespace mathdx;

constexpr descriptor tile{
    .size = {16, 16, 8}, .precision = f32, .arrangement = {row_major, col_major, row_major}, .block_size = 64};

[[mathdx::matmul(mm, tile)]] __global__ void kernel(float* c, int ld, int offset) {
  const auto [sa, sb] = mm.shared();
  clear(sa);
  clear(sb);
  __syncthreads();
  mm.execute(make_tensor(sa.data() + offset, sa.layout()), sb).store(make_tensor(c, mm.get_layout_gmem_c(ld)));
}

}  // namespace

int main(int count, char** arguments) {
  using MM = matmul_of<kernel>;
  const std::string mistake = count > 1 ? arguments[1] : "";
  float* c = nullptr;
  if (cudaMalloc(&c, MM::c_size * sizeof(float)) != cudaSuccess) return 1;
  const int threads = mistake == "threads" ? 32 : MM::block_size;
  const std::size_t bytes = MM::shared_bytes - (mistake == "memory" ? 16 : 0);
  kernel<<<1, threads, bytes>>>(c, mistake == "leading-dimension" ? 15 : 16, mistake == "alignment" ? 4 : 0);
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
