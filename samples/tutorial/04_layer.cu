// PyTorch's relu(linear(x, w, bias)) + skip, in one kernel.
#include <cuda_bf16.h>

#include <cmath>
#include <cstdio>
#include <mathdx/mathdx.hpp>

using namespace mathdx;

[[mathdx::matmul(mm, {.precision = {bf16, bf16, f32},  // no size: each launch chooses the tile
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true})]]
__global__ void layer(device_pipeline<__nv_bfloat16> p, const float* bias, matrix_view<const __nv_bfloat16> skip) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int /*row*/, int col) { return x + bias[col]; });
    acc.transform([](float x) { return x <= 0 ? 0 : x; });  // fmaxf would turn a NaN into 0
    acc.transform([](float x, __nv_bfloat16 s) { return x + float(s); }, tile.of(skip));
    acc.store(tile.c());
  });
}

constexpr int m = 150, n = 264, k = 72;  // tokens, output features, input features

struct arrays {
  __nv_bfloat16 x[m * k], w[n * k], skip[m * n], y[m * n];
  float bias[n];
};

int fail(const char* why) {
  std::fprintf(stderr, "error: %s\n", why);
  return 1;
}

int main() {
  arrays* d = nullptr;
  if (const cudaError_t e = cudaMallocManaged(&d, sizeof *d)) return fail(cudaGetErrorString(e));
  for (int i = 0; i < m * k; ++i) d->x[i] = i % 37 - 18;
  for (int i = 0; i < n * k; ++i) d->w[i] = i % 41 - 20;
  for (int i = 0; i < m * n; ++i) d->skip[i] = i % 11;
  for (int i = 0; i < n; ++i) d->bias[i] = float(i) / 4;

  auto p = make_pipeline(matrix(d->x, m, k, row_major), matrix(d->w, k, n, col_major), matrix(d->y, m, n, row_major));
  const status s = launch<layer>({}, p, d->bias, matrix(d->skip, m, n, row_major));
  if (!s.ok()) return fail(s.message().c_str());
  if (const cudaError_t e = cudaDeviceSynchronize()) return fail(cudaGetErrorString(e));

  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    float sum = d->bias[i % n];
    for (int j = 0; j < k; ++j) sum += float(d->x[i / n * k + j]) * float(d->w[i % n * k + j]);
    wrong += d->y[i] != __nv_bfloat16(std::fmax(sum, 0.0F) + float(d->skip[i]));
  }
  std::printf("%d of %d elements are wrong\n", wrong, m * n);
  return wrong != 0;
}
