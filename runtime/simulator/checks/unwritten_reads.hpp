// Reports reads of global memory that nothing wrote.
#pragma once

#include <map>
#include <optional>

#include "checks/report.hpp"

namespace sim {

// The report waits for the kernel's end, because a later write makes the read a race, which says more.
class unwritten_reads {
 public:
  void note(const warp& by, u32 lane, u64 address);
  // Of shared memory that a copy filled from such memory.
  void note_copied(const warp& by, u32 lane, u32 address, u32 copy_pc);
  // A word that nobody cleared may be claimed: by a strong read, and then a compare-and-swap.
  void note_poll(const warp& by, u32 lane, u64 address);
  void note_swap(const warp& by, u32 lane, u64 address);

  // Null if there was none.
  const fault* first() const;

 private:
  std::optional<fault> certain_;
  std::map<u64, fault> unclaimed_;
};

}  // namespace sim
