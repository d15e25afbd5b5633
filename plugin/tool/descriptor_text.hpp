// C++ for a descriptor that means the same in any scope.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

std::string spell_descriptor(ASTContext& context, const description& described);

}  // namespace mathdx::plugin
