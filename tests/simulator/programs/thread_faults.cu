// One kernel for each check on ordinary code. Each kernel is correct unless `faulty` is set.
// RUN: mathdx-sim %{programs}/thread-faults
// RUN: mathdx-sim --seed 3 %{programs}/thread-faults
// DEFINE: %{fault} = %{ends_with} 70 mathdx-sim %{programs}/thread-faults
#include "faults.hpp"

#include <cassert>

// RUN: %{fault} global_overflow | FileCheck %s --check-prefix=GLOBAL-OVERFLOW
// GLOBAL-OVERFLOW: write of 4 bytes at {{.*}}: byte 4096 of an allocation of 4096 bytes [out-of-bounds]
// GLOBAL-OVERFLOW: in kernel global_overflow(bool, int*)
// GLOBAL-OVERFLOW: by block (1,0,0), thread (63,0,0)
// GLOBAL-OVERFLOW: cu:[[@LINE+2]]:
__global__ void global_overflow(bool faulty, int* data) {
  data[data_size - 128 + (blockIdx.x * 64) + threadIdx.x + int(faulty)] = 1;
}

// RUN: %{fault} null_pointer | FileCheck %s --check-prefix=NULL-POINTER
// NULL-POINTER: a null pointer
__global__ void null_pointer(bool faulty, int* data) {
  int* volatile target = faulty ? nullptr : data;
  target[threadIdx.x] = 1;
}

// RUN: %{fault} misaligned | FileCheck %s --check-prefix=MISALIGNED
// MISALIGNED: is not a multiple of 16 [misaligned]
// MISALIGNED: cu:[[@LINE+2]]:
__global__ void misaligned(bool faulty, int* data) {
  reinterpret_cast<int4*>(data + (faulty ? 2 : 4))[threadIdx.x] = {1, 2, 3, 4};
}

// RUN: %{fault} shared_overflow | FileCheck %s --check-prefix=SHARED-OVERFLOW
// SHARED-OVERFLOW: at byte 256 of the block's 256 bytes of shared memory [out-of-bounds]
__global__ void shared_overflow(bool faulty, int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x + int(faulty)] = 1;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

// RUN: %{fault} local_overflow | FileCheck %s --check-prefix=LOCAL-OVERFLOW
// LOCAL-OVERFLOW: bytes of local memory [out-of-bounds]
__global__ void local_overflow(bool faulty, int* data) {
  volatile int own[8] = {};
  data[threadIdx.x] = own[data[threadIdx.x] + (faulty ? 100 : 7)];
}

// RUN: %{fault} uninitialized | FileCheck %s --check-prefix=UNINITIALIZED
// UNINITIALIZED: which nothing has written [uninitialized]
// UNINITIALIZED: thread (0,0,0)
// UNINITIALIZED: cu:[[@LINE+5]]:
__global__ void uninitialized(bool faulty, int* data) {
  __shared__ int tile[64];
  if (!faulty || threadIdx.x < 63) tile[threadIdx.x] = threadIdx.x;
  __syncthreads();
  data[threadIdx.x] = tile[63 - threadIdx.x];
}

// RUN: %{fault} read_after_write | FileCheck %s --check-prefix=READ-AFTER-WRITE
// READ-AFTER-WRITE: read of shared memory {{.*}} with no barrier since another thread's access [race]
// READ-AFTER-WRITE: cu:[[@LINE+7]]:
// READ-AFTER-WRITE: written by block (0,0,0), thread (0,0,0)
// READ-AFTER-WRITE: cu:[[@LINE+3]]:
__global__ void read_after_write(bool faulty, int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;
  if (!faulty) __syncthreads();
  if (threadIdx.x == 32) data[1] = tile[data[0]];
}

// RUN: %{fault} write_after_read | FileCheck %s --check-prefix=WRITE-AFTER-READ
// WRITE-AFTER-READ: write of shared memory {{.*}} [race]
// WRITE-AFTER-READ: read by block
__global__ void write_after_read(bool faulty, int* data) {
  __shared__ int tile[64];
  tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 32) data[1] = tile[data[0]];
  if (!faulty) __syncthreads();
  if (threadIdx.x == 0) tile[data[0]] = 2;
}

// RUN: %{fault} lockstep | FileCheck %s --check-prefix=LOCKSTEP
// LOCKSTEP: with no __syncwarp() or barrier since another lane's access [race]
__global__ void lockstep(bool faulty, int* data) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  if (!faulty) __syncwarp();
  data[threadIdx.x] = tile[threadIdx.x ^ 1];
}

// RUN: %{fault} divergent_barrier | FileCheck %s --check-prefix=DIVERGENT-BARRIER
// DIVERGENT-BARRIER: threads of one warp wait at different barriers [divergence]
__global__ void divergent_barrier(bool faulty, int* data) {
  if (faulty && threadIdx.x % 2 == 0) {
    asm volatile("bar.sync 1;");
    data[threadIdx.x] = 1;
  } else {
    __syncthreads();
  }
}

// RUN: %{fault} short_barrier | FileCheck %s --check-prefix=SHORT-BARRIER
// SHORT-BARRIER: no thread can go on [deadlock]
// SHORT-BARRIER: warp 0-1 waits at barrier 1, where 64 of 96 threads have arrived
// SHORT-BARRIER: cu:[[@LINE+2]]:
__global__ void short_barrier(bool faulty, int* data) {
  asm volatile("bar.sync 1, %0;" ::"r"(faulty ? 96 : 64));
  data[threadIdx.x] = 1;
}

// RUN: %{fault} wrong_mask | FileCheck %s --check-prefix=WRONG-MASK
// WRONG-MASK: not in its own member mask, 0xffff [divergence]
__global__ void wrong_mask(bool faulty, int* data) {
  data[threadIdx.x] = __shfl_sync(faulty ? 0xffff : ~0U, threadIdx.x, 0);
}

// RUN: %{fault} endless_poll | FileCheck %s --check-prefix=ENDLESS-POLL
// ENDLESS-POLL: [deadlock]
// ENDLESS-POLL: block (0,0,0), warp 0 polls the address
__global__ void endless_poll(bool faulty, int* data) {
  volatile int* flag = data;
  if (blockIdx.x == 1 && !faulty) *flag = 1;
  while (blockIdx.x == 0 && *flag == 0) {
  }
}

// RUN: %{fault} failed_assertion | FileCheck %s --check-prefix=FAILED-ASSERTION
// FAILED-ASSERTION: cu:[[@LINE+1]]: assertion `!faulty || data[0] == 1` failed [assert]
__global__ void failed_assertion(bool faulty, int* data) { assert(!faulty || data[0] == 1); }

// RUN: %{fault} labelled_trap | FileCheck %s --check-prefix=LABELLED-TRAP
// LABELLED-TRAP: the kernel trapped: fewer threads than block_dim [trap]
__global__ void labelled_trap(bool faulty, int* data) {
  if (faulty) asm volatile("{ mathdx_fewer_threads_than_block_dim: trap; }");
  data[threadIdx.x] = 1;
}

// RUN: %{fault} wild_call | FileCheck %s --check-prefix=WILD-CALL
// WILD-CALL: which is no device function [bad-call]
__global__ void wild_call(bool faulty, int* data) {
  using function = void (*)(int*);
  const volatile function target = faulty ? reinterpret_cast<function>(data) : [](int* to) { to[threadIdx.x] = 1; };
  target(data);
}

// DEFINE: %{too_long} = %{ends_with} 70 mathdx-sim --timeout 1 %{programs}/thread-faults
// TOO-LONG: still running after 1 seconds (--timeout) [timeout]

// RUN: %{too_long} endless_loop | FileCheck %s --check-prefix=TOO-LONG
__global__ void endless_loop(bool faulty, int* data) {
  volatile int* own = data + threadIdx.x;
  while (faulty || *own < 3) *own = *own + 1;
}

// RUN: %{too_long} endless_grid | FileCheck %s --check-prefix=TOO-LONG
__global__ void endless_grid(bool /*faulty*/, int* /*data*/) {}

int main(int /*count*/, char** arguments) {
  return run_cases(arguments[1],
                   {FAULT(global_overflow, 64, 2), FAULT(null_pointer), FAULT(misaligned), FAULT(shared_overflow),
                    FAULT(local_overflow), FAULT(uninitialized), FAULT(read_after_write), FAULT(write_after_read),
                    FAULT(lockstep, 32), FAULT(divergent_barrier), FAULT(short_barrier), FAULT(wrong_mask),
                    FAULT(endless_poll, 1, 2), FAULT(failed_assertion), FAULT(labelled_trap), FAULT(wild_call),
                    FAULT(endless_loop), FAULT(endless_grid, 64, arguments[1] != nullptr ? 1U << 30 : 2)});
}
