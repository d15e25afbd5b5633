// Carries values between Clang's constants and the plugin's own copy of the descriptor.
#pragma once

#include "base/clang.hpp"
#include "model/keys.hpp"

namespace mathdx::plugin {

// The value of a template argument of class type, or null.
const TemplateParamObjectDecl* as_object(const TemplateArgument& argument);

// Whether the headers have the version, and their descriptor the keys, that this plugin was built with.
bool headers_match_plugin(ASTContext& context);

// The values written for one key. Either `value` is set, or `complaint` says what is wrong with them.
struct key_reading {
  key_value value{};
  std::string complaint{};
  bool wants_repeating = false;  // one enumerator stands where each operand needs its own
  int culprit = -1;              // the value at fault, if it is a single one
};

key_reading read_key(ASTContext& context, int key, ArrayRef<TemplateArgument> values);

// "'size' takes three whole numbers, but this is a 'double'"
std::string wrong_type_complaint(ASTContext& context, int key, QualType written);

std::optional<descriptor> read_descriptor(const TemplateArgument& argument);

// C++ for the descriptor that means the same in any scope.
std::string spell_descriptor(ASTContext& context, const descriptor& described);

TemplateArgument descriptor_argument(ASTContext& context, const descriptor& described);

}  // namespace mathdx::plugin
