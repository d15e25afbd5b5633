// The type of the trait `block_dim`.
#pragma once

#include <mathdx/core/key.hpp>

namespace mathdx::detail {

struct block_extents : xyz<unsigned> {
  constexpr operator dim3() const { return {x, y, z}; }
};

constexpr block_extents to_block_extents(xyz<number> dim) {
  return {{static_cast<unsigned>(dim.x), static_cast<unsigned>(dim.y), static_cast<unsigned>(dim.z)}};
}

}  // namespace mathdx::detail
