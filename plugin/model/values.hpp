// Carries descriptors between Clang's constants and the plugin's descriptions.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

// The value of a template argument of class type, or null.
const TemplateParamObjectDecl* as_object(const TemplateArgument& argument);

// Whether the headers have the version, and their descriptors the keys, that this plugin was built with.
bool headers_match_plugin(ASTContext& context, family_list families);

bool is_descriptor_of(const family& kind, QualType type);

// The family whose descriptor a type is, or null.
const family* family_of_descriptor(family_list families, QualType type);

// Nothing unless it is a descriptor of one of these families.
std::optional<description> read_descriptor(family_list families, const TemplateArgument& argument);

TemplateArgument descriptor_argument(ASTContext& context, const description& described);

}  // namespace mathdx::plugin
