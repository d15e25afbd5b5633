// Tensor maps as the operands of copies.
#pragma once

#include "isa/decoder.hpp"
#include "machine/tensor_map.hpp"

namespace sim {

// Reports what is no sound map of this rank and mode, and a map that the kernel changed but the block has not acquired.
tensor_map tensor_map_at(warp& by, u32 lane, u64 address, u32 rank, bool im2col);
type element_type_of(const tensor_map& map);

}  // namespace sim
