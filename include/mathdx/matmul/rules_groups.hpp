// The rules for several products in a block.
#pragma once

#include <mathdx/matmul/rules_pipeline.hpp>

namespace mathdx::detail {

constexpr void check_groups(const descriptor& d, fault_list& faults) {
  check_range("products-per-block", d.products_per_block, 1, max_block_threads, faults);
}

}  // namespace mathdx::detail
