// What factors do to right-hand sides: solves, the inverse, and products with Q.
#pragma once

#include <mathdx/solve/action.hpp>
#include <mathdx/solve/columns.hpp>
#include <mathdx/solve/overlap.hpp>

namespace mathdx::detail {

// The rows of a pivoted LU are in their order already, and stay so.
template <solver_action Action, class Problem, class Columns>
MATHDX_DEVICE void act_on_columns(const Problem& p, Columns& x) {
  constexpr solve_method method = Problem::plan.method;
  constexpr bool is_lower = Problem::plan.is_lower, is_unit = Problem::plan.has_unit_diagonal;
  constexpr bool is_adjoint = Action.mode != non_transposed;
  constexpr int most = Problem::plan.steps();
  const auto a = p.matrix();
  const auto adjoint = transposed_tensor<true>(a);
  const int n = p.size.cols;
  if constexpr (Action.only_q) {
    x.template reflect<is_adjoint, most>(a, p.taus(), p.steps(), p.size.rows);
  } else if constexpr (method == triangular && is_adjoint) {
    x.template substitute<!is_lower, is_unit>(adjoint, n);
  } else if constexpr (method == triangular) {
    x.template substitute<is_lower, is_unit>(a, n);
  } else if constexpr (method == cholesky && is_lower) {
    x.template substitute<true, false>(a, n);
    x.template substitute<false, false>(adjoint, n);
  } else if constexpr (method == cholesky) {
    x.template substitute<true, false>(adjoint, n);
    x.template substitute<false, false>(a, n);
  } else if constexpr (is_adjoint) {
    x.template substitute<true, false>(adjoint, n);
    if constexpr (method == lu) x.template substitute<false, true>(adjoint, n);
    if constexpr (method == qr) x.template reflect<false, most>(a, p.taus(), p.steps(), p.size.rows);
  } else {
    if constexpr (method == lu) x.template substitute<true, true>(a, n);
    if constexpr (method == qr) x.template reflect<true, most>(a, p.taus(), p.steps(), p.size.rows);
    x.template substitute<false, false>(a, n);
  }
}

template <bool Exchanged, class Problem>
MATHDX_DEVICE int row_of_operand(const Problem& p, int row) {
  if constexpr (Exchanged && Problem::plan.pivots) return row < p.size.rows ? p.row_order()[row] : row;
  return row;
}

// Calls visit(tensor, value, row among the held ones, row, col) on the caller's values. A tile of a matrix mostly has a
// step of 1, and then needs only one address for each row or column.
template <bool Exchanged, class Problem, class Columns, class Tensor, class Visit>
MATHDX_DEVICE void for_each_in(const Problem& p, Columns& held, const Tensor& t, Visit visit) {
  const auto walk = [&](const auto& in) MATHDX_LAMBDA {
    held.for_each([&](auto& x, int row, int col)
                      MATHDX_LAMBDA { visit(in, x, row, row_of_operand<Exchanged>(p, row), col); });
  };
  if constexpr (Tensor::layout_type::form.step == at_run_time && !is_mapped<typename Tensor::layout_type>) {
    if (t.layout().step == 1) return walk(with_fresh_strides(as_whole_with_unit_step(t)));
  }
  walk(with_fresh_strides(t));
}

// Beyond `inside`, shared memory gets zeros if it `Clears`, as it does from a copy.
template <bool Exchanged, bool Conjugate, bool Clears, class Problem, class Columns, class Tensor>
MATHDX_DEVICE void store_columns(const Problem& p, Columns& held, const Tensor& to, extents inside) {
  using value = typename Problem::value;
  const bool clears = Clears && !Tensor::layout_type::global && __isShared(to.data());
  const extents valid = to.layout().valid(),
                written = clears ? valid : extents{lesser(valid.rows, inside.rows), lesser(valid.cols, inside.cols)};
  for_each_in<Exchanged>(p, held, to, [&](const auto& t, const value& x, int own_row, int row, int col) MATHDX_LAMBDA {
    const value kept =
        chosen(!clears || (own_row < inside.rows && col < inside.cols), conjugate<Conjugate>(x), value(0));
    if (row < written.rows && col < written.cols) write_run<1>(t, row, col, [&](int) MATHDX_LAMBDA { return kept; });
  });
}

template <class Problem>
constexpr int work_of_a_step() {
  return Problem::plan.method == qr ? 2 : 1;
}

// A transpose is the adjoint between two conjugations.
template <solver_action Action, bool InPlace, class Problem, class B, class X>
MATHDX_DEVICE void apply_factors(const Problem& p, const B& b, const X& x) {
  using value = typename Problem::value;
  constexpr bool is_adjoint = Action.mode != non_transposed, conjugates = Action.mode == transposed;
  constexpr columns_plan plan =
      plan_columns(Problem::plan, B::cols, X::layout_type::order, Problem::plan.steps(), work_of_a_step<Problem>());
  const extents given = inside_of(b);
  const int rows_in = is_adjoint && !Action.only_q ? p.size.cols : p.size.rows;
  const int rows_out = is_adjoint || Action.only_q || InPlace ? p.size.rows : p.size.cols;
  if (p.holds(b) || p.holds(x)) ptx::trap_operand_overlaps_factors();
  // A single warp in a single round has read all of B before it writes.
  if constexpr (!InPlace && (Problem::warps > 1 || B::cols > columns<Problem, plan>::per_round)) {
    const extents room = x.layout().valid();
    if (crosses(b, {lesser(rows_in, given.rows), given.cols}, x,
                {lesser(rows_out, room.rows), lesser(given.cols, room.cols)}))
      ptx::trap_solution_overlaps_b();
  }
  const bool clears = !InPlace && !X::layout_type::global;
  for_each_round<columns<Problem, plan>>(0, clears ? B::cols : given.cols, p.warp(), [&](auto& held) MATHDX_LAMBDA {
    for_each_in<!is_adjoint>(p, held, b, [&](const auto& t, value& own, int, int row, int col) MATHDX_LAMBDA {
      own = value(0);
      if (row < lesser(rows_in, b.layout().valid().rows) && col < given.cols)
        own = conjugate<conjugates>(convert<value>(read_run<1>(t, row, col).values[0]));
    });
    act_on_columns<Action>(p, held);
    if constexpr (Problem::plan.pivots || !InPlace) held.group.sync();
    store_columns<is_adjoint, conjugates, !InPlace>(p, held, x, {rows_out, given.cols});
  });
}

template <class Problem, class Columns>
MATHDX_DEVICE void invert_columns(const Problem& p, Columns& held) {
  using value = typename Problem::value;
  held.for_each([&](value& x, int row, int col)
                    MATHDX_LAMBDA { x = value(row_of_operand<true>(p, row) == col && col < p.size.cols ? 1 : 0); });
  act_on_columns<solver_action{}>(p, held);
}

template <class Problem, class Tensor>
MATHDX_DEVICE void store_inverse(const Problem& p, const Tensor& to) {
  constexpr int n = Problem::plan.n;
  constexpr columns_plan plan =
      plan_columns(Problem::plan, n, Tensor::layout_type::order, n, work_of_a_step<Problem>());
  if (p.holds(to)) ptx::trap_operand_overlaps_factors();
  const auto invert = [&](auto& held) MATHDX_LAMBDA {
    invert_columns(p, held);
    store_columns<false, false, true>(p, held, to, p.size);
  };
  for_each_round<columns<Problem, plan>>(0, Tensor::layout_type::global ? p.size.cols : n, p.warp(), invert);
}

// All of the inverse is in registers before any of it overwrites the factors.
template <class Problem>
MATHDX_DEVICE void invert_in_place(const Problem& p) {
  constexpr int n = Problem::plan.n;
  constexpr columns_plan plan = plan_columns(Problem::plan, n, Problem::plan.order, n, work_of_a_step<Problem>(), true);
  if constexpr (plan.width == 0) {
    misuse<"registers",
           "inverse() replaces the factors, so all its %0x%0 values must fit the registers of %1 threads; give the "
           "problem more threads, or name a place with inverse(tensor)",
           value<n>, value<Problem::threads::threads>>{};
  } else {
    columns<Problem, plan> held(0);
    invert_columns(p, held);
    Problem::threads::sync();
    store_columns<false, false, true>(p, held, p.template matrix<n, n>(), p.size);
  }
}

}  // namespace mathdx::detail
