// Global memory that nothing wrote, and shuffles from absent lanes. Each kernel is correct unless `faulty` is set.
// RUN: mathdx-sim %{programs}/undefined-values
// RUN: mathdx-sim %{programs}/undefined-values-unoptimised
// RUN: mathdx-sim --no-check uninitialized %{programs}/undefined-values past_the_fill
// DEFINE: %{fault} = %{ends_with} 70 mathdx-sim %{programs}/undefined-values
// DEFINE: %{unoptimised} = %{fault}-unoptimised
// READ: read of global memory at {{.*}}, which nothing has written [uninitialized]
// USE: use of a value from global memory that nothing has written [uninitialized]
// USE: loaded at {{.*}}: ld
#include "faults.hpp"
#include "staged.hpp"

// In each of the allocations below, only this many ints at the start are written.
constexpr int filled = 63;
constexpr int output = 512;
constexpr std::size_t bytes = data_size * sizeof(int);

int* fresh(std::size_t size = bytes) {
  int* start = nullptr;
  cudaMalloc(&start, size);
  return start;
}
int* fill(int* start) {
  cudaMemset(start, 0, filled * sizeof(int));
  return start;
}
int* set() { return fill(fresh()); }
int* huge() { return fill(fresh(std::size_t{12} << 30) + (std::size_t{2} << 30)); }
int* uploaded() {
  const int zeros[filled] = {};
  int* start = fresh();
  cudaMemcpy(start, zeros, sizeof zeros, cudaMemcpyHostToDevice);
  return start;
}
// Copied over memory that was written, from an address that is aligned differently.
int* copied() {
  int* start = fresh();
  cudaMemset(start, 0, bytes);
  cudaMemcpy(start, fill(fresh(2 * bytes) + 1), bytes, cudaMemcpyDeviceToDevice);
  return start;
}
int* from_pool() {
  int* start = nullptr;
  cudaMallocAsync(&start, bytes, nullptr);
  cudaMemsetAsync(start, 0, bytes);
  cudaFreeAsync(start, nullptr);
  cudaMallocAsync(&start, bytes, nullptr);
  return fill(start);
}

// RUN: %{fault} past_the_fill | FileCheck %s --check-prefixes=READ,PAST-THE-FILL
// RUN: %{fault} past_the_upload | FileCheck %s --check-prefixes=READ,PAST-THE-FILL
// RUN: %{fault} past_the_copy | FileCheck %s --check-prefixes=READ,PAST-THE-FILL
// RUN: %{fault} in_reused_memory | FileCheck %s --check-prefixes=READ,PAST-THE-FILL
// RUN: %{fault} in_huge_memory | FileCheck %s --check-prefixes=READ,PAST-THE-FILL
// PAST-THE-FILL: thread (63,0,0)
// PAST-THE-FILL: cu:[[@LINE+2]]:
__global__ void past_the_fill(bool faulty, int* data) {
  if (threadIdx.x < filled + unsigned(faulty)) data[output + threadIdx.x] = data[threadIdx.x];
}

// RUN: %{fault} uncleared_counter | FileCheck %s --check-prefix=READ
__global__ void uncleared_counter(bool faulty, int* data) { atomicAdd(data + (faulty ? filled : 0), 1); }

// RUN: %{fault} claimed_word | FileCheck %s --check-prefix=READ
__global__ void claimed_word(bool faulty, int* data) {
  const int seen = static_cast<volatile int*>(data)[filled];
  if (!faulty && seen != 7) atomicCAS(data + filled, seen, 7);
}

// RUN: %{fault} read_before_write | FileCheck %s --check-prefix=READ-BEFORE-WRITE
// READ-BEFORE-WRITE: [race]
// READ-BEFORE-WRITE: before that: read of global memory
__global__ void read_before_write(bool faulty, int* data) {
  if (blockIdx.x == (faulty ? 1 : 0)) data[filled] = 1;
  if (blockIdx.x == 0) data[output] = data[filled + data[0]];
}

__device__ int4 load_vector(const int* from) {
  int4 all;
  asm volatile("ld.v4.b32 {%0, %1, %2, %3}, [%4];" : "=r"(all.x), "=r"(all.y), "=r"(all.z), "=r"(all.w) : "l"(from));
  return all;
}

// RUN: %{fault} padding_of_a_vector | FileCheck %s --check-prefix=USE
__global__ void padding_of_a_vector(bool faulty, int* data) {
  const int4 all = load_vector(data + filled - 3);
  reinterpret_cast<int4*>(data + output)[1] = all;
  data[output] = all.x + all.y + all.z + (faulty ? all.w : 0);
}

// RUN: %{fault} padding_of_a_bulk_load | FileCheck %s --check-prefix=USE
__global__ void padding_of_a_bulk_load(bool faulty, int* data) {
  __shared__ staged box;
  if (threadIdx.x == 0) box.start_load(data, 256);
  __syncthreads();
  box.wait(0);
  const int own = box.tile[threadIdx.x];
  if (threadIdx.x < filled + unsigned(faulty)) data[output + threadIdx.x] = own;
}

// RUN: %{fault} unused_stage | FileCheck %s --check-prefix=UNUSED-STAGE
// UNUSED-STAGE: a copy of global memory that nothing has written [uninitialized]
// UNUSED-STAGE: ldmatrix
// UNUSED-STAGE: copied at {{.*}} cp.async
__global__ void unused_stage(bool faulty, int* data) {
  __shared__ int4 rows[32];
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::"r"(shared(rows + threadIdx.x)),
               "l"(data + (4 * threadIdx.x))
               : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(data[output + threadIdx.x])
               : "r"(shared(rows + (faulty ? 16 : 0) + (threadIdx.x % 8))));
}

// RUN: %{fault} skipped_rows | FileCheck %s --check-prefix=SKIPPED-ROWS
// SKIPPED-ROWS: read of shared memory at {{.*}}, which nothing has written [uninitialized]
__global__ void skipped_rows(bool faulty, int* data) {
  __shared__ int4 rows[40];
  asm volatile(
      "{ .reg .pred p; setp.lt.u32 p, %2, 5; @p cp.async.cg.shared.global [%0], [%1], 16; } cp.async.wait_all;" ::"r"(
          shared(rows + threadIdx.x)),
      "l"(data + (4 * threadIdx.x)), "r"(threadIdx.x)
      : "memory");
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
               : "=r"(data[output + threadIdx.x])
               : "r"(shared(rows + (faulty ? 32 : 0) + (threadIdx.x % 8))));
  expect(data[output + threadIdx.x] == (threadIdx.x < 20 ? 0 : -1));
}

// ABSENT: shuffled from a lane that does not exist, has exited or is not in the mask [absent-lane]
// ABSENT: shuffled at {{.*}}shfl.sync

// The upper lanes add up values from beyond the block, but only lane 0's sum counts.
// RUN: %{fault} short_warp | FileCheck %s --check-prefix=ABSENT
// RUN: %{unoptimised} short_warp | FileCheck %s --check-prefix=ABSENT
__global__ void short_warp(bool faulty, int* data) {
  int sum = 1;
  for (int step = faulty ? 8 : 4; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x == 0) data[0] = sum;
  expect(threadIdx.x != 0 || sum == 8);
}

// RUN: %{fault} exited_lanes | FileCheck %s --check-prefix=ABSENT
__global__ void exited_lanes(bool faulty, int* data) {
  constexpr int lanes = 21;
  if (threadIdx.x >= lanes) return;
  double sum = 1;
  for (int step = 16; step > 0; step /= 2) {
    const double other = __shfl_down_sync(~0U, sum, step);
    if (threadIdx.x + step < lanes + unsigned(faulty)) sum += other;
  }
  data[threadIdx.x] = sum;
  expect(sum == lanes - threadIdx.x);
}

// RUN: %{fault} outside_the_mask | FileCheck %s --check-prefix=ABSENT
__global__ void outside_the_mask(bool faulty, int* data) {
  const unsigned half = threadIdx.x < 16 ? 0xffff : 0xffff0000;
  if (__shfl_xor_sync(half, threadIdx.x, faulty ? 16 : 8) == 3) data[0] = 1;
}

int main(int /*count*/, char** arguments) {
  return run_cases(arguments[1], {FAULT(past_the_fill, 64, 1, 0, set),
                                  {"past_the_upload", past_the_fill, 64, 1, 0, uploaded},
                                  {"past_the_copy", past_the_fill, 64, 1, 0, copied},
                                  {"in_reused_memory", past_the_fill, 64, 1, 0, from_pool},
                                  {"in_huge_memory", past_the_fill, 64, 1, 0, huge},
                                  FAULT(uncleared_counter, 64, 1, 0, set),
                                  FAULT(claimed_word, 64, 2, 0, set),
                                  FAULT(read_before_write, 1, 2, 0, set),
                                  FAULT(padding_of_a_vector, 1, 1, 0, set),
                                  FAULT(padding_of_a_bulk_load, 64, 1, 0, set),
                                  FAULT(unused_stage, 32, 1, 0, set),
                                  FAULT(skipped_rows, 32, 1, 0, set),
                                  FAULT(short_warp, 8),
                                  FAULT(exited_lanes, 32),
                                  FAULT(outside_the_mask, 32)});
}
