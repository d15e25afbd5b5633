// The row of [[mathdx::queue]].
#pragma once

#include <mathdx/queue/plan.hpp>

#include "families/family_of.hpp"

namespace mathdx::plugin {

class queue_family final : public family_of<queue_descriptor> {
 public:
  queue_family();

  detail::fault_list key_faults(const description& described) const override;
  description in_block(const description& described, const detail::block_plan& block) const override;
  detail::fault_list faults_alone(const description& described, architecture sm) const override;
  detail::fault_list faults_in_kernel(const placed_operation& placed) const override;
  std::vector<hint> advise(const description& described, const detail::fault& fault, architecture sm) const override;
  long long registers_needed(const placed_operation& placed) const override;

  explanation explain(const placed_operation& placed) const override;
  llvm::json::Object plan_as_json(const placed_operation& placed) const override;
  std::vector<figure> draw(const placed_operation& placed) const override;

  product_facts facts(const placed_operation& placed) const override;

  void warn(session& unit, ArrayRef<product> all, int index) const override;
  std::optional<finding> signature_fault(Sema& sema, const FunctionDecl* function,
                                         const description& described) const override;

 private:
  static detail::queue_plan plan_of(const placed_operation& placed);
};

}  // namespace mathdx::plugin
