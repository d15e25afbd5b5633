// Puts questions to CUDA and prints its answers, so that a GPU's and the simulator's can be compared line by line.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>
#include <dlfcn.h>

#include <cstdio>

// Prints an expression and its value, which is mostly an error code.
#define ASK(...) std::printf("%s: %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

// The driver's function, under the versioned name that cuda.h gives it. The toolkit need not have a driver to link.
#define QUOTED(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), QUOTED(name)))

// The answers are those of CUDA 13's forms.
#if CUDA_VERSION < 13000
#undef cuCtxCreate
#undef cudaMemPrefetchAsync
#define cuCtxCreate cuCtxCreate_v4                    // NOLINT(readability-identifier-naming)
#define cudaMemPrefetchAsync cudaMemPrefetchAsync_v2  // NOLINT(readability-identifier-naming)
#endif

// The kernel `add(int* sum, int term)` adds the term and the variable `bias`, which starts at 100.
inline constexpr const char* adder_ptx = R"(.version 8.0
.target sm_80
.address_size 64
.visible .global .align 4 .u32 bias = 100;
.visible .entry add(.param .u64 sum, .param .u32 term) {
  .reg .b32 r<3>;
  .reg .b64 p;
  ld.param.u64 p, [sum];
  ld.param.u32 r0, [term];
  ld.global.u32 r1, [bias];
  add.u32 r2, r0, r1;
  red.add.u32 [p], r2;
  ret;
})";

inline void topic(const char* title) { std::printf("\n# %s\n", title); }

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking) {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, flags);
  return stream;
}

inline cudaEvent_t new_event() {
  cudaEvent_t event = nullptr;
  cudaEventCreate(&event);
  return event;
}

inline cudaMemPoolProps pool_properties() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, 0};
  return properties;
}

inline int* new_counter() {
  int* counter = nullptr;
  cudaMalloc(&counter, 256);
  cudaMemset(counter, 0, 256);
  cudaDeviceSynchronize();
  return counter;
}

inline int value_of(const int* counter) {
  int value = -1;
  cudaDeviceSynchronize();
  cudaMemcpy(&value, counter, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

// Adds 1.
cudaError_t launch_bump(int* counter, cudaStream_t stream);

void ask_beside_captures();
void ask_about_captures();
void ask_about_graphs();
void ask_about_pools();
void ask_about_launches();
void ask_about_per_thread_streams();
void ask_the_driver();
void ask_about_libraries();
void ask_about_tensor_maps();
