// The rules for a pipeline with no tile, and for the forms that it names.
#pragma once

#include <mathdx/matmul/form_plans.hpp>
#include <mathdx/matmul/rules_fit.hpp>

namespace mathdx::detail {

// All forms read the same matrices, so each must start on 16 bytes. Their steps must end on common values of k.
constexpr void check_named_form(const descriptor& d, int index, fault_list& faults) {
  const key_place place{d.forms, index};
  if (!is_tile_form(d.forms[index])) {
    faults.add({"forms", place, "each value of 'forms' is a tile_form, as in '.forms = {tile_form(128, 256, 64)}'"});
    return;
  }
  const auto [m, n, k] = unpacked_form(d.forms[index]).size;
  const int narrowest = lesser(format_of(d, operand::a).bytes(), format_of(d, operand::b).bytes());
  const int unit = narrowest == 1 ? 16 : 8;
  const int least_k = promotes_partials(d) ? 128 : greater(8, 32 / narrowest_part_bytes(d));
  const auto is_extent = [&](int extent) { return extent >= unit && extent <= max_form_extent && extent % unit == 0; };
  if (!is_extent(m) || !is_extent(n)) {
    faults.add({"forms",
                place,
                "a form's %0 must be a multiple of %1 from %1 to %2",
                {is_extent(m) ? "n" : "m", unit, max_form_extent}});
  } else if (k < least_k || k > max_form_extent || (k & (k - 1)) != 0) {
    faults.add({"forms", place, "a form's k must be a power of two from %0 to %1", {least_k, max_form_extent}});
  }
}

constexpr void check_keys_beside_forms(const descriptor& d, fault_list& faults) {
  if (d.forms.given() && d.size.given()) {
    faults.add({"conflict", {d.forms}, "'forms' and 'size' are both given; keep one"});
  } else if (d.forms.given() && !d.with_pipeline.value) {
    faults.add({"pipeline", {d.forms}, "'forms' is a key of pipelines; add '.with_pipeline = true'"});
  }
  if (!has_forms(d)) return;
  const auto refuse = [&](const auto& key, const char* because) {
    if (!key.given() || !faults.empty()) return;
    const key_place place{key};
    faults.add(
        {"forms", place, "a pipeline with no 'size' takes no '%0', because %1; remove it", {place.key, because}});
  };
  refuse(d.block_dim, "each form has its own threads");
  refuse(d.block_size, "each form has its own threads");
  refuse(d.pipeline_depth, "each form has the stages that fit");
  refuse(d.schedule, "each form has its own, as in '.forms = {tile_form(128, 128, 64, ping_pong)}'");
}

constexpr void check_named_forms(const descriptor& d, fault_list& faults) {
  int count = d.forms.given() ? longest_list : 0;
  while (count > 1 && d.forms[count - 1] == 0) --count;
  for (int i = 0; i < count && faults.empty(); ++i) check_named_form(d, i, faults);
}

// The usual forms fit every architecture.
constexpr void check_forms_fit(const descriptor& d, architecture sm, fault_list& faults) {
  const form_list forms = d.forms.given() ? forms_on(d, sm) : form_list{};
  for (int i = 0; i < forms.count && faults.empty(); ++i) {
    fault_list own;
    check_fit(in_form(d, forms.all[i], sm), plan_form(d, forms.all[i], sm), own);
    for (fault found : own) {
      found.place = {d.forms, i};
      faults.add(found);
    }
  }
}

}  // namespace mathdx::detail
