// C = alpha A B for matrices of any size, on the whole GPU.
#include <cuda_fp16.h>

#include <cstdio>
#include <mathdx/mathdx.hpp>

using namespace mathdx;

[[mathdx::matmul(mm, {.precision = {f16, f16, f32},  // no size: each launch chooses the tile
                      .arrangement = {row_major, row_major, row_major},
                      .with_pipeline = true})]]
__global__ void gemm(device_pipeline<__half, __half, float> p, float alpha) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x) { return alpha * x; });
    acc.store(tile.c());
  });
}

constexpr int m = 150, n = 264, k = 72;  // any sizes will do

struct arrays {
  __half a[m * k], b[k * n];
  float c[m * n];
};

int fail(const char* why) {
  std::fprintf(stderr, "error: %s\n", why);
  return 1;
}

int main() {
  arrays* d = nullptr;
  if (const cudaError_t e = cudaMallocManaged(&d, sizeof *d)) return fail(cudaGetErrorString(e));
  for (int i = 0; i < m * k; ++i) d->a[i] = i % 7 - 3;
  for (int i = 0; i < k * n; ++i) d->b[i] = i % 5 - 2;

  auto p = make_pipeline(matrix(d->a, m, k, row_major), matrix(d->b, k, n, row_major), matrix(d->c, m, n, row_major));
  if (const status s = launch<gemm>({}, p, 0.5F); !s.ok()) return fail(s.message().c_str());
  if (const cudaError_t e = cudaDeviceSynchronize()) return fail(cudaGetErrorString(e));

  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += float(d->a[i / n * k + j]) * float(d->b[j * n + i % n]);
    wrong += d->c[i] != sum / 2;
  }
  std::printf("%d of %d elements are wrong\n", wrong, m * n);
  return wrong != 0;
}
