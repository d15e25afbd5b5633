// Reads the values that are written for one key, and says what is wrong with them.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

// Either `value` is set, or `complaint`.
struct key_reading {
  key_value value{};
  std::string complaint{};
  bool wants_repeating = false;  // one enumerator stands where each operand needs its own
  int culprit = -1;              // the value at fault, if it is a single one
};

key_reading read_key(ASTContext& context, const family& kind, int key, ArrayRef<TemplateArgument> values);

// "'size' takes three whole numbers, but this value has type 'double'"
std::string wrong_type_complaint(ASTContext& context, const family& kind, int key, QualType written);

}  // namespace mathdx::plugin
