/* A product from C, by libmathdx-gemm. Nothing here is compiled for the GPU. */
#include <cuda_runtime_api.h>
#include <mathdx/gemm.h>
#include <stdio.h>

enum { m = 50, n = 30, k = 70 };

int main(void) {
  float* a = NULL;
  const cudaError_t error = cudaMallocManaged((void**)&a, (m * k + k * n + m * n) * sizeof(float), cudaMemAttachGlobal);
  if (error != cudaSuccess) {
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    return 1;
  }
  float* const b = a + m * k;
  float* const c = b + k * n;
  for (int i = 0; i < m * k + k * n + m * n; ++i) a[i] = (float)(i % 11 - 5);

  const float alpha = 2;
  const float beta = 0;
  if (mathdx_gemm(MATHDX_GEMM_ROW_MAJOR, MATHDX_GEMM_NONE, MATHDX_GEMM_NONE, m, n, k, &alpha, a, MATHDX_GEMM_F32, k, b,
                  MATHDX_GEMM_F32, n, &beta, c, MATHDX_GEMM_F32, n, NULL) != MATHDX_GEMM_OK) {
    fprintf(stderr, "%s\n", mathdx_gemm_message());
    return 1;
  }
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = 0;
  for (int i = 0; i < m * n; ++i) {
    float sum = 0;
    for (int j = 0; j < k; ++j) sum += a[i / n * k + j] * b[j * n + i % n];
    wrong += c[i] != alpha * sum;
  }
  printf("%d of %d elements are wrong\n", wrong, m * n);
  return wrong != 0;
}
