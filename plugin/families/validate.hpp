// Applies the rules to a function's products, and reports each fault at the token that causes it.
#pragma once

#include <mathdx/kernel/placement.hpp>

#include "model/session.hpp"

namespace mathdx::plugin {

bool validate(session& unit, ArrayRef<product> products, bool is_kernel);

// Where the product's block_dim or block_size is written.
key_spelling block_spelling(const product& one);

detail::kernel_placement place_products(ArrayRef<product> products, architecture sm);

// The descriptors as the templates see them, each with the block that the products share.
std::vector<descriptor> in_joint_block(ArrayRef<product> products);

}  // namespace mathdx::plugin
