// From attributes or a descriptor, with all template arguments known, to checked products and their type.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Reports, once, that the headers are missing or are not this plugin's.
bool require_library(session& unit, const family& kind, SourceLocation at);

// The definition that holds a function's attributes: its own, or its template's. Null if there is none yet.
const FunctionDecl* written_definition(const FunctionDecl* function);

// Whether that definition carries the attribute, valid or not.
bool is_annotated(const FunctionDecl* definition);

// The products that `site`, a detail::site<...> in this function, describes.
const resolution& resolve_site(session& unit, const FunctionDecl* function, QualType site);

// The products of an annotated function, without instantiating its body.
const resolution& resolve_function(session& unit, FunctionDecl* function);

std::vector<const ClassTemplateSpecializationDecl*> products_among_arguments(const FunctionDecl* function);

// The product of a function with no attribute: the one matmul_type among its template arguments, unless there are
// several or it has a pipeline.
const resolution& resolve_template_arguments(session& unit, const FunctionDecl* function);

// The product of a matmul_type<...> that the user wrote at `at`.
resolution resolve_descriptor(session& unit, const TemplateArgument& argument, SourceLocation at);

}  // namespace mathdx::plugin
