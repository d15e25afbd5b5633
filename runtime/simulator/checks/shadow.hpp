// Remembers the latest accesses to each byte of a block's shared memory, and reports those that nothing orders.
#pragma once

#include <array>
#include <memory>

#include "checks/clocks.hpp"

namespace sim {

struct warp;

enum class access_kind : u8 {
  plain,
  strong,  // a volatile, relaxed, acquiring or releasing load or store
  atomic,
  guess,   // a plain load of what a compare-and-swap then verifies
  matrix,  // ldmatrix, stmatrix, wmma
  async_copy,
  mbarrier,
  // These go through the asynchronous proxy.
  bulk_load,
  bulk_store,
  bulk_reduction,
  wgmma
};

// Two of these do not race with each other.
constexpr bool is_strong(access_kind kind) {
  return (kind >= access_kind::strong && kind <= access_kind::guess) || kind == access_kind::bulk_reduction;
}
constexpr bool is_asynchronous(access_kind kind) { return kind >= access_kind::bulk_load; }

// Whether the global memory that a copy brought had been written.
enum class copy_source : u8 {
  written,
  padding,   // not these bytes, but others of the copy
  unwritten  // no byte of the copy
};

struct access {
  static constexpr u32 in_flight = ~0U;
  static constexpr u8 several_lanes = warp_size;

  u32 time = 0;  // on the agent's clock; 0 for no access
  u32 pc = 0;
  u16 agent = 0;
  u16 issuer = 0;  // the agent of the warp
  u8 lane = 0;
  access_kind kind = access_kind::plain;
  copy_source source = copy_source::written;
  bool skipped = false;  // by a guarded copy; only where there is no access
};

// Ranges are naturally aligned and of up to 16 bytes, or else whole multiples of 16 bytes.
class shadow_memory {
 public:
  void reset(u32 bytes);
  // Returns a bit for each byte that is a copy of unwritten global memory.
  u32 read(const warp& by, const access& now, u32 address, u32 size);
  // Threads that store the value that is already there do not race with its writer.
  void write(const warp& by, const access& now, u32 address, u32 size, bool same_value = false);
  // Replaces the record of a write that was in flight. `now.source` holds for the bytes that `unwritten` has bits for.
  void land(access now, u32 address, u32 size, u32 unwritten);
  // Lets matrix instructions read what a guarded copy has left unwritten.
  void skip(u32 address, u32 size);
  // Reports an mbarrier that was overwritten, or whose initialisation `by` may not see yet.
  void use_mbarrier(const warp& by, const access& now, u32 address);

 private:
  static constexpr u32 granule = 16;
  // A few readers are kept, each in its agent's slot. Forgetting one can hide a race, but never invents one.
  static constexpr u32 readers = 3;
  struct alignas(64) cell {
    access written;
    std::array<access, readers> reads;
  };

  // One cell serves a whole granule until a narrower access splits it.
  cell& cell_at(u32 address) { return cells_[(address % granule * capacity_) + (address / granule)]; }
  void split(u32 address, u32 size);
  template <class Visit>
  void for_cells(u32 address, u32 size, Visit visit);

  std::unique_ptr<cell[], void (*)(void*)> cells_{nullptr, nullptr};
  u32 capacity_ = 0;
  std::vector<u8> cell_bytes_;  // for each granule
};

}  // namespace sim
