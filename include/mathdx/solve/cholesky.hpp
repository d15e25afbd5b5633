// A = L L^H. The upper triangle is the lower one of the transpose, whose factor is U's transpose.
#pragma once

#include <mathdx/solve/panel.hpp>
#include <mathdx/solve/update.hpp>

namespace mathdx::detail {

// A pivot that is not positive leaves NaN on the diagonal. The padding beyond `size` gets ones.
template <class Panel>
MATHDX_DEVICE void cholesky_steps(Panel& a, int size) {
  using value = typename Panel::value;
  using real = real_of<value>;
  MATHDX_UNROLL
  for (int j = 0; j < Panel::steps; ++j) {
    const int top = j / Panel::lanes;
    const real pivot = a.group.from(real_part(a.at[top][j]), j % Panel::lanes);
    const square_root<real> root(j < size ? pivot : 1);
    MATHDX_UNROLL
    for (int i = top; i < Panel::depth; ++i) a.at[i][j] = a.at[i][j] * root.inverse;
    MATHDX_UNROLL
    for (int k = j + 1; k < Panel::width; ++k) {
      const value mirrored = conjugate(a.element(k, j));
      MATHDX_UNROLL
      for (int i = k / Panel::lanes; i < Panel::depth; ++i) a.at[i][k] = minus_product(a.at[i][k], a.at[i][j], mirrored);
    }
    a.at[top][j] = chosen(a.row(top) == j, value(root.value), a.at[top][j]);
  }
}

template <class Problem>
MATHDX_DEVICE void factor_cholesky(const Problem& p) {
  constexpr int width = Problem::plan.panel, padded = Problem::plan.rows;
  const auto matrix = [&]() MATHDX_LAMBDA {
    if constexpr (Problem::plan.is_lower) {
      return p.matrix();
    } else {
      return transposed_tensor<false>(p.matrix());
    }
  }();
  const auto factor = [&](int first) MATHDX_LAMBDA {
    const auto corner = piece_of<padded, width, Problem::plan.is_blocked() ? width : max_vector_bytes>(matrix, first, first);
    panel<Problem> held(corner, padded - first);
    cholesky_steps(held, p.size.rows - first);
    held.store(corner);
  };
  const auto update = [&](auto first) MATHDX_LAMBDA {
    const index_range rest{first + width, round_up(p.size.rows, width)};
    if (rest.first >= rest.end) return;
    const auto done = piece_of<padded, width, width>(matrix, 0, first);
    subtract_product<true>(p, matrix, done, transposed_tensor<true>(done), rest, rest);
    Problem::threads::sync();
  };
  for_each_panel(p, factor, update);
}

}  // namespace mathdx::detail
