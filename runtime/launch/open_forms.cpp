#include "open_forms.hpp"

#include <algorithm>

#include "failure.hpp"
#include "validate.hpp"

namespace mathdx::detail {

status find_safe_forms(const kernel_facts& kernel, const argument* arguments, int count, number blocks,
                       unsigned& forms) {
  forms = ~0U;
  if (kernel.forms.empty()) return check_overlaps(kernel, arguments, count, blocks);
  static constexpr operation_plan smallest{.tile = {1, 1, 1}};
  if (check_overlaps(kernel, arguments, count, blocks, &smallest).ok()) return {};
  forms = 0;
  for (const operation_plan& form : kernel.forms) {
    if (check_overlaps(kernel, arguments, count, blocks, &form).ok()) forms |= 1U << form.form;
  }
  const auto area = [](const operation_plan& form) { return form.tile.m * form.tile.n; };
  if (forms != 0) return {};
  return check_overlaps(kernel, arguments, count, blocks, &*std::ranges::max_element(kernel.forms, {}, area));
}

status keep_forms_for(const kernel_facts& kernel, const pipeline_state& pipeline, number shared_bytes,
                      unsigned& forms) {
  if (kernel.forms.empty()) return {};
  const operation_plan& first = kernel.forms[0];
  const long long n = pipeline.inputs[1].given.view.cols;
  const bool needs_whole_rows = first.whole_rows && kernel.has(reduces_whole_rows);
  const bool gathers =
      first.loader == loader_kind::by_tma && (!pipeline.direct_inputs || kernel.has(transforms_inputs));
  const operation_plan* narrowest = nullptr;
  for (const operation_plan& form : kernel.forms) {
    const bool serves = fitted_alone(form.memory, shared_bytes).bytes() <= shared_bytes &&
                        (!gathers || form.form == 0) && (!needs_whole_rows || n <= form.tile.n);
    if (!serves) forms &= ~(1U << form.form);
    if ((forms >> form.form & 1) != 0 && (narrowest == nullptr || form.tile.n < narrowest->tile.n)) narrowest = &form;
  }
  if (narrowest == nullptr && gathers) {
    return bad_launch("the inputs are gathered element by element, which only the first form, ", first.tile.m, " x ",
                      first.tile.n, ", can do, but it does not fit the shared memory that is left, whole rows or an ",
                      "output in place; name one that does in 'forms'");
  }
  if (narrowest == nullptr) {
    return bad_launch("no form fits the ", shared_bytes, " bytes of shared memory that are left and has the ", n,
                      " columns or the rows that the kernel needs in one tile; use less shared memory of your own");
  }
  // The order of a row's sum depends on the form.
  if (needs_whole_rows && first.batch_invariant) forms = 1U << narrowest->form;
  return {};
}

}  // namespace mathdx::detail
