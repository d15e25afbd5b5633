// Follows values that are undefined, which a right program may hold and compute with, and reports their use.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "machine/program.hpp"

namespace sim {

struct address_operand;

struct undefined_value {
  enum cause_type : u8 {
    absent_lane,
    unwritten,
    padding  // unwritten, but loaded beside written bytes; it may be stored unchanged
  };
  lane_mask lanes = 0;
  u32 pc = 0;  // where it arose
  cause_type cause = absent_lane;
};

// Those of one warp. A use is a store outside the thread's stack, an address, or a branch.
class undefined_values {
 public:
  bool any() const { return any_; }
  void clear();
  // Adds lanes of a register that the current instruction has written.
  void add(const warp& by, operand place, lane_mask lanes, undefined_value::cause_type cause);

  // Before each instruction, while there are any. The others are for instructions whose flow is `own`, and for loads.
  void follow(const warp& by, operand guard);
  void follow_select(const warp& by, operand result, operand a, operand b, operand choice);
  void follow_shuffle(const warp& by, operand result, operand value, const std::array<u32, warp_size>& sources);
  void follow_load(const warp& by, const address_operand& address, operands results, u32 element_bytes);
  void follow_store(const warp& by, const address_operand& address, operands sources, u32 element_bytes);
  // A call's copy within a thread's stack.
  void follow_copy(const u8* to, const u8* from, u32 bytes);

 private:
  undefined_value of(operand place, lane_mask lanes) const;
  void set(operand place, lane_mask lanes, undefined_value value);

  bool any_ = false;
  std::unordered_map<u32, undefined_value> registers_;  // by offset
  std::map<const u8*, undefined_value> stack_;
};

origin::flow_type flow_of(std::string_view opcode);

}  // namespace sim
