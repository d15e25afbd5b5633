// The row of [[mathdx::solve]].
#pragma once

#include <mathdx/solve/rules.hpp>

#include "families/group_family.hpp"

namespace mathdx::plugin {

class solve_family final : public group_family<solve_descriptor> {
 public:
  solve_family();

  detail::fault_list key_faults(const description& described) const override;
  long long registers_needed(const placed_operation& placed) const override;

  explanation explain(const placed_operation& placed) const override;
  llvm::json::Object plan_as_json(const placed_operation& placed) const override;
  std::vector<figure> draw(const placed_operation& placed) const override;

  product_facts facts(const placed_operation& placed) const override;

  void warn(session& unit, ArrayRef<product> all, int index) const override;

 private:
  static detail::solve_plan plan_of(const placed_operation& placed);
};

}  // namespace mathdx::plugin
