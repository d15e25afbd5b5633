// A source's constexpr variables, for Python.
#pragma once

#include <llvm/Support/JSON.h>

#include "base/clang.hpp"

namespace mathdx::plugin {

// Nothing if it holds a pointer to anything but text, or a long array. JSON lacks infinities, so a floating number is
// {"": its hexadecimal text}.
std::optional<llvm::json::Value> constant_value(const VarDecl* constant);

}  // namespace mathdx::plugin
