// Reads an attribute's arguments, and reports what is wrong with their form.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

written_product read_arguments(session& unit, const family& kind, const ParsedAttr& attribute);

// "a part is a list of '.key = value' or a descriptor, but this has type 'int'"
std::string wrong_part_complaint(const ASTContext& context, const family& kind, QualType written);

}  // namespace mathdx::plugin
