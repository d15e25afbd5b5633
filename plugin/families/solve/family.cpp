// The row of [[mathdx::solve]]: its words, its plan in words, and its warning of too few threads.
#include "families/solve/family.hpp"

#include <mathdx/matmul/instructions.hpp>

#include "base/target.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

std::string method_in_words(const detail::solve_plan& plan) {
  std::string text = detail::name_of(plan.method);
  if (plan.reads_triangle()) text += plan.is_lower ? ", lower" : ", upper";
  if (plan.has_unit_diagonal) text += ", unit diagonal";
  if (plan.method == lu) text += plan.pivots ? " with pivoting" : " without pivoting";
  return text;
}

std::string steps_in_words(const detail::solve_plan& plan, architecture sm) {
  if (plan.method == triangular) return "substitution in registers";
  if (!plan.is_blocked()) return "one panel in registers";
  const std::string panels = formatv("panels of {0} in registers", plan.panel);
  if (plan.method == qr && !plan.reflects_by_products()) return panels + ", updates by single reflectors";
  const precision part = plan.kind.part;
  const bool has_tensor_cores =
      plan.lanes() == detail::warp_threads &&
      detail::find_instruction(instruction_family::mma, {part, part, part}, sm) != detail::no_instruction;
  return formatv("{0}, updates by {1}x{1}x{2} products on {3}", panels, plan.update_tile(), plan.panel,
                 has_tensor_cores ? "mma.sync" : "fma");
}

}  // namespace

solve_family::solve_family()
    : group_family({.attribute = "solve",
                    .descriptor = "solve_descriptor",
                    .noun = "solver",
                    .example = ".size = {32, 32, 1}",
                    .stand_in = "{.size = {32, 32, 1}, .precision = ::mathdx::f32, .method = ::mathdx::qr,"
                                ".arrangement = {::mathdx::row_major, ::mathdx::col_major}}",
                    .classes = {"solver", "factors"}}) {}

detail::solve_plan solve_family::plan_of(const placed_operation& placed) {
  return detail::plan_solve(unpack(placed.described), placed.kernel.block);
}

detail::fault_list solve_family::key_faults(const description& described) const {
  return detail::find_key_faults(unpack(described));
}

long long solve_family::registers_needed(const placed_operation& placed) const {
  const detail::solve_plan plan = plan_of(placed);
  const int columns = plan.method == triangular ? 2 : std::max(plan.panel, 2);
  return detail::solver_working_registers + 1LL * plan.rows_per_lane() * plan.words() * columns;
}

explanation solve_family::explain(const placed_operation& placed) const {
  const detail::solve_plan plan = plan_of(placed);
  const int problems = placed.kernel.block.threads / plan.threads;
  return {.subject = formatv("{0}x{1}, {2}, {3}, {4}", plan.m, plan.n, counted(plan.rhs, "right-hand side"),
                             name_of_values(plan.kind), method_in_words(plan)),
          .instruction = steps_in_words(plan, placed.kernel.block.sm),
          .resources = formatv("{0} of {1}, {2} shared bytes", counted(problems, "problem"),
                               counted(plan.threads, "thread"), placed.kernel.slots[placed.index].bytes())};
}

llvm::json::Object solve_family::plan_as_json(const placed_operation& placed) const {
  const detail::solve_plan plan = plan_of(placed);
  return llvm::json::Object{{"attribute", words.attribute},
                            {"size", llvm::json::Array{plan.m, plan.n, plan.rhs}},
                            {"precision", detail::name_of(plan.kind.part)},
                            {"complex", plan.kind.complex},
                            {"method", detail::name_of(plan.method)},
                            {"problems_per_block", placed.kernel.block.threads / plan.threads},
                            {"threads_per_problem", plan.threads},
                            {"panel", plan.panel}};
}

std::vector<figure> solve_family::draw(const placed_operation& placed) const {
  const detail::solve_plan plan = plan_of(placed);
  const auto offset = [plan](int row, int col) -> long long {
    return (plan.order == row_major ? 1LL * row * plan.ld + col : 1LL * col * plan.ld + row) * plan.kind.bytes();
  };
  return {{formatv("A by bank: {0}x{1}, {2}, ld {3}", plan.m, plan.n, detail::name_of(plan.order), plan.ld), "banks",
           plan.m, plan.n, offset}};
}

product_facts solve_family::facts(const placed_operation& placed) const {
  const solve_descriptor given = unpack(placed.described);
  product_facts known = facts_of_group(placed, detail::group_of_solver(given, placed.kernel, placed.index),
                                       "problems_per_block", "problem_index");
  known.shares_factors = !given.shared.given() || given.shared.value != shared_b;
  return known;
}

// Few threads have narrow panels, and leave a multiprocessor with few warps.
void solve_family::warn(session& unit, ArrayRef<product> all, int index) const {
  const product& one = all[index];
  solve_descriptor free = unpack(one.described);
  free.execution = per_block;
  const int suggested_threads = detail::suggested_problem_threads(free);
  for (const architecture sm : all_targets(unit.sema)) {
    const detail::solve_plan plan = plan_of({one.described, place_products(all, sm), index});
    if (plan.threads * 8 > suggested_threads || plan.m <= detail::widest_panel) continue;
    const SourceRange range = one.spelling.of("size").value;
    return unit.report.warning(
        {"slow-path",
         range.getBegin(),
         formatv("a {0}x{1} matrix has {2}, which is slow; {3} would suit it, as with '.execution = per_block' and "
                 "'.problems_per_block = suggested'",
                 plan.m, plan.n, counted(plan.threads, "thread"), suggested_threads),
         range,
         {},
         unit.report.current_origin().instantiations});
  }
}

}  // namespace mathdx::plugin
