// One kernel for each check on asynchronous work. Each kernel is correct unless `faulty` is set.
// RUN: mathdx-sim %{programs}/async-faults
// RUN: mathdx-sim --seed 3 %{programs}/async-faults
// DEFINE: %{fault} = %{ends_with} 70 mathdx-sim %{programs}/async-faults
#include "faults.hpp"
#include "staged.hpp"

// A 64 x 16 operand that serves as both A and B.
struct alignas(128) product {
  int4 operand[128];

  __device__ void fill(bool fenced) {
    operand[threadIdx.x] = {};
    if (fenced) fence_proxy();
    __syncthreads();
  }
  __device__ void start(float* sums) {
    const unsigned long descriptor = (shared(operand) / 16) | (8UL << 16) | (16UL << 32);
    asm volatile(
        "wgmma.fence.sync.aligned;"
        "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 0, 1, 1, 0, 0;"
        "wgmma.commit_group.sync.aligned;"
        : "=f"(sums[0]), "=f"(sums[1]), "=f"(sums[2]), "=f"(sums[3])
        : "l"(descriptor)
        : "memory");
  }
};

__device__ void wait_for_product(float* sums) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])::"memory");
}

// RUN: %{fault} copy_without_wait | FileCheck %s --check-prefix=COPY-WITHOUT-WAIT
// COPY-WITHOUT-WAIT: before waiting for the asynchronous copy that fills it [missing-wait]
// COPY-WITHOUT-WAIT: cp.async
__global__ void copy_without_wait(bool faulty, int* data) {
  __shared__ int tile[128];
  for (int half = 0; half < 128; half += 64) {
    asm volatile(
        "cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::"r"(shared(&tile[half + threadIdx.x])),
        "l"(data + threadIdx.x)
        : "memory");
  }
  asm volatile("cp.async.wait_group 1;" ::: "memory");
  data[64 + threadIdx.x] = tile[threadIdx.x + (faulty ? 64 : 0)];
  asm volatile("cp.async.wait_all;" ::: "memory");
}

// RUN: %{fault} bulk_load_without_wait | FileCheck %s --check-prefix=BULK-LOAD-WITHOUT-WAIT
// BULK-LOAD-WITHOUT-WAIT: before waiting for the asynchronous copy that fills it [missing-wait]
// BULK-LOAD-WITHOUT-WAIT: cu:[[@LINE+6]]:
// BULK-LOAD-WITHOUT-WAIT: cp.async.bulk
__global__ void bulk_load_without_wait(bool faulty, int* data) {
  __shared__ staged box;
  box.start_load(data, 256);
  if (!faulty) box.wait(0);
  data[0] = box.tile[data[1]];
}

// RUN: %{fault} wrong_byte_count | FileCheck %s --check-prefix=WRONG-BYTE-COUNT
// WRONG-BYTE-COUNT: [deadlock]
// WRONG-BYTE-COUNT: waits for phase 0 of the mbarrier at {{.*}}, which lacks 0 of 1 arrivals and 16 bytes
__global__ void wrong_byte_count(bool faulty, int* data) {
  __shared__ staged box;
  box.start_load(data, faulty ? 272 : 256);
  box.wait(0);
}

// RUN: %{fault} exit_during_load | FileCheck %s --check-prefix=EXIT-DURING-LOAD
// EXIT-DURING-LOAD: the block exits while a bulk copy may still be writing its shared memory [missing-wait]
__global__ void exit_during_load(bool faulty, int* data) {
  __shared__ staged box;
  box.start_load(data, 256);
  if (!faulty) box.wait(0);
}

// RUN: %{fault} store_without_fence | FileCheck %s --check-prefix=STORE-WITHOUT-FENCE
// STORE-WITHOUT-FENCE: with no fence.proxy.async since it was written [missing-proxy-fence]
// STORE-WITHOUT-FENCE: cu:[[@LINE+3]]:
__global__ void store_without_fence(bool faulty, int* data) {
  __shared__ staged box;
  box.tile[threadIdx.x] = 1;
  if (!faulty) fence_proxy();
  __syncthreads();
  if (threadIdx.x != 0) return;
  box.start_store(data);
  wait_for_stores();
}

// RUN: %{fault} overwrite_during_store | FileCheck %s --check-prefix=OVERWRITE-DURING-STORE
// OVERWRITE-DURING-STORE: while a bulk store may still be reading it [operand-in-flight]
__global__ void overwrite_during_store(bool faulty, int* data) {
  __shared__ staged box;
  box.tile[threadIdx.x] = 1;
  __syncthreads();
  if (threadIdx.x == 0) {
    fence_proxy();  // after the barrier it serves as well as before
    box.start_store(data);
    if (!faulty) wait_for_stores();
  }
  __syncthreads();
  box.tile[threadIdx.x] = 2;
}

// RUN: %{fault} wgmma_without_fence | FileCheck %s --check-prefix=WGMMA-WITHOUT-FENCE
// WGMMA-WITHOUT-FENCE: [missing-proxy-fence]
// WGMMA-WITHOUT-FENCE: wgmma.mma_async
__global__ void wgmma_without_fence(bool faulty, int* data) {
  __shared__ product step;
  step.fill(!faulty);
  float sums[4];
  step.start(sums);
  wait_for_product(sums);
  data[threadIdx.x] = sums[0];
}

// RUN: %{fault} overwrite_during_wgmma | FileCheck %s --check-prefix=OVERWRITE-DURING-WGMMA
// OVERWRITE-DURING-WGMMA: while a WGMMA may still be reading it [operand-in-flight]
// OVERWRITE-DURING-WGMMA: cu:[[@LINE+8]]:
__global__ void overwrite_during_wgmma(bool faulty, int* data) {
  __shared__ product step;
  step.fill(true);
  float sums[4];
  step.start(sums);
  if (!faulty) wait_for_product(sums);
  __syncthreads();
  step.operand[threadIdx.x] = {1, 1, 1, 1};
  wait_for_product(sums);
  data[threadIdx.x] = sums[0];
}

// RUN: %{fault} sums_before_wait | FileCheck %s --check-prefix=SUMS-BEFORE-WAIT
// SUMS-BEFORE-WAIT: use of a WGMMA's accumulator before wgmma.wait_group [missing-wait]
__global__ void sums_before_wait(bool faulty, int* data) {
  __shared__ product step;
  step.fill(true);
  float sums[4];
  step.start(sums);
  if (!faulty) wait_for_product(sums);
  data[threadIdx.x] = sums[0];
  wait_for_product(sums);
}

// RUN: %{fault} neighbour_has_exited | FileCheck %s --check-prefix=NEIGHBOUR-HAS-EXITED
// NEIGHBOUR-HAS-EXITED: shared memory of block {{.*}}, which has exited [exited-block]
__global__ void neighbour_has_exited(bool faulty, int* data) {
  __shared__ int value;
  if (threadIdx.x == 0) value = blockIdx.x;
  sync_cluster();
  asm volatile("{ .reg .b32 a; mapa.shared::cluster.u32 a, %1, %2; ld.shared::cluster.b32 %0, [a]; }"
               : "=r"(data[(blockIdx.x * 32) + threadIdx.x])
               : "r"(shared(&value)), "r"(blockIdx.x ^ 1)
               : "memory");
  if (!faulty) sync_cluster();
}

// RUN: %{fault} mbarrier_not_initialised | FileCheck %s --check-prefix=NO-MBARRIER
// NO-MBARRIER: no mbarrier is initialised at {{.*}} [mbarrier]
__global__ void mbarrier_not_initialised(bool faulty, int* data) {
  __shared__ staged box;
  if (!faulty) box.start_load(data, 256);
  box.wait(0);
}

// RUN: %{fault} no_tensor_map | FileCheck %s --check-prefix=NO-MAP
// NO-MAP: not an encoded tensor map of 1 dimensions [tensor-map]
__global__ void no_tensor_map(bool faulty, int* data) {
  __shared__ product step;
  if (!faulty) return;
  asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(data),
               "r"(shared(&step)));
}

// RUN: %{fault} refill_without_fence | FileCheck %s --check-prefix=REFILL
// REFILL: with no fence.proxy.async since it was read [missing-proxy-fence]
// REFILL: read by block (0,0,0), thread (32,0,0)
__global__ void refill_without_fence(bool faulty, int* data) {
  __shared__ staged box, empty;
  if (threadIdx.x == 0) {
    box.tile[0] = 1;
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared(&empty.barrier)) : "memory");
  }
  __syncthreads();
  if (threadIdx.x == 32) {
    data[100] = box.tile[data[0]];
    if (!faulty) fence_proxy();
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&empty.barrier)) : "memory");
  } else if (threadIdx.x == 0) {
    box.expect(256);
    empty.wait(0);
    box.copy(data);
    box.wait(0);
  }
}

// RUN: %{fault} initialised_by_many | FileCheck %s --check-prefix=INITIALISED-BY-MANY
// INITIALISED-BY-MANY: write of shared memory {{.*}} [race]
// INITIALISED-BY-MANY: mbarrier.init
__global__ void initialised_by_many(bool faulty, int* /*data*/) {
  __shared__ staged box;
  const int count = faulty && threadIdx.x >= 32 ? 63 : 64;
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared(&box.barrier)), "r"(count) : "memory");
  __syncthreads();
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&box.barrier)) : "memory");
  box.wait(0);
}

// RUN: %{fault} initialised_in_use | FileCheck %s --check-prefix=INITIALISED-BY-MANY
__global__ void initialised_in_use(bool faulty, int* /*data*/) {
  __shared__ staged box;
  asm volatile("mbarrier.init.shared.b64 [%0], 64;" ::"r"(shared(&box.barrier)) : "memory");
  if (!faulty) __syncthreads();
  asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared(&box.barrier)) : "memory");
}

__device__ unsigned in_neighbour(const void* pointer) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(shared(pointer)), "r"(blockIdx.x ^ 1));
  return address;
}

// RUN: %{fault} sent_to_neighbour | FileCheck %s --check-prefix=SENT
// SENT: shared memory {{.*}} [race]
__global__ void sent_to_neighbour(bool faulty, int* /*data*/) {
  __shared__ staged box;
  box.tile[2 * threadIdx.x] = box.tile[(2 * threadIdx.x) + 1] = 0;
  if (threadIdx.x == 0) box.expect(256);
  sync_cluster();
  asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 [%0], {%1, %2}, [%3];" ::"r"(
                   in_neighbour(box.tile + (2 * threadIdx.x))),
               "r"(threadIdx.x), "r"(blockIdx.x), "r"(in_neighbour(&box.barrier))
               : "memory");
  if (!faulty) box.wait(0);
  const int2 got = reinterpret_cast<int2*>(box.tile)[threadIdx.x];
  sync_cluster();
  expect(got.x == int(threadIdx.x) && got.y == int(blockIdx.x ^ 1));
}

// RUN: %{fault} copied_to_neighbour | FileCheck %s --check-prefix=COPIED
// COPIED: while a bulk store may still be reading it [operand-in-flight]
__global__ void copied_to_neighbour(bool faulty, int* /*data*/) {
  __shared__ staged from, to;
  from.tile[threadIdx.x] = (100 * blockIdx.x) + threadIdx.x;
  fence_proxy();
  if (threadIdx.x == 0) to.expect(256);
  sync_cluster();
  if (threadIdx.x == 0) {
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(
                     in_neighbour(to.tile)),
                 "r"(shared(from.tile)), "r"(in_neighbour(&to.barrier))
                 : "memory");
  }
  if (faulty) from.tile[threadIdx.x] = 0;
  to.wait(0);
  expect(to.tile[threadIdx.x] == int((100 * (blockIdx.x ^ 1)) + threadIdx.x));
  sync_cluster();
  from.tile[threadIdx.x] = 0;
}

int main(int /*count*/, char** arguments) {
  return run_cases(arguments[1],
                   {FAULT(copy_without_wait), FAULT(bulk_load_without_wait, 1), FAULT(wrong_byte_count, 1),
                    FAULT(exit_during_load, 1), FAULT(store_without_fence), FAULT(overwrite_during_store),
                    FAULT(wgmma_without_fence, 128), FAULT(overwrite_during_wgmma, 128), FAULT(sums_before_wait, 128),
                    FAULT(neighbour_has_exited, 32, 2, 2), FAULT(mbarrier_not_initialised, 1), FAULT(no_tensor_map, 1),
                    FAULT(refill_without_fence), FAULT(initialised_by_many), FAULT(initialised_in_use),
                    FAULT(sent_to_neighbour, 32, 2, 2), FAULT(copied_to_neighbour, 64, 2, 2)});
}
