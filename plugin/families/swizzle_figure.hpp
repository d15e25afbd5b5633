// A tile in the suggested layout, for the page of `mathdx explain --html`.
#pragma once

#include <mathdx/layout/swizzle.hpp>

#include "model/family.hpp"

namespace mathdx::plugin {

figure draw_swizzle(StringRef name, const detail::swizzle& layout, detail::extents shape);

}  // namespace mathdx::plugin
