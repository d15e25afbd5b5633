// What a solver asks of its kernel, and how a problem's threads and memory are then used.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/kernel/common_keys.hpp>
#include <mathdx/kernel/group_plan.hpp>
#include <mathdx/solve/descriptor.hpp>

namespace mathdx::detail {

// Pivots are kept in 16 bits. Memory and registers set much lower limits.
inline constexpr number max_solver_extent = 1 << 14;
// A panel's steps are unrolled, so its code grows with the square of this.
inline constexpr int widest_panel = 16;
// What a thread needs beside the values of a panel or of right-hand sides.
inline constexpr int solver_working_registers = 40;
inline constexpr int usual_solver_registers = 64;

// The matrix lies in shared memory, padded with zeros to whole panels. One warp, or a part of one, factors a panel in
// registers, a row or several to a lane. Then all of the problem's warps update what follows it.
struct solve_plan {
  solve_method method = cholesky;
  format kind{};
  arrangement order = row_major;
  bool is_lower = true, has_unit_diagonal = false, pivots = false, reserves_b = false;
  int m = 1, n = 1, rhs = 1;
  int threads = 1;    // of one problem
  int registers = 0;  // of a thread, for values
  int panel = 1;      // its columns
  int rows = 1, cols = 1, ld = 1;
  // In bytes from the matrix. The scalars are QR's tau, or LU's pivots and then its order of rows.
  int scalars_at = 0, work_at = 0, b_at = 0, generation_at = 0;
  int bytes = 0;

  constexpr int words() const { return kind.bytes() / 4; }
  constexpr int lanes() const { return lesser(threads, warp_threads); }
  constexpr int warps() const { return greater(threads / warp_threads, 1); }
  constexpr int steps() const { return lesser(m, n); }
  constexpr int rows_per_lane() const { return ceil_div(m, lanes()); }
  constexpr bool is_blocked() const { return method != triangular && panel < n; }
  constexpr bool reads_triangle() const { return method == cholesky || method == triangular; }
  // Narrower panels, and the columns of a small matrix, are reflected in registers.
  constexpr bool reflects_by_products() const { return method == qr && is_blocked() && panel >= 8 && warps() > 1; }
  constexpr bool looks_ahead() const { return warps() > 1 && (method != qr || reflects_by_products()); }
  // For a panel, or for the whole inverse. With fewer than 168, which twelve warps have, ptxas spills in panels.
  constexpr int ample_registers() const {
    const number of_inverse = m == n ? ceil_div(number{m} * n * words(), threads) : 0;
    const number of_panel =
        method == triangular ? 0 : number{rows_per_lane()} * words() * (panel + 2) * (method == cholesky ? 1 : 2);
    return static_cast<int>(clamped<number>(greater(of_inverse, of_panel) + solver_working_registers,
                                            method == triangular ? 128 : 168, 255));
  }
  // Of the products that update the matrix, a warp's tile.
  constexpr int update_tile() const {
    int tile = power_of_two_up_to(clamped(lesser(rows, cols) - panel, panel, widest_panel));
    while (tile > 1 && tile * tile * words() > lanes() * lesser(registers, usual_solver_registers / 2)) tile /= 2;
    return tile;
  }
};

// Rows or columns that start an odd number of 16 bytes apart fall into different banks. Between short ones a gap would
// cut each sector of a copy into a request of its own.
constexpr int padded_leading_dimension(int along, int value_bytes) {
  if (along * value_bytes <= 64) return round_up(along * value_bytes, max_vector_bytes) / value_bytes;
  return (ceil_div(along * value_bytes, max_vector_bytes) | 1) * max_vector_bytes / value_bytes;
}

constexpr void choose_panel(solve_plan& plan) {
  const int column = plan.rows_per_lane() * plan.words();
  // Beyond eight columns, only the short steps of a real f32 Cholesky gain more than their code costs.
  const bool pads_little = (round_up(plan.n, widest_panel) - round_up(plan.n, widest_panel / 2)) * 12 <= plan.n;
  const int widest = plan.method == cholesky && plan.words() == 1 && pads_little ? widest_panel : widest_panel / 2;
  const int most_in_whole = plan.n <= 8 ? 128 : plan.n <= 12 ? 64 : 32;
  const bool is_whole = plan.n <= widest_panel && column * plan.n <= lesser(plan.registers, most_in_whole);
  const int fitting = clamped(lesser(plan.registers, usual_solver_registers) / column, 1, widest);
  plan.panel = is_whole || plan.method == triangular ? plan.n : power_of_two_up_to(lesser(fitting, plan.steps()));
  const int unit = plan.is_blocked() ? plan.panel : 1;
  plan.rows = round_up(plan.m, unit);
  plan.cols = round_up(plan.n, unit);
}

constexpr void lay_out_problem(solve_plan& plan) {
  const int value_bytes = plan.kind.bytes();
  const extents padded{plan.rows, plan.cols};
  plan.ld = padded_leading_dimension(padded.along(plan.order), value_bytes);
  number next = 0;
  const auto take = [&](number bytes) {
    const number at = next;
    next = lesser<number>(next + round_up(bytes, max_vector_bytes), 1 << 30);
    return static_cast<int>(at);
  };
  take(number{plan.ld} * padded.across(plan.order) * value_bytes);
  plan.scalars_at = take(plan.method == qr ? plan.cols * value_bytes : plan.pivots ? 2 * plan.rows * 2 : 0);
  const int work_values = plan.panel * (padded_leading_dimension(plan.cols, value_bytes) + plan.panel);
  plan.work_at = take(plan.reflects_by_products() ? work_values * value_bytes : 0);
  plan.b_at = take(plan.reserves_b ? number{plan.m} * plan.rhs * value_bytes : 0);
  plan.generation_at = take(4);
  // The problems of one warp start where the accesses of the one before leave off, on whole sectors.
  const int touched = plan.lanes() * (plan.order == row_major ? max_vector_bytes : value_bytes);
  constexpr int all_banks = 128;
  if (touched < all_banks) next += (greater(touched, 32) - next) & (all_banks - 1);
  plan.bytes = static_cast<int>(next);
}

// Larger extents are planned as the limit, to be refused.
constexpr mnk<number> size_of_solver(const solve_descriptor& d) {
  return {lesser(d.size.m, max_solver_extent), lesser(d.size.n, max_solver_extent), d.size.k};
}

// `threads` share a problem, and have `registers` each.
constexpr solve_plan plan_solve(const solve_descriptor& d, int threads, int registers) {
  solve_plan plan;
  plan.method = d.method.value;
  plan.kind = format_of_keys(d);
  plan.order = d.arrangement.a;
  plan.is_lower = d.triangle.value != upper;
  plan.has_unit_diagonal = d.unit_diagonal.value;
  plan.pivots = plan.method == lu && (d.pivoting.value || !d.pivoting.given());
  plan.m = static_cast<int>(size_of_solver(d).m);
  plan.n = static_cast<int>(size_of_solver(d).n);
  plan.rhs = static_cast<int>(d.size.k);
  plan.reserves_b =
      d.shared.given() ? d.shared.value == shared_ab || d.shared.value == shared_b : plan.rhs <= greater(plan.n / 8, 1);
  plan.threads = threads;
  plan.registers = registers - solver_working_registers;
  choose_panel(plan);
  lay_out_problem(plan);
  return plan;
}

// Few lanes share the fixed cost of a step among many problems. More hold wider panels, and keep a multiprocessor busy
// whose shared memory has room for only a few matrices.
constexpr int suggested_problem_threads(const solve_descriptor& d) {
  if (d.execution.value != per_block) return d.execution.value == per_warp ? warp_threads : 1;
  const int value_bytes = format_of_keys(d).bytes();
  const auto [m, n, rhs] = size_of_solver(d);
  const number bytes = m * n * value_bytes;
  const bool is_qr = d.method.value == qr, is_small = bytes <= (d.method.value == cholesky ? 1024 : 2048);
  const int rows_per_lane = greater((is_qr && m > 8 ? 4 : is_small ? 2 : 1) / (value_bytes > 8 ? 2 : 1), 1);
  // Twice the lanes would be mostly idle.
  const number rows = m > 16 && m <= 24 ? 16 : m;
  number threads = lesser<number>(greater(ceil_div(rows, rows_per_lane), bytes / 512), warp_threads);
  if (bytes > 20 * 1024) threads = bytes / 512;
  threads = greater(threads, m * rhs * value_bytes / 4 / (usual_solver_registers / (m > warp_threads ? 2 : 1)));
  // So that the lanes read whole sectors of several right-hand sides.
  if (rhs >= 4) threads = greater(threads, lesser<number>(m, 32 / value_bytes));
  return power_of_two_from(clamped<number>(threads, 1, 2 * warpgroup_threads));
}

constexpr bool fills_block_with_problems(const solve_descriptor& d) {
  return d.execution.value != per_block || d.problems_per_block.state == presence::suggested;
}

// The same on every architecture, since the host computes the grid from it.
constexpr int suggested_solver_block(const solve_descriptor& d) {
  int each = suggested_problem_threads(d);
  if (d.problems_per_block.given()) {
    const auto count = static_cast<int>(d.problems_per_block.value);
    if (count > max_groups_with_barriers) each = lesser(each, warp_threads);
    while (d.execution.value == per_block && each > 1 && each * count > max_block_threads) each /= 2;
    // Threads that sit out cannot share a warp with a lone problem's.
    const bool needs_warp = count == 1 && d.execution.value == per_block && !is_exact_unless_refused(d);
    return needs_warp ? greater(each, warp_threads) : each * count;
  }
  if (!fills_block_with_problems(d) || each > warp_threads) return greater(each, warp_threads);
  const number bytes = plan_solve(d, each, registers_per_thread(warpgroup_threads)).bytes;
  int threads = warpgroup_threads;
  const int least = is_exact_unless_refused(d) ? each : warp_threads;
  while (threads > least && threads / each * bytes > (threads > warp_threads ? 24 : 48) * 1024) threads /= 2;
  return threads;
}

constexpr int problems_in_block(const solve_descriptor& d, int threads) {
  if (d.problems_per_block.given()) return static_cast<int>(d.problems_per_block.value);
  if (!fills_block_with_problems(d)) return 1;
  const int each = suggested_problem_threads(d);
  return each > warp_threads ? 1 : greater(threads / power_of_two_in(threads, each), 1);
}

constexpr solve_plan plan_solve(const solve_descriptor& d, const block_plan& block) {
  return plan_solve(d, greater(block.threads / problems_in_block(d, block.threads), 1), block.registers);
}

constexpr group_plan group_of_solver(const solve_descriptor& d, const kernel_placement& placed, int index) {
  return plan_group(placed, index, d.execution.value, problems_in_block(d, placed.block.threads), 1);
}

template <int Index, auto... Ds>
struct solver;

template <>
struct family<solve_descriptor> : plain_family {
  template <int Index, auto... Ds>
  using object = solver<Index, Ds...>;

  static constexpr thread_needs threads(const solve_descriptor& d, architecture /*sm*/) {
    const int suggestion = suggested_solver_block(d);
    const int count = d.problems_per_block.given() ? static_cast<int>(d.problems_per_block.value) : 1;
    return {.block_dim = block_dim_or(d, suggestion),
            .is_given = gives_block_dim(d),
            .is_implied = d.problems_per_block.given() && d.execution.value != per_block,
            .is_exact = is_exact_unless_refused(d),
            .groups = d.execution.value == per_block ? count : 1,
            .may_divide_warps = true};
  }
  static constexpr memory_needs memory(const solve_descriptor& d, const block_plan& block) {
    const solve_plan plan = plan_solve(d, block);
    memory_needs needs{number{plan.bytes} * problems_in_block(d, block.threads) * block.consumers};
    needs.ample_registers = plan.ample_registers();
    return needs;
  }
};

}  // namespace mathdx::detail
