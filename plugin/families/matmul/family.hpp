// The row of [[mathdx::matmul]]. Its members are defined in the files that are named beside them.
#pragma once

#include <mathdx/matmul/plan.hpp>

#include "families/family_of.hpp"

namespace mathdx::plugin {

class matmul_family final : public family_of<descriptor> {
 public:
  matmul_family();

  static plan plan_of(const placed_operation& placed);

  detail::fault_list key_faults(const description& described) const override;
  description in_block(const description& described, const detail::block_plan& block) const override;
  detail::fault_list faults_alone(const description& described, architecture sm) const override;
  detail::fault_list faults_in_kernel(const placed_operation& placed) const override;
  std::vector<hint> advise(const description& described, const detail::fault& fault, architecture sm) const override;
  long long registers_needed(const placed_operation& placed) const override;

  explanation explain(const placed_operation& placed) const override;
  llvm::json::Object plan_as_json(const placed_operation& placed) const override;
  std::vector<figure> draw(const placed_operation& placed) const override;  // figures.cpp

  product_facts facts(const placed_operation& placed) const override;  // facts.cpp

  void warn(session& unit, ArrayRef<product> all, int index) const override;
  std::optional<finding> signature_fault(Sema& sema, const FunctionDecl* function,  // signature.cpp
                                         const description& described) const override;

 private:
  static void warn_of_transpose_mode(session& unit, const product& one);          // deprecated.cpp
  void warn_of_slow_path(session& unit, ArrayRef<product> all, int index) const;  // slow_path.cpp
};

}  // namespace mathdx::plugin
