// Options, statistics and refusals. The argument chooses what the program does.
// DEFINE: %{usage} = %{programs}/usage
#include <string_view>

#include "managed.hpp"

// RUN: mathdx-sim %{usage} device | FileCheck %s --check-prefix=NEWEST
// NEWEST: sm_90, 8 multiprocessors, code for 900, MATHDX_SIM=1
// RUN: mathdx-sim --arch sm_89 --sms=7 %{usage} device | FileCheck %s --check-prefix=CHOSEN
// CHOSEN: sm_89, 7 multiprocessors, code for 800
// RUN: %{ends_with} 1 mathdx-sim --arch sm_75 %{usage} device | FileCheck %s --check-prefix=OLD
// OLD: cudaErrorNoKernelImageForDevice
// RUN: %{ends_with} 1 env CUDA_VISIBLE_DEVICES= mathdx-sim %{usage} device | FileCheck %s --check-prefix=HIDDEN
// HIDDEN: cudaErrorNoDevice
__global__ void report_architecture([[maybe_unused]] int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}

// RUN: mathdx-sim %{usage} order | FileCheck %s --check-prefix=IN-ORDER
// IN-ORDER: 0 1 2 3 4 5 6 7
// RUN: mathdx-sim --seed 1 %{usage} order > %t.first && mathdx-sim --seed 1 %{usage} order | diff - %t.first
// RUN: mathdx-sim --seed 2 %{usage} order | not diff - %t.first
__global__ void report_order(int* next) {
  if (threadIdx.x % 32 == 0) next[1 + atomicAdd(next, 1)] = threadIdx.x / 32;
}

// RUN: mathdx-sim --stats %{usage} strides 2>&1 | FileCheck %s --check-prefix=STATS
// STATS: statistics of strides
__global__ void strides(int* data) {
  __shared__ int tile[32 * 8];
  // STATS: usage.cu:[[@LINE+1]]: st.shared{{.*}}: 1 shared requests, 8.0-way bank conflicts
  tile[threadIdx.x * 8] = 1;
  __syncthreads();
  // STATS: usage.cu:[[@LINE+1]]: ld.shared{{.*}}: 1 shared requests, no bank conflicts
  const int value = tile[0];
  // STATS: usage.cu:[[@LINE+1]]: st.global{{.*}}: 1 global requests, 100% of the bytes moved are used
  data[threadIdx.x] = value;
  // STATS: usage.cu:[[@LINE+1]]: st.global{{.*}}: 1 global requests, 25% of the bytes moved are used
  data[32 + (threadIdx.x * 4)] = value;
}

// RUN: %{ends_with} 70 mathdx-sim --timeout 1 %{usage} forever | FileCheck %s --check-prefix=TIMEOUT
// TIMEOUT: still running after 1 seconds (--timeout) [timeout]
__global__ void forever(int* data) {
  while (true) atomicAdd(data, 1);
}

// RUN: %{ends_with} 69 mathdx-sim %{usage} instruction | FileCheck %s --check-prefix=INSTRUCTION
// INSTRUCTION: the instruction 'vadd.u32.u32.u32' is not simulated; run this kernel on a GPU
// INSTRUCTION: usage.cu:[[@LINE+1]]
__global__ void video(int* data) { asm("vadd.u32.u32.u32 %0, %0, %0;" : "+r"(*data)); }

// RUN: %{ends_with} 69 mathdx-sim %{usage} call | FileCheck %s --check-prefix=CALL
// CALL: cudaIpcGetMemHandle is not simulated; run this program on a GPU

// RUN: %{ends_with} 70 mathdx-sim %{usage} unloaded | FileCheck %s --check-prefix=UNLOADED
// UNLOADED: a graph launches gone, whose code was unloaded
void replay_an_unloaded_kernel() {
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaLibraryLoadData(&library, ".version 8.0\n.target sm_80\n.entry gone() { ret; }", nullptr, nullptr, 0, nullptr,
                      nullptr, 0);
  cudaLibraryGetKernel(&kernel, library, "gone");
  cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal);
  cudaLaunchKernel(static_cast<const void*>(kernel), 1, 1, nullptr, 0, cudaStreamPerThread);
  cudaStreamEndCapture(cudaStreamPerThread, &graph);
  cudaGraphInstantiate(&ready, graph);
  cudaLibraryUnload(library);
  cudaGraphLaunch(ready, nullptr);
}

// RUN: mathdx-sim %{usage} full | FileCheck %s --check-prefix=FULL
// FULL: code for 900
void load_a_kernel_on_a_full_device(int* data) {
  void* taken = nullptr;
  for (std::size_t bytes = std::size_t{1} << 33; bytes > 0;) {
    if (cudaMallocManaged(&taken, bytes) != cudaSuccess) bytes /= 2;
  }
  cudaGetLastError();
  report_architecture<<<1, 1>>>(data);
  finish();
  std::printf("code for %d\n", *data);
}

// RUN: %{ends_with} 70 mathdx-sim %{usage} freed | FileCheck %s --check-prefix=FREED
// FREED: memory that was freed

// RUN: mathdx-sim --no-check races %{programs}/thread-faults read_after_write
// RUN: mathdx-sim --no-check uninitialized --no-check races %{programs}/thread-faults uninitialized

// RUN: %{ends_with} 69 mathdx-sim --arch sm_52 %{usage} | FileCheck %s --check-prefix=ARCH
// ARCH: unknown architecture 'sm_52'; --arch takes one of sm_75
// RUN: %{ends_with} 69 mathdx-sim --sms 0 %{usage} | FileCheck %s --check-prefix=SMS
// SMS: --sms takes a whole number from 1 to 1024, not '0'
// RUN: %{ends_with} 69 mathdx-sim --colour red %{usage} | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown option '--colour'
// RUN: %{ends_with} 69 mathdx-sim --stats=no %{usage} && %{ends_with} 69 mathdx-sim --sms
// RUN: %{ends_with} 69 mathdx-sim --stats -- | FileCheck %s --check-prefix=USAGE
// RUN: mathdx-sim --help | FileCheck %s --check-prefix=USAGE
// USAGE: usage: mathdx-sim

// The program's own words arrive as they are, and the last of a repeated option counts.
// RUN: mathdx-sim --sms=2 printf '(%%s)' --help -- --sms '' '[a,b]' | FileCheck %s --check-prefix=WORDS
// RUN: mathdx-sim --stats -- printf '(%%s)' --help -- --sms '' '[a,b]' | FileCheck %s --check-prefix=WORDS
// WORDS: (--help)(--)(--sms)()([a,b]){{$}}
// RUN: mathdx-sim --sms 2 --sms=3 %{usage} device | FileCheck %s --check-prefix=LAST
// LAST: 3 multiprocessors

// RUN: %{ends_with} 69 mathdx-sim %t.absent | FileCheck %s --check-prefix=ABSENT
// ABSENT: cannot run {{.*}}.absent: No such file

int main(int count, char** arguments) {
  const std::string_view task = count > 1 ? arguments[1] : "";
  int* data = managed<int>(256);
  if (task == "device") report_architecture<<<1, 1>>>(data);
  if (task == "order") report_order<<<1, 256>>>(data);
  if (task == "strides") strides<<<1, 32>>>(data);
  if (task == "forever") forever<<<1, 1>>>(data);
  if (task == "instruction") video<<<1, 1>>>(data);
  if (cudaIpcMemHandle_t handle; task == "call") cudaIpcGetMemHandle(&handle, data);
  if (task == "unloaded") replay_an_unloaded_kernel();
  if (task == "full") load_a_kernel_on_a_full_device(data);
  if (task == "freed") {
    cudaMalloc(&data, 64);
    cudaFree(data);
    report_architecture<<<1, 1>>>(data);
  }
  finish();
  if (cudaDeviceProp device; task == "device" && cudaGetDeviceProperties(&device, 0) == cudaSuccess) {
    std::printf("sm_%d%d, %d multiprocessors, code for %d, MATHDX_SIM=%s\n", device.major, device.minor,
                device.multiProcessorCount, *data, std::getenv("MATHDX_SIM"));
  }
  for (int index = 1; task == "order" && index <= 8; ++index) std::printf("%d ", data[index]);
}
