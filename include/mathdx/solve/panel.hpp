// A few columns of the matrix, from the diagonal down, in the registers of one warp or of a part of one.
#pragma once

#include <mathdx/solve/lanes.hpp>
#include <mathdx/solve/problem.hpp>
#include <mathdx/solve/scalars.hpp>
#include <mathdx/solve/update.hpp>

namespace mathdx::detail {

// Lane l holds rows l, l + lanes and so on, so that all have work until the last steps.
template <class Problem, int Depth>
struct held_panel {
  using value = typename Problem::value;
  static constexpr int lanes = Problem::lanes;
  static constexpr int width = Problem::plan.panel, depth = Depth;
  static constexpr int steps = lesser(width, Problem::plan.m);

  lane_group<lanes> group{Problem::thread()};
  value at[depth][width]{};
  int height;  // to the end of the padded matrix

  // `corner` starts on the diagonal.
  template <class Tensor>
  MATHDX_DEVICE held_panel(const Tensor& corner, int rows_left) : height(rows_left) {
    constexpr int run = run_in<Tensor>;
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (row(i) >= height) continue;
      MATHDX_UNROLL
      for (int j = 0; j < width; j += run) {
        const auto read = read_run<run>(corner, row(i), j);
        MATHDX_UNROLL
        for (int nth = 0; nth < run; ++nth) at[i][j + nth] = convert<value>(read.values[nth]);
      }
    }
  }

  MATHDX_DEVICE int row(int i) const { return i * lanes + group.lane; }
  // Both are constants once the steps are unrolled.
  MATHDX_DEVICE value element(int row, int col) const { return group.from(at[row / lanes][col], row % lanes); }

  // Each row at place(i).
  template <class Tensor, class Place>
  MATHDX_DEVICE void store(const Tensor& corner, Place place) {
    constexpr int run = run_in<Tensor>;
    // Or the updates of a row would sink into the branch that stores it, and all their operands wait in registers.
    MATHDX_UNROLL
    for (int i = 0; i < depth * width; ++i) pin_value(at[i / width][i % width]);
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      if (row(i) >= height) continue;
      MATHDX_UNROLL
      for (int j = 0; j < width; j += run)
        write_run<run>(corner, place(i), j, [&](int nth) MATHDX_LAMBDA { return at[i][j + nth]; });
    }
  }
  template <class Tensor>
  MATHDX_DEVICE void store(const Tensor& corner) {
    store(corner, [&](int i) MATHDX_LAMBDA { return row(i); });
  }

 private:
  template <class Tensor>
  static constexpr int run_in =
      Tensor::layout_type::order == row_major ? power_of_two_in(width, static_run<Tensor>) : 1;
};

// The panel at (first, first) of a matrix, and all below it.
template <class Problem, class Tensor>
MATHDX_DEVICE auto corner_of(const Tensor& matrix, int first) {
  constexpr int width = Problem::plan.panel;
  return piece_of<Problem::plan.rows, width, Problem::plan.is_blocked() ? width : max_vector_bytes>(matrix, first,
                                                                                                    first);
}

// Where other warps wait for a panel, its later and shorter ones have code of their own.
template <class Method, class Problem>
MATHDX_DEVICE void factor_panel(const Problem& p, int first) {
  constexpr int depth = Problem::plan.rows_per_lane(), half = ceil_div(depth, 2);
  if constexpr (Problem::warps > 1 && depth > 2 && Problem::plan.cols * 2 > Problem::plan.rows) {
    if (Problem::plan.rows - first <= half * Problem::lanes) return Method::template factor<half>(p, first);
  }
  Method::template factor<depth>(p, first);
}

// `Method` has `factor` for a panel, by one warp; `update` for some columns after it, by some warps; and `prepare` and
// `finish` around the updates, by all. Once the next panel is up to date, one warp factors it while the others go on.
template <class Method, class Problem>
MATHDX_DEVICE void factor_by_panels(const Problem& p) {
  using threads = typename Problem::threads;
  constexpr int width = Problem::plan.panel, warps = Problem::warps, tile = Problem::plan.update_tile();
  [[maybe_unused]] const int end = round_up(p.size.cols, width);
  if constexpr (!Problem::plan.is_blocked()) {
    if (p.warp() == 0) factor_panel<Method>(p, 0);
    threads::sync();
  } else if constexpr (!Problem::plan.looks_ahead()) {
#pragma nounroll
    for (int first = 0; first < p.steps(); first += width) {
      if (p.warp() == 0) factor_panel<Method>(p, first);
      threads::sync();
      Method::prepare(p, first, end);
      if (first + width >= end) break;
      Method::update(p, first, {first + width, end}, {p.warp(), warps});
      threads::sync();
    }
  } else {
#pragma nounroll
    for (int first = -width; first < p.steps(); first += width) {
      const int next = first + width;
      // The warps of a problem have different schedulers, so they take turns.
      const int place = static_cast<int>(static_cast<unsigned>(p.warp() + next / width) % warps);
      const int strip_end = next < end ? next + greater((end - next - 1) % tile + 1, width) : end;
      if (first >= 0) Method::prepare(p, first, end);
#pragma nounroll
      for (int is_late = first < 0 ? 1 : 0; is_late < 2; ++is_late) {
        const bool has_panel = is_late != 0 && next < p.steps();
        const index_range cols = is_late != 0 ? index_range{strip_end, end} : index_range{next, strip_end};
        if (has_panel && place == warps - 1) {
          factor_panel<Method>(p, next);
        } else if (first >= 0 && cols.first < cols.end) {
          Method::update(p, first, cols, {place, has_panel ? warps - 1 : warps});
        }
        threads::sync();
      }
      if (first >= 0) Method::finish(p, first, end);
    }
  }
}

struct method_without_hooks {
  template <class Problem>
  static MATHDX_DEVICE void prepare(const Problem& /*p*/, int /*first*/, int /*end*/) {}
  template <class Problem>
  static MATHDX_DEVICE void finish(const Problem& /*p*/, int /*first*/, int /*end*/) {}
};

}  // namespace mathdx::detail
