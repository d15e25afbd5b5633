// What loads, stores and atomics have in common.
#pragma once

#include "isa/decoder.hpp"

namespace sim {

struct transfer {
  type as;
  address_operand address;
  ordering order;
  u32 count;

  u32 size() const { return count * as.bytes(); }
  access_kind kind() const { return order.strong ? access_kind::strong : access_kind::plain; }
};

transfer take_transfer(decoder& d, u32 address_index);

}  // namespace sim
