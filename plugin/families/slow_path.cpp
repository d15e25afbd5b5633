// [mathdx-slow-path]: a precision that has tensor cores runs without them.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "families/explanation.hpp"
#include "families/validate.hpp"

namespace mathdx::plugin {

void check_slow_path(session& unit, const product& one, const descriptor& joint) {
  for (const architecture sm : all_targets(unit.sema)) {
    const explanation explained = explain(joint, sm);
    if (!explained.lost_tensor_cores) continue;
    const bool is_block = explained.planned.threads < detail::warp_threads;
    const SourceRange range = (is_block ? block_spelling(one) : one.spelling.of("precision")).value;
    unit.report.warning({"slow-path",
                         range.getBegin(),
                         "the product runs on FMA and " + describe_shortfall(explained),
                         range,
                         {},
                         unit.report.current_origin().instantiations});
    return;
  }
}

}  // namespace mathdx::plugin
