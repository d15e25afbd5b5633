// The headers' placement of a function's attributes, whatever their families.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

detail::kernel_placement place_products(ArrayRef<product> products, architecture sm);

bool has_pipeline(ArrayRef<product> products);

struct siblings {
  std::vector<product> all;
  int index;
};

// The attributes of the function in which an object of this type is declared, and its place among them.
siblings siblings_of(const session& unit, const CXXRecordDecl* object);

}  // namespace mathdx::plugin
