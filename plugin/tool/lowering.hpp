// The edits that turn attributes into plain C++.
#pragma once

#include "session.hpp"
#include "tool/source_editor.hpp"

namespace mathdx::plugin {

// Removes the attributes, and writes what the plugin would inject: names, bodies, launch bounds and qualifiers.
void lower_functions(session& unit, source_editor& editor);

// Tells matmul_of and launch about each function, before they first ask.
void lower_questions(session& unit, source_editor& editor);

// "::mathdx::detail::products<...>"
std::string spell_products(ASTContext& context, ArrayRef<product> products);

}  // namespace mathdx::plugin
