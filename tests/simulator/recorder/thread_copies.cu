// cp.async that an mbarrier waits for, with and without an arrival of its own.
#include "recorder.hpp"

namespace recorder {
namespace {

constexpr int lanes = 32, chunk_words = 4;

// The first warp copies from 0 to 16 bytes of each chunk, and never waits. The second reads what has landed.
__global__ void copy_for_another_warp(bool arrives, const u32* from, u32* seen) {
  __shared__ __align__(16) u32 tile[lanes * chunk_words];
  __shared__ u64 barrier;
  const u32 signal = __cvta_generic_to_shared(&barrier);
  const u32 lane = threadIdx.x % lanes;
  const u32 first = lane * chunk_words;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(signal), "r"(arrives ? lanes : 1));
  __syncthreads();
  if (threadIdx.x >= lanes) {
    asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(signal)
                 : "memory");
    for (u32 i = first; i < first + chunk_words; ++i) seen[i] = tile[i];
    return;
  }
  const u32 to = __cvta_generic_to_shared(&tile[first]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from + first), "r"(lane % 17) : "memory");
  if (arrives) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];" ::"r"(signal) : "memory");
  } else {
    asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(signal) : "memory");
    __syncwarp();
    if (lane == 0) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(signal) : "memory");
  }
}

}  // namespace

void record_thread_copies() {
  const std::span<u32> from = device_words(lanes * chunk_words);
  const std::span<u32> seen = device_words(lanes * chunk_words);
  for (const bool arrives : {false, true}) {
    const std::string name = arrives ? "cp.async.mbarrier.arrive.noinc" : "cp.async.mbarrier.arrive";
    generator(name).fill(from, f32, pattern::near);
    copy_for_another_warp<<<1, 2 * lanes>>>(arrives, from.data(), seen.data());
    record(name, seen);
  }
}

}  // namespace recorder
