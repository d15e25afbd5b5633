// Which rows of a tensor a copy moves, in the order that they have in shared memory.
#pragma once

#include <vector>

#include "isa/tensor_map.hpp"

namespace sim {

using tensor_position = std::array<i64, tensor_map::most_dimensions>;

struct box_row {
  u64 address;  // of column 0
  bool inside;
};
using box_rows = std::vector<box_row>;

tensor_position position_of(const warp& by, u32 lane, operands coordinates);
box_rows tiled_rows(const tensor_map& map, const tensor_position& start);
// A row is a pixel's channels. Reports a start or an offset that the mode does not allow.
box_rows im2col_rows(warp& by, u32 lane, const tensor_map& map, const tensor_position& start, operands offsets);

}  // namespace sim
