// A = L L^H. The upper triangle is the lower one of the transpose, whose factor is U's transpose.
#pragma once

#include <mathdx/solve/panel.hpp>

namespace mathdx::detail {

// A pivot that is not positive leaves NaN on the diagonal. The padding beyond `size` gets ones. Each column takes the
// updates of all earlier ones just before its turn, while the last root is being taken. In the other order ptxas puts
// them off until then by itself, and holds their operands.
template <class Panel>
MATHDX_DEVICE void cholesky_steps(Panel& a, int size) {
  using value = typename Panel::value;
  using real = real_of<value>;
  const auto update = [&](int col, int by) MATHDX_LAMBDA {
    const value mirrored = conjugate(a.element(col, by));
    MATHDX_UNROLL
    for (int i = col / Panel::lanes; i < Panel::depth; ++i)
      a.at[i][col] = minus_product(a.at[i][col], a.at[i][by], mirrored);
  };
  MATHDX_UNROLL
  for (int j = 0; j < Panel::steps; ++j) {
    const int top = j / Panel::lanes;
    const real pivot = a.group.from(real_part(a.at[top][j]), j % Panel::lanes);
    MATHDX_UNROLL
    for (int earlier = 0; earlier < j && j + 1 < Panel::steps; ++earlier) update(j + 1, earlier);
    const square_root<real, true> root(j < size ? pivot : 1);
    MATHDX_UNROLL
    for (int i = top; i < Panel::depth; ++i) a.at[i][j] = a.at[i][j] * root.inverse;
    if (j + 1 < Panel::steps) update(j + 1, j);
    a.at[top][j] = chosen(a.row(top) == j, value(root.value), a.at[top][j]);
  }
}

struct cholesky_method : method_without_hooks {
  template <int Depth, class Problem>
  static MATHDX_DEVICE void factor(const Problem& p, int first) {
    const auto corner = corner_of<Problem>(as_lower(p), first);
    held_panel<Problem, Depth> held(corner, Problem::plan.rows - first);
    cholesky_steps(held, p.size.rows - first);
    held.store(corner);
  }

  template <class Problem>
  static MATHDX_DEVICE void update(const Problem& p, int first, index_range cols, warp_share share) {
    constexpr int width = Problem::plan.panel;
    const auto done = piece_of<Problem::plan.rows, width, width>(as_lower(p), 0, first);
    subtract_product<true, Problem>(as_lower(p), done, transposed_tensor<true>(done),
                                    {cols.first, round_up(p.size.rows, width)}, cols, share);
  }

 private:
  template <class Problem>
  static MATHDX_DEVICE auto as_lower(const Problem& p) {
    if constexpr (Problem::plan.is_lower) {
      return p.matrix();
    } else {
      return transposed_tensor<false>(p.matrix());
    }
  }
};

}  // namespace mathdx::detail
