// Names a function, with its template arguments, in C++ that means the same in any scope.
#pragma once

#include "support/clang.hpp"

namespace mathdx::plugin {

// "&::layers::kernel<8, float>", with a cast if the name is overloaded.
std::string spell_address(ASTContext& context, const FunctionDecl* function);

}  // namespace mathdx::plugin
