// Built as a program and as a shared library, with either runtime.
#include <sys/resource.h>

#include <cstdio>

__device__ int calls = 0;
__global__ void store(int* to, int index) { to[index] = ++calls; }

// Stores past the end unless `index` is 0. Like many tests, it passes if there is no GPU.
extern "C" int work(int index) {
  int* word = nullptr;
  int seen = 0;
  if (cudaMalloc(&word, sizeof *word) != cudaSuccess) return 0;
  store<<<1, 1>>>(word, index);
  cudaMemcpy(&seen, word, sizeof seen, cudaMemcpyDeviceToHost);
  cudaFree(word);
  return seen;
}

extern "C" const void* kernel() { return reinterpret_cast<const void*>(store); }

int main(int count, char** arguments) {
  if (count > 1 && arguments[1][0] == 'i') return 0;  // idle
  if (count > 1 && arguments[1][0] == 'f') {          // with no file descriptor to spare
    const rlimit three{3, 3};
    work(0);
    setrlimit(RLIMIT_NOFILE, &three);
  }
  std::printf("stored %d\n", work(count > 1 ? 1 : 0));
}
