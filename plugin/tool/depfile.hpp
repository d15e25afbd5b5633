// The rule, for Make or Ninja, that says what a lowered file depends on.
#pragma once

#include "tool/outputs.hpp"

namespace mathdx::plugin {

// `dependencies` are absolute. Fails on a path that Make and Ninja would not both read back.
llvm::Expected<output> make_depfile(StringRef path, StringRef target, const std::set<std::string>& dependencies);

}  // namespace mathdx::plugin
