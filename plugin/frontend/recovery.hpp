// Keeps one mistake in an attribute from drawing more errors wherever its product is used.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Makes Clang silent about the name of a product whose attribute it could not parse.
void quieten_lost_names(session& unit);

// Whether the function was meant to have an attribute, and the reason that it has none has been reported.
bool lost_attribute(session& unit, const FunctionDecl* function);

// Reports each definition that lacks the attribute of its forward declaration.
void check_forward_declarations(session& unit);

// Whether a template of the headers was entered with something that has already drawn an error.
bool follows_from_error(const session& unit, const Decl* entered);

// Gives the stand-in the member names of a product and of all that it makes, invalid, which Clang lets be used in any
// way without a word. The headers may name the class before they define those, so each misuse calls this again.
void add_silent_members(session& unit);

}  // namespace mathdx::plugin
