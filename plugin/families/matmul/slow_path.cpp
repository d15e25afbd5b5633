// [mathdx-slow-path]: a precision that has tensor cores runs without them, or a named form without WGMMA.
#include "base/target.hpp"
#include "families/matmul/family.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {

void matmul_family::warn_of_slow_path(session& unit, ArrayRef<product> all, int index) const {
  const product& one = all[index];
  for (const architecture sm : all_targets(unit.sema)) {
    const detail::kernel_placement kernel = place_products(all, sm);
    if (detail::has(sm, detail::capability::fast_f64) &&
        plan_of({one.described, kernel, index}).detail.math.mantissa_bits > 0) {
      const SourceRange range = one.spelling.of("mantissa_bits").value;
      const std::string text = formatv(
          "on {0}, f64 itself multiplies a tile faster than i8 slices do; use 'mantissa_bits' in a pipeline, or remove "
          "it",
          detail::name_of(sm));
      unit.report.warning(
          {"slow-path", range.getBegin(), text, range, {}, unit.report.current_origin().instantiations});
      return;
    }
    const explanation explained = explain({one.described, kernel, index});
    const auto slow_form = llvm::find_if(explained.forms, [](const explanation& form) { return form.is_slow_path; });
    const bool is_in_form = slow_form != explained.forms.end();
    if (!explained.is_slow_path && !is_in_form) continue;
    const explanation& slow = is_in_form ? *slow_form : explained;
    const bool is_on_fma = StringRef(slow.instruction).starts_with("fma");
    const bool is_block = plan_of({one.described, kernel, index}).threads < detail::warp_threads;
    SourceRange range = (is_block ? one.block_spelling() : one.spelling.of("precision")).value;
    if (!is_on_fma)
      range = one.spelling.of("forms").element(is_in_form ? static_cast<int>(slow_form - explained.forms.begin()) : 0);
    unit.report.warning(
        {"slow-path",
         range.getBegin(),
         (is_on_fma ? "the product runs on FMA and " : "the form runs on mma.sync and ") + slow.shortfall(),
         range,
         {},
         unit.report.current_origin().instantiations});
    return;
  }
}

}  // namespace mathdx::plugin
