// The row of [[mathdx::fft]].
#pragma once

#include <mathdx/fft/rules.hpp>

#include "families/group_family.hpp"

namespace mathdx::plugin {

class fft_family final : public group_family<fft_descriptor> {
 public:
  fft_family();

  detail::fault_list key_faults(const description& described) const override;
  long long registers_needed(const placed_operation& placed) const override;

  explanation explain(const placed_operation& placed) const override;
  llvm::json::Object plan_as_json(const placed_operation& placed) const override;
  std::vector<figure> draw(const placed_operation& placed) const override;

  product_facts facts(const placed_operation& placed) const override;

  void warn(session& unit, ArrayRef<product> all, int index) const override;

 private:
  static detail::fft_plan plan_of(const placed_operation& placed);
};

}  // namespace mathdx::plugin
