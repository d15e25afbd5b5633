// Which thread holds each element of a tile, for the page of `mathdx explain --html`.
#pragma once

#include <mathdx/layout/tiling.hpp>

#include "model/family.hpp"

namespace mathdx::plugin {

figure draw_owners(StringRef name, const detail::tiling& tiles);

}  // namespace mathdx::plugin
