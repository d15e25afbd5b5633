// -Rpass=mathdx: each product's plan, once for each GPU.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "families/explanation.hpp"

namespace mathdx::plugin {

void remark_on_plan(session& unit, const product& one, const descriptor& joint) {
  const std::optional<architecture> sm = device_target(unit.sema);
  if (!sm || !unit.report.wants_remarks()) return;
  const explanation explained = explain(joint, *sm);
  const std::string name = one.name.empty() ? "" : "'" + one.name + "' ";
  finding found{"", one.spelling.at,
                formatv("{0}({1}) on {2}: {3}, {4}", name, describe_product(joint), detail::name_of(*sm),
                        explained.instruction, describe_resources(explained.planned))};
  if (!explained.passed_over.empty()) found.notes.push_back({found.at, describe_shortfall(explained)});
  unit.report.remark(found);
}

}  // namespace mathdx::plugin
