// Right-hand sides in registers, and the two things that factors do to them: substitution and reflection.
#pragma once

#include <mathdx/solve/lanes.hpp>
#include <mathdx/solve/problem.hpp>
#include <mathdx/solve/scalars.hpp>

namespace mathdx::detail {

// A column's rows go round `down` lanes of one warp, so its steps need shuffles and no barrier.
struct columns_plan {
  int down = 1, across = 1;  // lanes
  int depth = 1, width = 0;  // of a lane's values. No width means that they do not fit
  int lanes_follow_rows = 0;
};

// The cheapest way, in instructions, to take `count` columns that lie in `order` through `steps`. Each value of a step
// costs `work` multiplications. With `at_once` the problem's threads hold all of them together.
constexpr columns_plan plan_columns(const solve_plan& plan, int count, arrangement order, int steps, int work,
                                    bool at_once = false) {
  const int words = plan.words(), arithmetic = work * words * (plan.kind.complex ? 2 : 1);
  columns_plan best;
  long long least = INT64_MAX;
  for (int down = 1; down <= plan.lanes(); down *= 2) {
    const int across = plan.lanes() / down, depth = ceil_div(plan.m, down);
    const int needed = ceil_div(count, across * plan.warps());
    const int room = plan.registers / (depth * words) - 1;
    const int usual = clamped(usual_solver_registers / (depth * words), 1, 8);
    const int rounds = at_once ? 1 : ceil_div(needed, clamped(room, 1, usual));
    const int width = ceil_div(needed, rounds);
    if (width > room || depth * words > usual_solver_registers) continue;
    const int shuffles = down == 1 ? 0 : work == 1 ? 1 : __builtin_ctz(down);
    const int step = (depth + 1) * (width * arithmetic + 2 * words) / 2 + width * words * (1 + 3 * shuffles) + 6;
    const int sectors = greater(32 / ((order == col_major ? down : across) * plan.kind.bytes()), 1);
    // The rows of a lane are unrolled, and long code is slow to build and to fetch.
    const long long code = 1LL * ceil_div(steps, down) * step;
    const long long cost = rounds * (1LL * steps * step + depth * width * 12 * sectors) * (2048 + code);
    if (cost < least) best = {down, across, depth, width, order == col_major};
    least = lesser(least, cost);
  }
  return best;
}

template <class Problem, columns_plan Plan>
struct columns {
  using value = typename Problem::value;
  static constexpr int down = Plan.down, depth = Plan.depth, width = Plan.width;
  static constexpr int row_stride = Plan.lanes_follow_rows != 0 ? 1 : Plan.across;
  static constexpr int col_stride = Plan.lanes_follow_rows != 0 ? down : 1;
  static constexpr int per_warp = Plan.across * width, per_round = per_warp * Problem::warps;

  lane_group<Problem::lanes> group{Problem::thread()};
  int own = group.lane / row_stride % down;  // among the lanes of a column
  int first_col;
  value at[depth][width];

  // The caller's part of the round that starts at a column.
  MATHDX_DEVICE explicit columns(int round)
      : first_col(round + Problem::warp() * per_warp + group.lane / col_stride % Plan.across) {}

  MATHDX_DEVICE int row(int i) const { return i * down + own; }
  MATHDX_DEVICE int col(int j) const { return first_col + j * Plan.across; }

  // Calls visit(value, row, col).
  template <class Visit>
  MATHDX_DEVICE void for_each(Visit visit) {
    // Or the places and tests of a load would wait in registers for the store.
    ptx::pin(own);
    ptx::pin(first_col);
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) {
      MATHDX_UNROLL
      for (int i = 0; i < depth; ++i) visit(at[i][j], row(i), col(j));
    }
  }

  // Solves by the lower triangle of the leading `size` rows and columns of `t`, or else by the upper.
  template <bool Lower, bool Unit, class Tensor>
  MATHDX_DEVICE void substitute(const Tensor& t, int size) {
    constexpr int order = Problem::plan.steps(), blocks = ceil_div(order, down);
    MATHDX_UNROLL
    for (int nth = 0; nth < blocks; ++nth) {
      const int block = Lower ? nth : blocks - 1 - nth;
      const reciprocal<value> divisor(!Unit && row(block) < size ? read(t, row(block), row(block)) : value(1));
      MATHDX_UNROLL
      for (int j = 0; j < width; ++j) at[block][j] = Unit ? at[block][j] : at[block][j] * divisor.before;
      const auto solved = [&](int j) MATHDX_LAMBDA { return Unit ? at[block][j] : at[block][j] * divisor.factor; };
      const int count = down == 1 ? 1 : lesser(down, size - block * down);
#pragma nounroll
      for (int step = 0; step < count; ++step) {
        const int holder = Lower ? step : count - 1 - step, k = block * down + holder;
        value known[width];
        MATHDX_UNROLL
        for (int j = 0; j < width; ++j)
          known[j] = down == 1 ? solved(j) : group.from(solved(j), group.lane + (holder - own) * row_stride);
        MATHDX_UNROLL
        for (int i = Lower ? block : 0; i < (Lower ? blocks : block + 1); ++i) {
          const bool is_open = i != block || (down > 1 && (Lower ? own > holder : own < holder));
          if (!is_open || ((i + 1) * down > order && row(i) >= order)) continue;
          value factor = read(t, row(i), k);
          if (i == block && !Unit) factor = factor * divisor.before;
          MATHDX_UNROLL
          for (int j = 0; j < width; ++j) at[i][j] = minus_product(at[i][j], factor, known[j]);
        }
      }
      MATHDX_UNROLL
      for (int j = 0; j < width; ++j) at[block][j] = solved(j);
    }
  }

  // Applies the first `count` of at most `Most` reflectors, which lie below the diagonal in the `height` rows of `v`:
  // as their product Q, or with `Adjoint` as its inverse.
  template <bool Adjoint, int Most, class Tensor>
  MATHDX_DEVICE void reflect(const Tensor& v, const value* taus, int count, int height) {
    constexpr int blocks = ceil_div(Most, down);
    MATHDX_UNROLL
    for (int nth = 0; nth < blocks; ++nth) {
      const int block = Adjoint ? nth : blocks - 1 - nth;
      const int here = lesser(down, count - block * down);
#pragma nounroll
      for (int step = 0; step < here; ++step) {
        const int holder = Adjoint ? step : here - 1 - step, k = block * down + holder;
        value vector[depth];
        MATHDX_UNROLL
        for (int i = block; i < depth; ++i) {
          const bool is_below = (i > block || own > holder) && row(i) < height;
          vector[i] = is_below ? read(v, row(i), k) : value(i == block && own == holder ? 1 : 0);
        }
        const value tau = conjugate<Adjoint>(taus[k]);
        value along[width];
        MATHDX_UNROLL
        for (int j = 0; j < width; ++j) {
          along[j] = conjugate(vector[block]) * at[block][j];
          MATHDX_UNROLL
          for (int i = block + 1; i < depth; ++i) along[j] = multiply_add(conjugate(vector[i]), at[i][j], along[j]);
        }
        group.template sum_each<down, row_stride>(along);
        MATHDX_UNROLL
        for (int j = 0; j < width; ++j) {
          const value taken = along[j] * tau;
          MATHDX_UNROLL
          for (int i = block; i < depth; ++i) at[i][j] = minus_product(at[i][j], vector[i], taken);
        }
      }
    }
  }

 private:
  template <class Tensor>
  static MATHDX_DEVICE value read(const Tensor& t, int row, int col) {
    return conjugate<Tensor::conjugated>(t.data()[t.layout()(row, col)]);
  }
};

// Calls work(columns) on the caller's part of each round, from column `first` to `end`.
template <class Columns, class Work>
MATHDX_DEVICE void for_each_round(int first, int end, int warp, Work work) {
#pragma nounroll
  for (int round = first; round + warp * Columns::per_warp < end; round += Columns::per_round) {
    Columns held(round);
    work(held);
  }
}

}  // namespace mathdx::detail
