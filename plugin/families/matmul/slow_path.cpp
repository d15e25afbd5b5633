// [mathdx-slow-path]: a precision that has tensor cores runs without them.
#include "base/target.hpp"
#include "families/matmul/family.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {

void matmul_family::warn_of_slow_path(session& unit, ArrayRef<product> all, int index) const {
  const product& one = all[index];
  for (const architecture sm : all_targets(unit.sema)) {
    const detail::kernel_placement kernel = place_products(all, sm);
    const explanation explained = explain({one.described, kernel, index});
    if (!explained.is_slow_path) continue;
    const bool is_block = plan_of({one.described, kernel, index}).threads < detail::warp_threads;
    const SourceRange range = (is_block ? one.block_spelling() : one.spelling.of("precision")).value;
    unit.report.warning({"slow-path",
                         range.getBegin(),
                         "the product runs on FMA and " + explained.shortfall(),
                         range,
                         {},
                         unit.report.current_origin().instantiations});
    return;
  }
}

}  // namespace mathdx::plugin
