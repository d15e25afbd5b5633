// The row of [[mathdx::matmul]]: its words, and the way to its rules and its planner.
#include "families/matmul/family.hpp"

#include <mathdx/matmul/plan_text.hpp>
#include <mathdx/matmul/rules.hpp>

#include "families/matmul/advice.hpp"
#include "families/matmul/explanation.hpp"
#include "model/session.hpp"

namespace mathdx::plugin {
namespace {

llvm::json::Value forms_as_json(const descriptor& d, architecture sm) {
  using llvm::json::Array;
  if (!detail::has_forms(d)) return nullptr;
  const detail::form_plans plans = detail::plan_forms(d, sm);
  Array forms;
  for (const plan& planned : ArrayRef(plans.all, plans.count)) {
    const detail::operation_plan& op = planned.detail.operation;
    forms.push_back(llvm::json::Object{{"size", Array{op.tile.m, op.tile.n, op.tile.k}},
                                       {"schedule", op.alternates() ? "ping_pong" : "cooperative"},
                                       {"stacked", op.is_stacked},
                                       {"swapped", planned.detail.math.swaps},
                                       {"epilogue", op.epilogue_form},
                                       {"instruction", detail::instruction_text(planned.instruction)},
                                       {"warps", Array{planned.warps.m, planned.warps.n}},
                                       {"stages", planned.stages},
                                       {"shared_bytes", planned.shared_bytes},
                                       {"accumulator_registers", planned.accumulator_registers}});
  }
  return forms;
}

}  // namespace

matmul_family::matmul_family()
    : family_of({.attribute = "matmul",
                 .descriptor = "descriptor",
                 .noun = "product",
                 .example = ".size = {32, 16, 64}",
                 .stand_in = "{.size = {64, 64, 64}, .precision = ::mathdx::f32,"
                             ".arrangement = {::mathdx::row_major, ::mathdx::col_major, ::mathdx::row_major}}",
                 .classes = {"matmul", "chosen_tile", "copying_queue", "accumulator", "tile_vector", "vector_parts"}}) {
}

plan matmul_family::plan_of(const placed_operation& placed) {
  return detail::make_plan(unpack(placed.described), placed.kernel, placed.index);
}

detail::fault_list matmul_family::key_faults(const description& described) const {
  return detail::find_key_faults(unpack(described));
}

description matmul_family::in_block(const description& described, const detail::block_plan& block) const {
  return pack(detail::in_block(unpack(described), block));
}

detail::fault_list matmul_family::faults_alone(const description& described, architecture sm) const {
  return detail::find_faults(unpack(described), sm);
}

detail::fault_list matmul_family::faults_in_kernel(const placed_operation& placed) const {
  detail::fault_list faults;
  detail::check_fit(detail::in_block(unpack(placed.described), placed.kernel.block), plan_of(placed), faults);
  return faults;
}

std::vector<hint> matmul_family::advise(const description& described, const detail::fault& fault,
                                        architecture sm) const {
  std::vector<hint> hints;
  for (const advice& option : plugin::advise(unpack(described), fault, sm)) {
    hints.push_back({option.place, option.message});
  }
  return hints;
}

long long matmul_family::registers_needed(const placed_operation& placed) const {
  return plan_of(placed).registers_needed;
}

explanation matmul_family::explain(const placed_operation& placed) const {
  const descriptor d = unpack(placed.described);
  if (detail::has_forms(d)) return explain_forms(d, placed.kernel.block.sm);
  return plugin::explain(detail::in_block(d, placed.kernel.block), plan_of(placed));
}

llvm::json::Object matmul_family::plan_as_json(const placed_operation& placed) const {
  using detail::name_of;
  using llvm::json::Array;
  const descriptor d = detail::with_tile(unpack(placed.described), placed.kernel.block.sm);
  const plan planned = plan_of(placed);
  return llvm::json::Object{
      {"size", Array{d.size.m, d.size.n, d.size.k}},
      {"forms", forms_as_json(unpack(placed.described), placed.kernel.block.sm)},
      {"precision", Array{name_of(d.precision.a), name_of(d.precision.b), name_of(d.precision.c)}},
      {"complex", detail::is_complex(d)},
      {"warps", Array{planned.warps.m, planned.warps.n}},
      {"accumulator_registers", planned.accumulator_registers}};
}

void matmul_family::warn(session& unit, ArrayRef<product> all, int index) const {
  warn_of_transpose_mode(unit, all[index]);
  warn_of_slow_path(unit, all, index);
}

}  // namespace mathdx::plugin
