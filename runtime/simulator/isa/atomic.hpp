// The operations of atomics and of reducing copies.
#pragma once

#include "isa/decoder.hpp"

namespace sim {

enum atomic_operation : u8 { op_add, op_min, op_max, op_and, op_or, op_xor, op_exch, op_cas, op_inc, op_dec };

atomic_operation take_atomic_operation(decoder& d);
// What replaces `old`. Only op_cas has a `replacement`.
u64 atomic_result(atomic_operation operation, type as, u64 old, u64 value, u64 replacement = 0);

inline u64 bits_at(const u8* bytes, u32 size) {
  u64 value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

}  // namespace sim
