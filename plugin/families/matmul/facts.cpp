// What the checks of kernels are told of a product.
#include <climits>

#include <mathdx/matmul/form_plans.hpp>

#include "families/matmul/family.hpp"

namespace mathdx::plugin {

namespace {

// A form with two groups of threads has the strictest rules, and they hold on every architecture.
descriptor strictest_form(const descriptor& d) {
  constexpr architecture sm = detail::oldest_with<detail::capability::wgmma>;
  const detail::form_list forms = detail::has_forms(d) ? detail::forms_on(d, sm) : detail::form_list{};
  for (int i = 0; i < forms.count; ++i) {
    if (const descriptor one = detail::in_form(d, forms.all[i], sm); detail::consumers_of(one, sm) == 2) return one;
  }
  return d;
}

long long least_form_bytes(const descriptor& d, architecture sm) {
  const detail::form_plans plans = detail::plan_forms(d, sm);
  long long least = LLONG_MAX;
  for (const plan& form : ArrayRef(plans.all, plans.count))
    least = std::min(least, detail::fitted_alone(form.detail.operation.memory, 0).bytes());
  return least;
}

}  // namespace

product_facts matmul_family::facts(const placed_operation& placed) const {
  const descriptor strictest = strictest_form(unpack(placed.described));
  const descriptor d = detail::resolve_in(strictest, placed.kernel.block);
  const plan planned = plan_of(placed);
  const bool has_forms = detail::has_forms(d);
  const bool has_two_groups = strictest.schedule.value == ping_pong || detail::is_stacked(strictest);
  const auto numbers = [](auto... values) { return std::vector<long long>{static_cast<long long>(values)...}; };
  const auto contiguous_bytes = [&](detail::operand which) -> long long {
    return detail::extents_of(detail::tile_of(d), which).along(d.arrangement[which]) *
           detail::format_of(d, which).bytes();
  };
  const bool has_cluster = d.cluster.given();
  const bool can_rotate = planned.instruction.family == instruction_family::wgmma && !d.with_pipeline.value &&
                          planned.threads >= 2 * detail::warpgroup_threads;
  return {.scope = d.execution.value,
          .block = detail::block_dim_of(d),
          .threads = has_forms && has_two_groups ? detail::warpgroup_threads : planned.threads,
          .launch_threads = planned.launch_threads,
          .consumers = placed.kernel.block.consumers,
          .first_barrier = planned.detail.group.first_barrier,
          .first_turn = can_rotate ? placed.kernel.block.first_turn : 0,
          .static_block_dim = d.static_block_dim.value,
          .pipelined = d.with_pipeline.value,
          .ping_pong = d.with_pipeline.value && has_two_groups,
          .has_forms = has_forms,
          .least_form_bytes = has_forms ? least_form_bytes(d, placed.kernel.block.sm) : 0,
          .whole_rows = d.whole_rows.value,
          .promotes = planned.detail.math.promote || planned.detail.math.prepares_a(),
          .cluster = has_cluster ? static_cast<int>(d.cluster.m * d.cluster.n) : 1,
          .cluster_n = has_cluster ? static_cast<int>(d.cluster.n) : 1,
          .split_k = d.split_k.given() ? static_cast<int>(d.split_k.value) : 1,
          .queue_depth = detail::has_queues(d) ? static_cast<int>(d.pipeline_depth.value) : 0,
          .contiguous_bytes = {contiguous_bytes(detail::operand::a), contiguous_bytes(detail::operand::b)},
          .pipeline_keys = {{"size", numbers(d.size.m, d.size.n, d.size.k)},
                            {"precision", numbers(d.precision.a, d.precision.b, d.precision.c)},
                            {"arrangement", numbers(d.arrangement.a, d.arrangement.b, d.arrangement.c)},
                            {"b_operands", numbers(detail::b_operands_of(d))},
                            {"cluster", has_cluster ? numbers(d.cluster.m, d.cluster.n) : numbers()},
                            {"split_k", numbers(d.split_k.given() ? d.split_k.value : 0)},
                            {"schedule", numbers(d.schedule.value)},
                            {"triangle", numbers(d.triangle.value)},
                            {"whole_rows", numbers(d.whole_rows.value)}}};
}

}  // namespace mathdx::plugin
