// What the simulator keeps in the 128 opaque bytes of a CUtensorMap.
#pragma once

#include <array>

#include "support/basics.hpp"

namespace sim {

struct tensor_map {
  static constexpr u32 most_dimensions = 5;
  // CUTLASS and Triton clear bit 21 of a small tensor's second word, so that word is the mark, with the bit clear.
  static constexpr u64 encoded = 0x70616d2d724f736e;

  u64 address = 0;
  u64 mark = encoded;
  std::array<u64, most_dimensions> sizes{};
  std::array<u64, most_dimensions> strides{};  // in bytes; the first is the size of an element
  std::array<u16, most_dimensions> box{};      // of an im2col map: channels and pixels
  u8 rank = 0;
  u8 swizzle_bytes = 0;  // 0, 32, 64 or 128
  bool rounds_to_tf32 = false;
  u8 data_type = 0;  // a CUtensorMapDataType, which reductions need

  // An im2col map's dimensions are the channel, the spatial ones and the image. Its loads walk a bounding box, whose
  // corners are relative to an image's first and last pixels.
  std::array<std::int16_t, most_dimensions - 2> lower_corner{}, upper_corner{};
  std::array<u8, most_dimensions> steps{};
  bool im2col = false;

  u64 box_row_count() const {
    u64 count = 1;
    for (u32 dimension = 1; dimension < (im2col ? 2 : rank); ++dimension) count *= box[dimension];
    return count;
  }
  i64 first_in_bounds(u32 dimension) const { return lower_corner[dimension - 1]; }
  i64 last_in_bounds(u32 dimension) const {
    return static_cast<i64>(sizes[dimension]) - 1 + upper_corner[dimension - 1];
  }
};

using tensor_map_bytes = std::array<u8, 128>;
static_assert(sizeof(tensor_map) <= sizeof(tensor_map_bytes));

// The spatial dimensions share 16 bits for each corner, and for a load's offsets.
constexpr u32 im2col_field_bits(u32 rank) { return 16 / (rank - 2); }

// Swizzles exchange 16-byte pieces within a row, according to the address's 128-byte line.
constexpr u32 swizzled(u32 address, u32 swizzle_bytes) {
  return swizzle_bytes == 0 ? address : address ^ (address >> 3 & (swizzle_bytes - 16));
}

}  // namespace sim
