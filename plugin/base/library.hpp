// The declarations of <mathdx/mathdx.hpp>, as the user's translation unit sees them.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

// Finds `mathdx::NAME` or `mathdx::detail::NAME`. Null if the header has not been included.
NamedDecl* find_in_library(ASTContext& context, StringRef name);

// Whether a declaration lies within namespace mathdx, at any depth.
bool is_ours(const Decl* declaration);
bool is_ours(const Decl* declaration, StringRef name);

// The specialisation of our class template `name` that `type` is, or null.
const ClassTemplateSpecializationDecl* as_specialization(QualType type, StringRef name);

// Whether a location lies in one of our headers.
bool in_library(ASTContext& context, SourceLocation location);

// The member `name` of a class or of its bases, or null.
NamedDecl* find_member(Sema& sema, QualType type, StringRef name);

// The value of a static constexpr member.
std::optional<long long> member_value(Sema& sema, QualType type, StringRef name);

// Whether a parameter's type is a pipeline, or another class that asks to stay in the kernel's parameter space.
bool is_grid_constant_type(Sema& sema, QualType type);

// The name, with `<...>` for template arguments that are too long to read.
std::string shortened(std::string name);

// A type as users would write it.
std::string print_type(QualType type, const ASTContext& context);

}  // namespace mathdx::plugin
