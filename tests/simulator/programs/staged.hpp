// A tile of shared memory that bulk copies fill and store, and the fences and waits that go with them.
#pragma once

__device__ inline unsigned shared(const void* pointer) { return __cvta_generic_to_shared(pointer); }
__device__ inline void fence_proxy() { asm volatile("fence.proxy.async;" ::: "memory"); }
__device__ inline void wait_for_stores() { asm volatile("cp.async.bulk.wait_group 0;" ::: "memory"); }
__device__ inline void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

struct alignas(16) staged {
  int tile[64];
  unsigned long barrier;

  __device__ void expect(int bytes) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; fence.proxy.async; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
            shared(&barrier)),
        "r"(bytes)
        : "memory");
  }
  __device__ void copy(const int* from) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" ::"r"(shared(tile)),
        "l"(from), "r"(shared(&barrier))
        : "memory");
  }
  __device__ void start_load(const int* from, int expected_bytes) {
    expect(expected_bytes);
    copy(from);
  }
  __device__ void wait(int parity) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" ::"r"(
                     shared(&barrier)),
                 "r"(parity)
                 : "memory");
  }
  __device__ void start_store(int* to) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(to),
                 "r"(shared(tile))
                 : "memory");
  }
};
