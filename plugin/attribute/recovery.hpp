// Keeps one mistake in an attribute from drawing more errors wherever its product is used.
#pragma once

#include "session.hpp"

namespace mathdx::plugin {

// Makes Clang silent about the name of a product whose attribute it could not parse.
void quieten_lost_names(session& unit);

// Whether the function was meant to have an attribute, and the reason that it has none has been reported.
bool lost_attribute(session& unit, const FunctionDecl* function);

// Reports each definition that lacks the attribute of its forward declaration.
void check_forward_declarations(session& unit);

// Gives a class the member names of a product, all invalid, which Clang lets be used in any way without a word.
void add_silent_members(Sema& sema, CXXRecordDecl* stand_in);

}  // namespace mathdx::plugin
