// Integer matrices for kernels that mix a solver with other operations, whose results are then known exactly.
#pragma once

#include "support/host_matrix.hpp"

namespace solvers {

// Triangles with 1 or 2 on the diagonal, up to a sign, whose inverses and products stay small.
support::host_matrix exact_triangles(int order, int count, bool is_lower, bool is_complex = false);

}  // namespace solvers
