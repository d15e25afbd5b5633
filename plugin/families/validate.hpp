// Applies their families' rules to a function's attributes, and reports each fault at the token that causes it.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

bool validate(session& unit, ArrayRef<product> products, bool is_kernel);

}  // namespace mathdx::plugin
