// Unloading the library frees what it held, and a process that ends with it loaded can use it to the last.
// usage: gemm-unload-test LIBRARY
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <mathdx/gemm.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <vector>

#define CALL(function, ...) reinterpret_cast<decltype(&(function))>(dlsym(library, #function))(__VA_ARGS__)

namespace {

const char* library_path = nullptr;
void* library = nullptr;

// The blocks that the library's own code has taken from operator new, and not given back.
std::mutex blocks_mutex;
void* blocks[4096];
int block_count = 0;
const void* library_base = nullptr;

const void* base_of(const void* code) {
  Dl_info found{};
  return dladdr(code, &found) != 0 ? found.dli_fbase : nullptr;
}

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

void load() {
  library = dlopen(library_path, RTLD_NOW);
  require(library != nullptr, "the library loads");
  library_base = base_of(dlsym(library, "mathdx_gemm"));
}

// With an odd n, so that the inputs are repacked into the library's pool. It leaves its objects alive.
void multiply() {
  constexpr int n = 3;
  std::vector<float> values(2 * n * n, 2);
  const std::size_t bytes = values.size() * sizeof(float);
  float* a = nullptr;
  cudaMalloc(reinterpret_cast<void**>(&a), bytes);
  cudaMemcpy(a, values.data(), bytes, cudaMemcpyDefault);
  mathdx_gemm_layout square = nullptr;
  mathdx_gemm_plan plan = nullptr;
  mathdx_gemm_arguments arguments{};
  arguments.size = sizeof(arguments);
  arguments.a = arguments.b = a;
  arguments.d = a + n * n;
  CALL(mathdx_gemm_create_layout, MATHDX_GEMM_F32, n, n, MATHDX_GEMM_ROW_MAJOR, n, &square);
  CALL(mathdx_gemm_create_plan, nullptr, square, square, nullptr, square, nullptr, &plan);
  require(CALL(mathdx_gemm_autotune, plan, &arguments, nullptr, nullptr) == MATHDX_GEMM_OK, "autotuning works");
  CALL(mathdx_gemm, MATHDX_GEMM_ROW_MAJOR, MATHDX_GEMM_NONE, MATHDX_GEMM_NONE, n, n, n, nullptr, a, MATHDX_GEMM_F32, n,
       a, MATHDX_GEMM_F32, n, nullptr, arguments.d, MATHDX_GEMM_F32, n, nullptr);
  cudaMemcpy(values.data(), a, bytes, cudaMemcpyDefault);
  cudaFree(a);
  require(std::ranges::count(values, 4 * n) == n * n, "the product is right");
}

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  void* const block = std::malloc(std::max<std::size_t>(bytes, 1));
  require(block != nullptr, "there is memory");
  if (library_base != nullptr && base_of(__builtin_return_address(0)) == library_base) {
    const std::scoped_lock lock(blocks_mutex);
    require(block_count < std::ssize(blocks), "the library holds few blocks");
    blocks[block_count++] = block;
  }
  return block;
}

void operator delete(void* block) noexcept {
  const std::scoped_lock lock(blocks_mutex);
  block_count = static_cast<int>(std::remove(blocks, blocks + block_count, block) - blocks);
  std::free(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

int main(int count, char** words) {
  require(count == 2, "the one argument is the library's path");
  library_path = words[1];
  require(cudaFree(nullptr) == cudaSuccess, "there is a device");
  for (int round = 0; round < 2; ++round) {
    load();
    multiply();
    require(block_count > 0, "the library's blocks are seen");
    library_base = nullptr;
    require(dlclose(library) == 0 && dlopen(library_path, RTLD_NOW | RTLD_NOLOAD) == nullptr, "the library unloads");
    std::printf("%d blocks are left\n", block_count);
    std::fflush(stdout);
    require(block_count == 0, "the library frees its blocks");
  }
  load();
  // Handlers run in reverse, so this one follows all that the library adds once it is used.
  std::atexit(multiply);
  multiply();
}
