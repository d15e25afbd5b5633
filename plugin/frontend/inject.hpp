// The code that an attribute stands for.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Declares the names of all of a function's attributes at the start of its body.
void inject_names(session& unit, const FunctionDecl* function, annotation& attributes);

// Opens a kernel with each product's `enter`. This is for when the parser has read the anchor, because only then has
// Clang applied __global__. An instantiation has its template's tokens, and gets none.
void inject_entry(session& unit, const FunctionDecl* function);

// For code completion, where an editor runs no plugin but the attribute's handler. Every product has the same members.
void inject_stand_in(Sema& sema, const family& kind, const IdentifierLoc& name);

// Follows a bodyless declaration with its definition.
void inject_definition(session& unit, const FunctionDecl* function, const written_product& written);

}  // namespace mathdx::plugin
