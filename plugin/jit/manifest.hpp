// All that the Python package learns of a source.
#pragma once

#include <llvm/Support/JSON.h>

#include "base/clang.hpp"

namespace mathdx::plugin {

// Its "kernels", "templates" and "constants" by their qualified names, and the "image" that they point into. If it ends
// with `void mathdx_request() { using call = decltype(CALL); }`, the only kernel is the one called.
llvm::json::Object describe_source(Sema& sema);

}  // namespace mathdx::plugin
