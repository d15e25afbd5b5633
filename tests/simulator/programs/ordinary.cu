// The CUDA that users write around a product. Every result is checked against the host's.
// RUN: mathdx-sim %{programs}/ordinary | FileCheck %s
// RUN: mathdx-sim --arch sm_120 --seed 7 %{programs}/ordinary | FileCheck %s
// RUN: mathdx-sim %{programs}/ordinary-unoptimised | FileCheck %s
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>

#include <cassert>
#include <cmath>
#include <cstdio>

#include "managed.hpp"

namespace cg = cooperative_groups;

// Unoptimised, the warp's lanes diverge and meet again inside each intrinsic.
__global__ void exchange(int* out) {
  const int lane = threadIdx.x % 32;
  int sum = lane;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0U, sum, step);
  int odd = -1;
  if (lane % 2 == 1) odd = __shfl_sync(0xaaaaaaaa, lane, 31 - lane + 1);
  int* row = out + (5 * threadIdx.x);
  row[0] = sum;
  row[1] = odd;
  row[2] = __popc(__ballot_sync(~0U, lane % 3 == 0)) + __any_sync(~0U, lane == 5) + __all_sync(~0U, lane < 31);
  row[3] = __syncthreads_count(threadIdx.x % 4 == 0);
  row[4] = __shfl_up_sync(~0U, lane, 2, 8);
}

void check_shuffles_and_votes() {
  int* out = managed<int>(5 * 64);
  exchange<<<1, 64>>>(out);
  finish();
  for (int thread = 0; thread < 64; ++thread, out += 5) {
    const int lane = thread % 32;
    assert(out[0] == 496 && out[1] == (lane % 2 == 1 ? 32 - lane : -1) && out[2] == 12 && out[3] == 16);
    assert(out[4] == (lane % 8 < 2 ? lane : lane - 2));
  }
}

struct totals {
  int histogram[4], lock, guarded, largest;
  float real;
  double wide;
  __half2 halves;
};

__global__ void accumulate(totals* all) {
  __shared__ int histogram[4];
  if (threadIdx.x < 4) histogram[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&histogram[threadIdx.x % 4], threadIdx.x % 4);
  atomicMax(&all->largest, (blockIdx.x * blockDim.x) + threadIdx.x);
  atomicAdd(&all->real, 0.5F);
  atomicAdd(&all->wide, 0.25);
  atomicAdd(&all->halves, __floats2half2_rn(1, 2));
  while (atomicCAS(&all->lock, 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile int*>(&all->guarded) = *static_cast<volatile int*>(&all->guarded) + 1;
  __threadfence();
  atomicExch(&all->lock, 0);
  __syncthreads();
  if (threadIdx.x < 4) atomicAdd(&all->histogram[threadIdx.x], histogram[threadIdx.x]);
}

void check_atomics() {
  auto* all = managed<totals>(1);
  accumulate<<<3, 40>>>(all);
  finish();
  for (int bin = 0; bin < 4; ++bin) assert(all->histogram[bin] == 30 * bin);
  assert(all->guarded == 120 && all->largest == 119 && all->real == 60 && all->wide == 30);
  assert(__low2float(all->halves) == 120 && __high2float(all->halves) == 240);
}

__global__ void divide(unsigned __int128* values) { values[threadIdx.x] /= values[32] >> (3 * threadIdx.x); }

void check_wide_integers() {
  auto* values = managed<unsigned __int128>(33);
  const unsigned __int128 dividend = ~static_cast<unsigned __int128>(0) / 7;
  for (int index = 0; index < 32; ++index) values[index] = dividend;
  values[32] = dividend / 1000003;
  divide<<<1, 32>>>(values);
  finish();
  for (int index = 0; index < 32; ++index) assert(values[index] == dividend / (values[32] >> (3 * index)));
}

constexpr int function_count = 12;

template <class T>
__host__ __device__ void evaluate(T x, T* out) {
  using namespace std;
  const T values[function_count] = {
      exp(x),         log(x),  sin(x * 1e6F),      cos(x), tan(x), tanh(x), erf(x), pow(x, x),
      atan2(x, T{2}), cbrt(x), fmod(9 * x, x + 1), sqrt(x)};
  for (int index = 0; index < function_count; ++index) out[index] = values[index];
}

template <class T>
__global__ void maths(T* out) {
  evaluate(T(threadIdx.x + 1) / 8, out + (function_count * threadIdx.x));
}

template <class T>
void check_maths(T tolerance) {
  T* out = managed<T>(function_count * 32);
  maths<<<1, 32>>>(out);
  finish();
  for (int thread = 0; thread < 32; ++thread) {
    T expected[function_count];
    evaluate(T(thread + 1) / 8, expected);
    for (const T each : expected) {
      const T actual = *out++;
      assert(std::abs(actual - each) <= tolerance * std::abs(each));
    }
  }
}

__global__ void narrow_floats(float* out) {
  const float x = threadIdx.x;
  const __half2 h = __hfma2(__floats2half2_rn(x, -x), __float2half2_rn(2), __float2half2_rn(1));
  const __nv_bfloat162 b = __hmax2(__floats2bfloat162_rn(x, -x) * __float2bfloat162_rn(3), __float2bfloat162_rn(0));
  out[3 * threadIdx.x] = __low2float(h) * __high2float(h);
  out[(3 * threadIdx.x) + 1] = __low2float(b) + __high2float(b);
  out[(3 * threadIdx.x) + 2] = __half2float(hsqrt(__float2half(x * x)) / __float2half(4));
}

void check_narrow_floats() {
  auto* out = managed<float>(3 * 32);
  narrow_floats<<<1, 32>>>(out);
  finish();
  for (int x = 0; x < 32; ++x, out += 3) assert(out[0] == 1 - (4 * x * x) && out[1] == 3 * x && out[2] == x / 4.F);
}

template <class Input, class Sum, int M, int N>
__global__ void multiply(const Input* a, const Input* b, Sum* c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, M, N, 16, Input, row_major> left;
  fragment<matrix_b, M, N, 16, Input, col_major> right;
  fragment<accumulator, M, N, 16, Sum> sums;
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  fill_fragment(sums, Sum(1));
  mma_sync(sums, left, right, sums);
  for (int index = 0; index < sums.num_elements; ++index) sums.x[index] += sums.x[index];
  store_matrix_sync(c, sums, M, mem_col_major);
}

template <class Input, class Sum, int M, int N>
void check_wmma() {
  auto* a = managed<Input>(M * 16);
  auto* b = managed<Input>(N * 16);
  auto* c = managed<Sum>(M * N);
  for (int index = 0; index < M * 16; ++index) a[index] = Input((index % 7) - 3);
  for (int index = 0; index < N * 16; ++index) b[index] = Input((index % 5) - 2);
  multiply<Input, Sum, M, N><<<1, 32>>>(a, b, c);
  finish();
  for (int index = 0; index < M * N; ++index) {
    float sum = 1;
    const int row = index % M, column = index / M;
    for (int k = 0; k < 16; ++k) sum += float(a[(row * 16) + k]) * float(b[(column * 16) + k]);
    assert(float(c[index]) == 2 * sum);
  }
}

__global__ void groups(int* out) {
  __shared__ int partial[8];
  const cg::thread_block block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  const int sum = cg::reduce(tile, int(block.thread_rank()), cg::plus<int>());
  if (tile.thread_rank() == 0) partial[tile.meta_group_rank()] = sum;
  block.sync();
  const int rank = (blockIdx.x * 64) + block.thread_rank();
  out[rank] = partial[7 - tile.meta_group_rank()] + cg::tiled_partition<64>(block).shfl(rank, 3);
  cg::this_grid().sync();
  out[128 + rank] = out[127 - rank];
}

void check_cooperative_groups() {
  int* out = managed<int>(256);
  void* arguments[] = {static_cast<void*>(&out)};
  cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(groups), 2, 64, arguments);
  finish();
  for (int rank = 0; rank < 128; ++rank) {
    assert(out[rank] == (64 * (7 - (rank % 64 / 8))) + 28 + (rank / 64 * 64) + 3 && out[255 - rank] == out[rank]);
  }
}

__constant__ int weights[4];
__device__ int counter = 5;
__device__ int* counter_address = &counter;

__device__ __attribute__((noinline)) int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

struct shape {
  __device__ virtual int corners() const { return 0; }
};
struct polygon : shape {
  int count;
  __device__ explicit polygon(int sides) : count(sides) {}
  __device__ int corners() const override { return count; }
};

__global__ void variables_and_calls(int* out) {
  const shape circle;
  const polygon other(threadIdx.x);
  int* heap = new int(weights[threadIdx.x % 4]);
  out[threadIdx.x] = *heap + fibonacci(threadIdx.x) + (threadIdx.x % 2 == 0 ? circle : other).corners();
  delete heap;
  atomicAdd(counter_address, 1);
  if (threadIdx.x == 3) printf("thread %d: %s %.2f %lld %c%%\n", threadIdx.x, "text", 1.5, 1LL << 40, 'x');
}

void check_variables_and_calls() {
  const int given[4] = {100, 200, 300, 400};
  const int series[8] = {0, 1, 1, 2, 3, 5, 8, 13};
  int* out = managed<int>(9);
  cudaMemcpyToSymbol(weights, given, sizeof given);
  // CHECK: thread 3: text 1.50 1099511627776 x%
  variables_and_calls<<<1, 8>>>(out);
  cudaMemcpyFromSymbol(&out[8], counter, sizeof(int));
  finish();
  for (int i = 0; i < 8; ++i) assert(out[i] == given[i % 4] + series[i] + (i % 2 * i));
  assert(out[8] == 13);
}

// Clang has no managed variables.
#ifdef __NVCC__
__managed__ int shared_with_host = 20;
__global__ void double_it() { shared_with_host *= 2; }
#endif

int main() {
#ifdef __NVCC__
  ++shared_with_host;
  double_it<<<1, 1>>>();
  finish();
  assert(shared_with_host == 42);
#endif
  check_shuffles_and_votes();
  check_atomics();
  check_wide_integers();
  check_maths<float>(1e-6);
  check_maths<double>(1e-14);
  check_narrow_floats();
  check_wmma<__half, float, 16, 16>();
  check_wmma<__half, __half, 32, 8>();
  check_wmma<__nv_bfloat16, float, 8, 32>();
  check_wmma<signed char, int, 16, 16>();
  check_cooperative_groups();
  check_variables_and_calls();
  // CHECK-NEXT: all correct
  std::puts("all correct");
}
