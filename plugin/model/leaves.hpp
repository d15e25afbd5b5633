// A key is a nest of structs. Its leaves, in order, are its elements and then its presence.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

struct leaf {
  QualType type;
  detail::number value;
};

// False if the value holds anything but integers, enumerators and bools.
bool append_leaves(QualType type, const APValue& value, SmallVectorImpl<leaf>& leaves);

// The inverse. It takes what it uses from `leaves`.
APValue from_leaves(ASTContext& context, QualType type, ArrayRef<detail::number>& leaves);

// The family's descriptor struct, as the user's file sees it, and the type of a key's elements there.
CXXRecordDecl* descriptor_class(ASTContext& context, const family& kind);
QualType element_type(ASTContext& context, const family& kind, int key);

}  // namespace mathdx::plugin
