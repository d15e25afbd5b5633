// Reports accesses of one kernel to global memory that nothing orders.
#pragma once

#include "checks/global_history.hpp"

namespace sim {

// An access is of up to 32 bytes, and starts at a multiple of the power of two that holds it.
class global_races {
 public:
  // The record of the instruction that `by` is executing, good until the next call.
  u32 record_of(const warp& by, access_kind kind);
  // The record of an asynchronous copy, which nothing is ordered after until it is closed.
  u32 open(const warp& by, access_kind kind);
  // For a copy that several will close. The first says when it ended.
  void share(u32 record);
  void close(u32 record, u32 agent, u32 time);

  void read(const warp& by, u32 lane, u32 record, u64 address, u32 size);
  // Threads that store the value that is already there do not race with its writer.
  void write(const warp& by, u32 lane, u32 record, u64 address, u32 size, bool same_value);
  // Whether the kernel has written any of these bytes.
  bool was_written(u64 address, u32 size);

  // A strong write leaves what its warp has released at the address, and a strong read takes it from there.
  void release(const warp& by, u64 address, u32 size);
  void acquire(warp& by, u64 address, u32 size);

 private:
  struct attempt;

  bool ordered(access_mark before, const attempt& now);
  bool conflicts(access_mark before, const attempt& now);
  u32 distance(access_mark before, const attempt& now);
  void remember(mark_plane& plane, u32 cell, const attempt& now);
  template <class Condition>
  void forget(mark_plane& plane, u32 cell, Condition condition);
  void check_read(const mark_plane& writes, u32 cell, const attempt& now);
  void check_proxy(access_mark written, const attempt& now);
  bool repeats(mark_plane& writes, u32 cell, const attempt& now);
  [[noreturn]] void report(access_mark before, bool wrote, const attempt& now);
  std::string describe(access_mark before, bool wrote, const warp& by);

  global_history history_;
  std::array<u32, 64> recent_records_{};              // by instruction, so that a loop's rounds share theirs
  std::unordered_map<u64, grid_knowledge> released_;  // by word
  struct {
    grid_knowledge held, given, both;
  } last_release_;
};

}  // namespace sim
