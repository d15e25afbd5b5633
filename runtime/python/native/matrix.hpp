// An array as a matrix, or a batch of them.
#pragma once

#include <mathdx/layout/matrix.hpp>

#include "array.hpp"

namespace mathdx::python {

// The last two dimensions are the rows and columns, and all before them the batch. `preferred` decides where an extent
// of one leaves the arrangement open.
detail::raw_matrix matrix_of(const array& given, arrangement preferred, const argument_name& name);

// Joins the dimensions before `end` into one, if a single stride can step through them.
bool join_leading(array& given, int end);

}  // namespace mathdx::python
