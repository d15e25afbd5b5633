// Whether a kernel takes the reduction of one tile for that of the whole matrix.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// `steps` are the kernel's own. `place` is "col" for reductions of rows, and "row" for those of columns.
bool knows_of_parts(ArrayRef<step> steps, StringRef place);

// Of pipelines with whole_rows.
bool takes_tile_for_row(Sema& sema, ArrayRef<step> steps);

}  // namespace mathdx::plugin
