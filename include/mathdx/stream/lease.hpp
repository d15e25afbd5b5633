// Lends a running grid one slot of the memory that all graphs share for their splits of k.
#pragma once

#include <mathdx/abi/work_order.hpp>
#include <mathdx/kernel/group.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

// Copies of one graph have equal parameters, and may run at once, so only the device can keep them apart. A slot's word
// holds a grid's name, and below it the count of its blocks that still use the slot. At zero the slot is free.
class slot_lease {
  static constexpr int count_bits = 31;
  static constexpr unsigned long long most_blocks = (1ULL << count_bits) - 1;

 public:
  MATHDX_DEVICE explicit slot_lease(const work_order& work) : work_(work) {}

  MATHDX_DEVICE bool is_needed() const { return work_.leases != nullptr; }

  // One thread of each block calls this first, or one warp: a loop of a single lane makes large tiles spill. The first
  // block, which starts before the others, acts for all.
  template <bool ByWarp>
  MATHDX_DEVICE unsigned take() const {
    const bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
    const unsigned long long own = name();
    const auto has = [&](unsigned slot) MATHDX_LAMBDA {
      const unsigned long long seen = read(slot);
      if (!is_first) return seen - own - 1 < most_blocks;
      return (seen & most_blocks) == 0 &&
             ptx::compare_and_swap(work_.leases + slot, seen, own + gridDim.x * gridDim.y * gridDim.z) == seen;
    };
#pragma nounroll
    for (unsigned slot = 0;; slot = after(slot)) {
      if constexpr (ByWarp) {
        if (__any_sync(all_lanes, ptx::elect_one() && has(slot))) return slot;
      } else {
        if (has(slot)) return slot;
      }
    }
  }

  // One thread of each block calls this last, after a barrier of the block.
  MATHDX_DEVICE void give_back(unsigned slot) const {
    __threadfence();
    atomicAdd(work_.leases + slot, ~0ULL);
  }

 private:
  // Grids that run at once differ in their id, or in where their parameters lie.
  MATHDX_DEVICE unsigned long long name() const {
    constexpr unsigned long long mixer = 0x9e3779b97f4a7c15;
    return (ptx::grid_id() * mixer + reinterpret_cast<unsigned long long>(&work_)) * mixer & ~most_blocks;
  }
  MATHDX_DEVICE unsigned long long read(unsigned slot) const {
    return *static_cast<volatile unsigned long long*>(work_.leases + slot);
  }
  static MATHDX_DEVICE unsigned after(unsigned slot) { return slot + 1 == lease_slots ? 0 : slot + 1; }

  const work_order& work_;
};

}  // namespace mathdx::detail
