// Barriers, fences and waits.
#include "primitive.hpp"

namespace mathdx::detail::ptx {

MATHDX_PRIMITIVE void barrier_sync(unsigned id, int threads) {
  asm volatile("barrier.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

MATHDX_PRIMITIVE void barrier_sync_on(unsigned id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

MATHDX_PRIMITIVE void barrier_arrive_on(unsigned id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

MATHDX_PRIMITIVE void mbarrier_init(unsigned barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals) : "memory");
}

MATHDX_PRIMITIVE void mbarrier_invalidate(unsigned barrier) {
  asm volatile("mbarrier.inval.shared::cta.b64 [%0];" ::"r"(barrier) : "memory");
}

MATHDX_PRIMITIVE void mbarrier_arrive(unsigned barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

MATHDX_PRIMITIVE void mbarrier_arrive_in_block(unsigned barrier, unsigned cluster_rank) {
  // One statement, or nvcc maps the address also in lanes whose rank is outside the cluster.
  asm volatile(
      "{ .reg .u32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
      " mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
      "r"(cluster_rank)
      : "memory");
}

MATHDX_PRIMITIVE void mbarrier_arrive_expecting(unsigned barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes) : "memory");
}

MATHDX_PRIMITIVE bool mbarrier_try_wait(unsigned barrier, unsigned parity) {
  unsigned done = 0;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(done)
               : "r"(barrier), "r"(parity)
               : "memory");
  return done != 0;
}

MATHDX_PRIMITIVE bool mbarrier_test(unsigned barrier, unsigned parity) {
  unsigned done = 0;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(done)
               : "r"(barrier), "r"(parity)
               : "memory");
  return done != 0;
}

MATHDX_PRIMITIVE void fence_mbarrier_init() { asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory"); }
MATHDX_PRIMITIVE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
MATHDX_PRIMITIVE void fence_async_proxy_global() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

MATHDX_PRIMITIVE void fence_device() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

MATHDX_PRIMITIVE unsigned long long add_in_order(unsigned long long* word, unsigned long long value) {
  unsigned long long seen = 0;
  asm volatile("{ .reg .u64 g; cvta.to.global.u64 g, %1; atom.acq_rel.gpu.global.add.u64 %0, [g], %2; }"
               : "=l"(seen)
               : "l"(word), "l"(value)
               : "memory");
  return seen;
}

MATHDX_PRIMITIVE unsigned long long acquiring_add(unsigned long long* word, unsigned long long value) {
  unsigned long long seen = 0;
  asm volatile("{ .reg .u64 g; cvta.to.global.u64 g, %1; atom.acquire.gpu.global.add.u64 %0, [g], %2; }"
               : "=l"(seen)
               : "l"(word), "l"(value)
               : "memory");
  return seen;
}

MATHDX_PRIMITIVE unsigned long long compare_and_swap(unsigned long long* word, unsigned long long expected,
                                                     unsigned long long desired) {
  unsigned long long seen = 0;
  asm volatile("atom.relaxed.gpu.cas.b64 %0, [%1], %2, %3;"
               : "=l"(seen)
               : "l"(word), "l"(expected), "l"(desired)
               : "memory");
  return seen;
}

MATHDX_PRIMITIVE std::uint64_t acquire_flag(const std::uint64_t* flag) {
  std::uint64_t seen = 0;
  asm volatile("{ .reg .u64 g; cvta.to.global.u64 g, %1; ld.acquire.sys.global.u64 %0, [g]; }"
               : "=l"(seen)
               : "l"(flag)
               : "memory");
  return seen;
}

#define MATHDX_RELEASE_FLAG(function, instruction)                                                             \
  MATHDX_PRIMITIVE void function(std::uint64_t* flag, std::uint64_t value) {                                   \
    asm volatile("{ .reg .u64 g; cvta.to.global.u64 g, %0; " instruction " [g], %1; }" ::"l"(flag), "l"(value) \
                 : "memory");                                                                                  \
  }
MATHDX_RELEASE_FLAG(release_flag, "st.release.sys.global.u64")
MATHDX_RELEASE_FLAG(release_flag_adding, "red.release.sys.global.add.u64")

// Relaxed, because a release would wait for every earlier store to reach the L2 cache.
MATHDX_PRIMITIVE void cluster_arrive() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
MATHDX_PRIMITIVE void cluster_wait() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

MATHDX_PRIMITIVE void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
MATHDX_PRIMITIVE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

#define MATHDX_WGMMA_WAIT(pending)                                            \
  template <>                                                                 \
  MATHDX_PRIMITIVE void wgmma_wait<pending>() {                               \
    asm volatile("wgmma.wait_group.sync.aligned " #pending ";" ::: "memory"); \
  }
MATHDX_FOR_0_TO_7(MATHDX_WGMMA_WAIT)

MATHDX_PRIMITIVE void pin(float& value) { asm volatile("" : "+f"(value)); }
MATHDX_PRIMITIVE void pin(double& value) { asm volatile("" : "+d"(value)); }
MATHDX_PRIMITIVE void pin(int& value) { asm volatile("" : "+r"(value)); }
MATHDX_PRIMITIVE void pin(unsigned& value) { asm volatile("" : "+r"(value)); }
MATHDX_PRIMITIVE void pin(long long& value) { asm volatile("" : "+l"(value)); }
MATHDX_PRIMITIVE void pin_memory() { asm volatile("" ::: "memory"); }

// nvcc reads %% only in a statement that has an operand.
MATHDX_PRIMITIVE void end_basic_block() {
  asm volatile(
      "{ .reg .pred p; .reg .u32 x; mov.u32 x, %%dynamic_smem_size; setp.ne.u32 p, x, %0; @p bra.uni done;"
      " again: nanosleep.u32 0; bra.uni again; done: }" ::"n"(0xffffff)
      : "memory");
}

MATHDX_PRIMITIVE unsigned fresh_copy(unsigned word, unsigned mask) {
  unsigned copy = 0;
  asm("and.b32 %0, %1, %2; /* mathdx fresh copy */" : "=r"(copy) : "r"(word), "r"(mask));
  return copy;
}

}  // namespace mathdx::detail::ptx
