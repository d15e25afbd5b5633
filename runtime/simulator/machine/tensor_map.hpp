// What the simulator keeps in the 128 opaque bytes of a CUtensorMap.
#pragma once

#include <array>

#include "support/basics.hpp"

namespace sim {

struct tensor_map {
  static constexpr u32 most_dimensions = 5;
  static constexpr u64 encoded = 0x70616d2d726f736e;

  u64 mark = encoded;
  u64 address = 0;
  std::array<u64, most_dimensions> sizes{};
  std::array<u64, most_dimensions> strides{};  // in bytes; the first is the size of an element
  std::array<u16, most_dimensions> box{};
  u8 rank = 0;
  u8 swizzle_bytes = 0;  // 0, 32, 64 or 128
  bool rounds_to_tf32 = false;
  u8 data_type = 0;  // a CUtensorMapDataType, which reductions need
};

using tensor_map_bytes = std::array<u8, 128>;

// Swizzles exchange 16-byte pieces within a row, according to the address's 128-byte line.
constexpr u32 swizzled(u32 address, u32 swizzle_bytes) {
  return swizzle_bytes == 0 ? address : address ^ (address >> 3 & (swizzle_bytes - 16));
}

}  // namespace sim
