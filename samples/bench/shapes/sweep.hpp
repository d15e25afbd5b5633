// Checks and times many candidates of the kernel on each problem.
#pragma once

#include <ostream>

#include "shape_set.hpp"

namespace bench {

void sweep(const std::vector<set_member>& all, std::ostream& file);

}  // namespace bench
