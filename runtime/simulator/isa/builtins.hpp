// The functions that PTX declares and the driver defines: vprintf, __assertfail, malloc and free.
#pragma once

#include "machine/warp.hpp"

namespace sim {

using builtin = u64 (*)(warp& by, u32 lane, const std::array<u64, 4>& arguments);

// Null if there is none of that name.
builtin builtin_named(std::string_view name);

}  // namespace sim
