// A few columns of the matrix, from the diagonal down, in the registers of one warp or of a part of one.
#pragma once

#include <mathdx/solve/lanes.hpp>
#include <mathdx/solve/problem.hpp>
#include <mathdx/solve/scalars.hpp>

namespace mathdx::detail {

// Lane l holds rows l, l + lanes and so on, so that all have work until the last steps.
template <class Problem>
struct panel {
  using value = typename Problem::value;
  static constexpr int lanes = Problem::lanes;
  static constexpr int width = Problem::plan.panel, depth = Problem::plan.rows_per_lane();
  static constexpr int steps = lesser(width, Problem::plan.m);

  lane_group<lanes> group{Problem::threads::thread()};
  value at[depth][width];
  int height;  // to the end of the padded matrix

  // `corner` starts on the diagonal.
  template <class Tensor>
  MATHDX_DEVICE panel(const Tensor& corner, int rows_left) : height(rows_left) {
    constexpr int run = run_in<Tensor>;
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      MATHDX_UNROLL
      for (int j = 0; j < width; j += run) {
        detail::run<format_in<value>, run> read{};
        if (row(i) < height) read = read_run<run>(corner, row(i), j);
        MATHDX_UNROLL
        for (int nth = 0; nth < run; ++nth) at[i][j + nth] = convert<value>(read.values[nth]);
      }
    }
  }

  MATHDX_DEVICE int row(int i) const { return i * lanes + group.lane; }
  // Both are constants once the steps are unrolled.
  MATHDX_DEVICE value element(int row, int col) const { return group.from(at[row / lanes][col], row % lanes); }

  template <class Tensor>
  MATHDX_DEVICE void store_row(int i, const Tensor& corner, int to) const {
    constexpr int run = run_in<Tensor>;
    MATHDX_UNROLL
    for (int j = 0; j < width; j += run) {
      if (row(i) < height) write_run<run>(corner, to, j, [&](int nth) MATHDX_LAMBDA { return at[i][j + nth]; });
    }
  }
  template <class Tensor>
  MATHDX_DEVICE void store(const Tensor& corner) const {
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) store_row(i, corner, row(i));
  }

 private:
  template <class Tensor>
  static constexpr int run_in =
      Tensor::layout_type::order == row_major ? power_of_two_in(width, static_run<Tensor>) : 1;
};

// Calls factor(first) on each panel, by one warp, and then update(first) by all, if columns follow it.
template <class Problem, class Factor, class Update>
MATHDX_DEVICE void for_each_panel(const Problem& p, Factor factor, Update update) {
  if constexpr (!Problem::plan.is_blocked()) {
    if (p.warp() == 0) factor(0);
    Problem::threads::sync();
  } else {
#pragma nounroll
    for (int first = 0; first < p.steps(); first += Problem::plan.panel) {
      // The warps of a problem have different schedulers, so they take turns.
      if (p.warp() == first / Problem::plan.panel % Problem::warps) factor(first);
      Problem::threads::sync();
      update(first);
    }
  }
}

}  // namespace mathdx::detail
