// Names a function, with its template arguments, in C++ that means the same in any scope.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

// "&::layers::kernel<8, float>", with a cast if the name is overloaded.
std::string spell_address(ASTContext& context, const FunctionDecl* function);

// "&::layers::kernel<N, T>": how a template's body names each of its instantiations, if it can.
std::optional<std::string> spell_own_address(ASTContext& context, const FunctionDecl* function);

// "::layers::tile<8>"
std::string spell_class(ASTContext& context, const CXXRecordDecl* record);

// "::layers::rows", without template arguments of its own.
std::string spell_qualified(ASTContext& context, const NamedDecl* named);

}  // namespace mathdx::plugin
