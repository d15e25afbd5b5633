// The values that Clang checked for each annotated function, over its instantiations. nvcc may use no others.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

struct sighting {
  std::set<std::string> products;                   // as spell_products writes them
  std::array<std::set<std::string>, 2> own_bounds;  // threads and blocks
  bool limits_registers = false;
};

// By a name for the attribute that is the same in every pass.
using sightings = std::map<std::string, sighting>;

std::string sighting_name(const SourceManager& sources, const annotation& attributes);

void add_sightings(session& unit, sightings& seen);

// The definitions that an annotated function or template has given rise to.
std::vector<const FunctionDecl*> instances_of(const session& unit, const FunctionDecl* function);

// The threads and the blocks of the __launch_bounds__ that the user wrote. Each may be null.
std::array<const Expr*, 2> own_bounds_of(const FunctionDecl* function);

bool is_dependent(const annotation& attributes);

// The plugin's own definition of a bodyless function repeats the declaration's attributes.
inline bool is_injected(const FunctionDecl* function, const annotation& attributes) {
  return attributes.semicolon.isValid() && function->isThisDeclarationADefinition();
}

// "::mathdx::detail::operations<...>"
std::string spell_products(ASTContext& context, ArrayRef<product> products);

}  // namespace mathdx::plugin
