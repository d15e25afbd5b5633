// The labels that the headers give to the language's calls and types, with MATHDX_OPERATION and MATHDX_KIND.
#pragma once

#include "base/clang.hpp"

namespace mathdx::plugin {

// "product.execute" for that member function. Empty for null and for all that has no label.
StringRef label_of(const Decl* declaration);

// The label of the function that is called.
StringRef operation_of(const CallExpr* call);

// The class that gives a type its kind: its own or its nearest base with a label. References are looked through.
const CXXRecordDecl* labelled_class(QualType type);

// "tensor" for a tensor, a reference to one, or a class derived from one. Empty for other types.
StringRef kind_of(QualType type);

}  // namespace mathdx::plugin
