#include "open_forms.hpp"

#include <algorithm>

#include "failure.hpp"
#include "operands.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

unsigned gathering_forms(const kernel_facts& kernel) {
  return kernel.forms[0].loader == loader_kind::by_tma ? 1U : ~0U;
}

bool fits(const operation_plan& form, const open_choices& open) {
  return fitted_alone(form.memory, open.shared_bytes).bytes() <= open.shared_bytes;
}

status find_fitting_forms(const kernel_facts& kernel, const pipeline_state& pipeline, open_choices& open) {
  const long long n = pipeline.inputs[1].given.view.cols;
  const bool needs_whole_rows = kernel.forms[0].whole_rows && kernel.has(reduces_whole_rows);
  const unsigned loading_forms = kernel.has(transforms_inputs) && !pipeline.reads_views ? gathering_forms(kernel) : ~0U;
  open.fitting_forms = loading_forms;
  const operation_plan* narrowest = nullptr;
  for (const operation_plan& form : kernel.forms) {
    if (!fits(form, open) || (needs_whole_rows && n > form.tile.n)) open.fitting_forms &= ~(1U << form.form);
    if ((open.fitting_forms >> form.form & 1) != 0 && (narrowest == nullptr || form.tile.n < narrowest->tile.n))
      narrowest = &form;
  }
  if (narrowest == nullptr) {
    return bad_launch(loading_forms == 1 ? "only the first form can call a load functor, and it does not fit the "
                                         : "no form fits the ",
                      open.shared_bytes, " bytes of shared memory that are left",
                      needs_whole_rows ? " and hold a whole row of " + std::to_string(n) : "",
                      "; use less shared memory of your own, or name other 'forms'");
  }
  // The order of a row's sum depends on the form.
  if (needs_whole_rows && kernel.forms[0].batch_invariant) open.fitting_forms = 1U << narrowest->form;
  return {};
}

status refuse_to_gather(const operation_plan& first, const open_choices& open) {
  return bad_launch("the inputs are gathered element by element, which only the first form, ", first.tile.m, " x ",
                    first.tile.n, ", can do, but it ",
                    !fits(first, open)              ? "does not fit the shared memory that is left"
                    : (open.fitting_forms & 1) == 0 ? "is not the one for these whole rows"
                                                    : "is too small for an output in place of an input",
                    "; name another first in 'forms'");
}

}  // namespace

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

status keep_forms_for(const kernel_facts& kernel, const pipeline_state& pipeline, open_choices& open) {
  if (kernel.forms.empty()) return {};
  MATHDX_TRY(find_fitting_forms(kernel, pipeline, open));
  open.forms &= open.fitting_forms;
  if (open.forms == 0) {
    return bad_launch("no form that is large enough for an output in place of an input can serve this launch; give ",
                      "the output its own memory");
  }
  if (gathers(pipeline)) open.forms &= gathering_forms(kernel);
  return open.forms != 0 ? status{} : refuse_to_gather(kernel.forms[0], open);
}

}  // namespace mathdx::detail
