// Lends a running grid one slot of the memory that all graphs share for their partial results.
#pragma once

#include <mathdx/abi/join_state.hpp>
#include <mathdx/kernel/group.hpp>
#include <mathdx/ptx/primitives.hpp>

namespace mathdx::detail {

// Copies of one graph have equal parameters, and may run at once, so only the device can keep them apart. A slot's word
// holds a grid's name, and below it the count of its users. At zero the slot is free.
class slot_words {
 public:
  MATHDX_DEVICE explicit slot_words(const partial_memory& memory) : memory_(memory) {}

  MATHDX_DEVICE bool is_needed() const { return memory_.leases != nullptr; }

  // By one thread, after a barrier of those that used the slot.
  MATHDX_DEVICE void give_back(unsigned slot, unsigned long long users = 1) const {
    ptx::fence_device();
    atomicAdd(word(slot), 0 - users);
  }

 protected:
  static constexpr int count_bits = 31;
  static constexpr unsigned long long most_users = (1ULL << count_bits) - 1;

  // Grids that run at once differ in their id, or in where their parameters lie.
  MATHDX_DEVICE unsigned long long name() const {
    constexpr unsigned long long mixer = 0x9e3779b97f4a7c15;
    return (ptx::grid_id() * mixer + reinterpret_cast<unsigned long long>(&memory_)) * mixer & ~most_users;
  }
  MATHDX_DEVICE unsigned long long* word(unsigned slot) const { return memory_.leases + slot; }
  MATHDX_DEVICE unsigned long long read(unsigned slot) const {
    return *static_cast<volatile unsigned long long*>(word(slot));
  }
  // Names a slot that was `seen` to be free.
  MATHDX_DEVICE bool claim(unsigned slot, unsigned long long seen, unsigned long long named) const {
    return (seen & most_users) == 0 && ptx::compare_and_swap(word(slot), seen, named) == seen;
  }

 private:
  const partial_memory& memory_;
};

// For a pipeline. The users are all blocks of the grid, and each gives the slot back.
class slot_lease : public slot_words {
 public:
  using slot_words::slot_words;

  // One thread of each block calls this first, or one warp: a loop of a single lane makes large tiles spill. The first
  // block, which starts before the others, acts for all.
  template <bool ByWarp>
  MATHDX_DEVICE unsigned take() const {
    const bool is_first = (blockIdx.x | blockIdx.y | blockIdx.z) == 0;
    const unsigned long long own = name();
    const auto has = [&](unsigned slot) MATHDX_LAMBDA {
      const unsigned long long seen = read(slot);
      if (!is_first) return seen - own - 1 < most_users;
      return claim(slot, seen, own + gridDim.x * gridDim.y * gridDim.z);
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

 private:
  static MATHDX_DEVICE unsigned after(unsigned slot) { return slot + 1 == lease_slots ? 0 : slot + 1; }
};

// For joins, which any block may skip. The users are the parts of unfinished results, and the last part of a result
// gives the slot back for all. A free slot keeps its name until another grid claims it, and no two have the same.
class join_lease : public slot_words {
 public:
  using slot_words::slot_words;

  // By one thread of each part. It tries the first slot while it looks at all, since that is the usual one.
  MATHDX_DEVICE unsigned take() const {
    const unsigned long long own = name();
    for (unsigned slot = 0;;) {
      const all_words words = read_all();
      if (ptx::acquiring_add(word(slot), 1) - own <= most_users) return slot;
      atomicAdd(word(slot), ~0ULL);
      for (slot = words.named(own); slot == lease_slots; slot = read_all().named(own)) name_a_slot(own);
    }
  }

 private:
  static constexpr unsigned lock = lease_slots;

  struct all_words {
    unsigned long long of_slot[lease_slots];

    // Or else `lease_slots`.
    MATHDX_DEVICE unsigned named(unsigned long long own) const {
      unsigned found = lease_slots;
      MATHDX_UNROLL
      for (unsigned slot = 0; slot < lease_slots; ++slot) found = of_slot[slot] - own <= most_users ? slot : found;
      return found;
    }
  };

  MATHDX_DEVICE all_words read_all() const {
    all_words words;
    MATHDX_UNROLL
    for (unsigned slot = 0; slot < lease_slots; ++slot) words.of_slot[slot] = read(slot);
    return words;
  }

  // Does nothing if another thread is at it, or no slot is free.
  MATHDX_DEVICE void name_a_slot(unsigned long long own) const {
    if (ptx::compare_and_swap(word(lock), 0, 1) != 0) return;
    ptx::fence_device();
    const all_words words = read_all();
    bool has_one = words.named(own) != lease_slots;
    MATHDX_UNROLL
    for (unsigned slot = 0; slot < lease_slots; ++slot) has_one = has_one || claim(slot, words.of_slot[slot], own);
    give_back(lock);
  }
};

}  // namespace mathdx::detail
