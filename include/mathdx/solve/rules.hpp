// Whether a solver's descriptor is valid. Only the plugin includes this.
#pragma once

#include <mathdx/kernel/common_rules.hpp>
#include <mathdx/solve/plan.hpp>

namespace mathdx::detail {

constexpr const char* name_of(solve_method method) {
  const char* const names[] = {"cholesky", "lu", "qr", "triangular"};
  return names[static_cast<int>(method)];
}

constexpr void check_solver_size(const solve_descriptor& d, fault_list& faults) {
  const number extents[] = {d.size.m, d.size.n, d.size.k};
  const char* const names[] = {"m", "n", "the number of right-hand sides"};
  for (int i = 0; i < 3; ++i) {
    if (extents[i] >= 1) continue;
    faults.add(fault{"size", {d.size, i}, "%0 is %1, but must be at least 1", {names[i], extents[i]}, 1});
    return;
  }
  if (d.size.k > max_solver_extent) {
    faults.add(
        fault{"size",
              {d.size, 2},
              "there are %0 right-hand sides, but the largest number is %1; call solve on one tile after another",
              {d.size.k, max_solver_extent}});
  } else if (d.size.m != d.size.n && (d.method.value == cholesky || d.method.value == triangular)) {
    faults.add(fault{"size",
                     {d.size, 1},
                     "the matrix is %0x%1, but %2 needs a square one; 'size' is {m, n, right-hand sides}",
                     {d.size.m, d.size.n, name_of(d.method.value)},
                     d.size.m});
  }
}

constexpr void check_method_keys(const solve_descriptor& d, fault_list& faults) {
  const solve_method method = d.method.value;
  const auto only_for = [&](bool is_misplaced, key_place key, const char* methods) {
    if (is_misplaced)
      faults.add(
          fault{"method", key, "'%0' is for %1, but the method is %2; remove it", {key.key, methods, name_of(method)}});
  };
  only_for(d.triangle.given() && (method == lu || method == qr), {d.triangle}, "cholesky and triangular");
  only_for(d.unit_diagonal.value && method != triangular, {d.unit_diagonal}, "triangular");
  only_for(d.pivoting.value && method != lu, {d.pivoting}, "lu");
  if (faults.empty() && d.triangle.given() && d.triangle.value != lower && d.triangle.value != upper)
    faults.add(fault{"value", {d.triangle}, "a solver reads one triangle, so 'triangle' is lower or upper"});
  if (d.shared.value == shared_abc)
    faults.add(fault{"shared", {d.shared}, "a solver has no C; use shared_ab, shared_a, shared_b or shared_none"});
}

constexpr void check_solver_strides(const solve_descriptor& d, fault_list& faults) {
  for (int i = 0; i < 2 && d.leading_dimension.given(); ++i) {
    const number given = i == 0 ? d.leading_dimension.a : d.leading_dimension.b;
    const arrangement order = i == 0 ? d.arrangement.a : d.arrangement.b;
    const number cols = i == 0 ? d.size.n : d.size.k;
    const number least = order == row_major ? cols : d.size.m;
    if (given >= least && given <= max_leading_dimension) continue;
    faults.add(fault{"leading-dimension",
                     {d.leading_dimension, i},
                     "leading_dimension of %0 is %1, but %0 is %2 x %3 and %4, so needs from %5 to %6",
                     {i == 0 ? "A" : "B", given, d.size.m, cols, name_of(order), least, max_leading_dimension},
                     given < least ? least : 0});
  }
}

constexpr solve_descriptor with_extents(solve_descriptor d, number m, number n) {
  d.size = {m, n, d.size.k};
  return d;
}

constexpr fault_list find_key_faults(const solve_descriptor& d) {
  fault_list faults;
  check_given(d.size, "{32, 32, 1}", faults);
  check_given(d.method, "lu", faults);
  check_given(d.arrangement, "{row_major, col_major}", faults);
  check_named(d.method.value <= triangular, {d.method}, faults);
  check_named(d.arrangement.a <= col_major && d.arrangement.b <= col_major, {d.arrangement}, faults);
  check_named(d.shared.value <= shared_none, {d.shared}, faults);
  check_common_keys(d, "a solver", faults);
  if (faults.empty()) check_solver_size(d, faults);
  if (faults.empty()) check_method_keys(d, faults);
  if (faults.empty()) check_solver_strides(d, faults);
  const int least_threads = d.execution.value == per_warp ? warp_threads : 1;
  check_range("problems-per-block", d.problems_per_block, 1, max_block_threads / least_threads, faults);
  return faults;
}

constexpr bool can_share_problems(number threads, number count) {
  if (count < 1 || threads % count != 0) return false;
  const number each = threads / count;
  return each <= warp_threads ? is_power_of_two(each) : each % warp_threads == 0 && count <= max_groups_with_barriers;
}

constexpr void check_problem_threads(const solve_descriptor& d, int threads, fault_list& faults) {
  const int count = problems_in_block(d, threads);
  const int each = suggested_problem_threads(d);
  const bool is_per_block = d.execution.value == per_block;
  // A barrier counts whole warps, so threads that sit out cannot share one with the solver's.
  const bool may_end_in_warp = is_exact_unless_refused(d) || count > 1 || threads % warp_threads == 0;
  if (is_per_block ? can_share_problems(threads, count) && may_end_in_warp : threads == count * each) return;
  if (!d.problems_per_block.given() || (count == 1 && is_per_block)) {
    const int whole = round_up(threads, warp_threads);
    faults.add(fault{"block-dim",
                     {block_key(d).key, 0},
                     "the block has %0 threads, but a solver needs whole warps%1; %2 would pass",
                     {threads, is_per_block && may_end_in_warp ? " or a power of two" : "", whole},
                     d.block_size.given() ? whole : 0});
    return;
  }
  number nearest = is_per_block ? 0 : threads / each;
  for (int distance = 1; nearest == 0; ++distance)
    nearest = can_share_problems(threads, count - distance)   ? count - distance
              : can_share_problems(threads, count + distance) ? count + distance
                                                              : 0;
  faults.add(fault{
      "problems-per-block",
      {d.problems_per_block, 0},
      is_per_block ? "problems_per_block is %0, but each problem needs a power of two up to 32 of the block's %1 "
                     "threads, or whole warps and one of %4 barriers; %2 would pass"
                   : "problems_per_block is %0, but %3 the block's %1 threads have %2; %2 would pass",
      {count, threads, nearest, d.execution.value == per_warp ? "per_warp" : "per_thread", max_groups_with_barriers},
      nearest});
}

// A lane holds its rows of a column twice: as values, and as the factors that they are multiplied by.
constexpr bool fits_registers(const solve_plan& plan) {
  return plan.rows_per_lane() * plan.words() <= lesser(plan.registers / 2, usual_solver_registers);
}

constexpr bool solver_fits(const solve_descriptor& d, architecture sm) {
  const kernel_placement placed = place_all(sm, d);
  // The suggested threads of a problem change with its size.
  fault_list faults;
  check_problem_threads(d, placed.block.threads, faults);
  return faults.empty() && placed.shared_bytes() <= shared_memory_limit(sm) &&
         fits_registers(plan_solve(d, placed.block));
}

// A square matrix shrinks as one, and another along its longer side.
constexpr void refuse_solver_size(const solve_descriptor& d, architecture sm, fault_list& faults) {
  const solve_descriptor sane = with_extents(d, size_of_solver(d).m, size_of_solver(d).n);
  const bool is_square = d.size.m == d.size.n, is_tall = d.size.m > d.size.n;
  const auto shrunk = [&](number extent) {
    return with_extents(sane, is_square || is_tall ? extent : lesser(extent, sane.size.m),
                        is_tall ? lesser(extent, sane.size.n) : extent);
  };
  const number refused = greater(sane.size.m, sane.size.n);
  number extent = largest_below(refused, [&](number x) { return solver_fits(shrunk(x), sm); });
  // Narrower panels pad less, so a few sizes may fit beyond one that does not.
  for (number beyond = extent + 2, end = lesser(extent + 2 * widest_panel, refused); beyond < end; ++beyond) {
    if (solver_fits(shrunk(beyond), sm)) extent = beyond;
  }
  const kernel_placement placed = place_all(sm, sane);
  const solve_plan plan = plan_solve(sane, placed.block);
  const int count = problems_in_block(sane, placed.block.threads);
  const mnk<number> largest = shrunk(extent).size;
  solve_descriptor without_b = shrunk(1);
  without_b.shared = shared_a;
  if (extent == 0 && !solver_fits(without_b, sm)) {
    faults.add(fault{"shared-memory",
                     d.problems_per_block.given() ? key_place{d.problems_per_block} : block_key(d),
                     "%0 problems do not fit the shared memory of %1, however small; give the block fewer",
                     {count, name_of(sm)}});
  } else if (extent == 0) {
    faults.add(
        fault{"shared-memory",
              {d.size, 2},
              "%0 right-hand sides do not fit the shared memory of %1; use '.shared = shared_a', and solve them where "
              "they lie",
              {d.size.k, name_of(sm)}});
  } else if (placed.shared_bytes() > shared_memory_limit(sm)) {
    faults.add(fault{"shared-memory",
                     {d.size},
                     count == 1
                         ? "a %0x%1 matrix does not fit the %2 bytes of shared memory of %3; the largest that does is "
                           "%4x%5"
                         : "%6 matrices of %0x%1 do not fit the %2 bytes of shared memory of %3; the largest that do "
                           "are %4x%5",
                     {d.size.m, d.size.n, shared_memory_limit(sm), name_of(sm), largest.m, largest.n, count}});
  } else {
    faults.add(fault{"registers",
                     {d.size},
                     "a column of %0 rows does not fit the registers of %1 %2; the largest matrix that does is %3x%4",
                     {d.size.m, plan.lanes(), plan.lanes() == 1 ? "thread" : "threads", largest.m, largest.n}});
  }
}

constexpr void check_fit_on(const solve_descriptor& d, architecture sm, fault_list& faults) {
  check_problem_threads(d, place_all(sm, d).block.threads, faults);
  if (faults.empty() && (greater(d.size.m, d.size.n) > max_solver_extent || !solver_fits(d, sm)))
    refuse_solver_size(d, sm, faults);
}

}  // namespace mathdx::detail
