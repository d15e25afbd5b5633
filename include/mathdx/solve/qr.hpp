// A = Q R by Householder reflectors I - tau v v^H, with LAPACK's signs and layout.
#pragma once

#include <mathdx/solve/columns.hpp>
#include <mathdx/solve/panel.hpp>
#include <mathdx/solve/update.hpp>

namespace mathdx::detail {

// Turns column j into its reflector, and gives tau. `vector` also has its one, and zeros above that.
template <class Panel, class T>
MATHDX_DEVICE T make_reflector(Panel& a, int j, T (&vector)[Panel::depth]) {
  using real = real_of<T>;
  const int top = j / Panel::lanes;
  // The squares of a column overflow or vanish long before its values do.
  unsigned largest = a.row(top) >= j ? exponent_word(a.at[top][j]) : 0;
  MATHDX_UNROLL
  for (int i = top + 1; i < Panel::depth; ++i) largest = greater(largest, exponent_word(a.at[i][j]));
  const T head = a.element(j, j);
  const exact_scale<real> scale(a.group.greatest(largest));
  real below = 0;
  MATHDX_UNROLL
  for (int i = top; i < Panel::depth; ++i) {
    vector[i] = chosen(i > top || a.row(i) > j, a.at[i][j] * scale.down, T(0));
    below += squared_magnitude(vector[i]);
  }
  below = a.group.sum(below);
  const T alpha = head * scale.down;
  const bool is_needless = below == 0 && imaginary_part(alpha) == 0;
  const square_root<real> length(is_needless ? 1 : below + squared_magnitude(alpha));
  const real sign = -copysign(real(1), real_part(alpha));
  const T distance = alpha - T(sign * length.value);
  T factor = T(1 / real_part(distance));
  if constexpr (format_in<T>.complex) factor = conj(distance) * (1 / squared_magnitude(distance));
  factor = chosen(is_needless, T(0), factor);
  MATHDX_UNROLL
  for (int i = top; i < Panel::depth; ++i) {
    vector[i] = vector[i] * factor;
    a.at[i][j] = chosen(i > top || a.row(i) > j, vector[i], a.at[i][j]);
  }
  vector[top] = chosen(a.row(top) == j, T(1), vector[top]);
  a.at[top][j] = chosen(a.row(top) == j && !is_needless, T(sign * length.value * scale.up), a.at[top][j]);
  return chosen(is_needless, T(0), distance * (-sign * length.inverse));
}

template <class Panel, class T>
MATHDX_DEVICE void qr_steps(Panel& a, T* taus) {
  MATHDX_UNROLL
  for (int j = 0; j < Panel::steps; ++j) {
    const int top = j / Panel::lanes;
    T vector[Panel::depth];
    const T tau = make_reflector(a, j, vector);
    if (a.group.lane == 0) taus[j] = tau;
    MATHDX_UNROLL
    for (int k = j + 1; k < Panel::width; ++k) {
      T along = conjugate(vector[top]) * a.at[top][k];
      MATHDX_UNROLL
      for (int i = top + 1; i < Panel::depth; ++i) along = multiply_add(conjugate(vector[i]), a.at[i][k], along);
      along = a.group.sum(along) * conjugate(tau);
      MATHDX_UNROLL
      for (int i = top; i < Panel::depth; ++i) a.at[i][k] = minus_product(a.at[i][k], vector[i], along);
    }
  }
}

template <class Problem>
MATHDX_DEVICE void reflect_in_registers(const Problem& p, int first, int cols) {
  constexpr int width = Problem::plan.panel;
  constexpr columns_plan plan = plan_columns(Problem::plan, (Problem::plan.cols + width - 1) / 2 / width * width,
                                             Problem::plan.order, width, 4);
  const auto below = shifted(p.matrix(), first, 0);
  const int height = Problem::plan.rows - first;
  for_each_round<columns<Problem, plan>>(first + width, cols, p.warp(), [&](auto& held) MATHDX_LAMBDA {
    using value = typename Problem::value;
    held.for_each([&](value& x, int row, int col) MATHDX_LAMBDA {
      x = value(0);
      if (row < height && col < cols) x = below(row, col);
    });
    held.template reflect<true, width>(shifted(below, 0, first), p.taus() + first, width, height);
    held.for_each([&](const value& x, int row, int col) MATHDX_LAMBDA {
      if (row < height && col < cols) below(row, col) = x;
    });
  });
}

// With V written out, W = V^H [V C] has all that the reflectors need of each other. A substitution makes W what each
// takes from C in its turn, and then C -= V W. Meanwhile R's corner lies after W.
template <class Problem>
MATHDX_DEVICE void reflect_by_products(const Problem& p, int first, index_range cols) {
  using value = typename Problem::value;
  constexpr int width = Problem::plan.panel, tile = lesser(Problem::plan.update_tile(), 16), grain = lesser(tile, width);
  constexpr int ld = padded_leading_dimension(Problem::plan.cols, sizeof(value));
  const plain_tensor<value, width, Problem::plan.cols, row_major, ld> w(p.work(), {});
  const auto matrix = p.matrix();
  const index_range rows{first, round_up(p.size.rows, width)};
  const auto for_corner = [&](auto visit) MATHDX_LAMBDA {
    for (int i = p.rank(); i < width * width; i += Problem::threads::threads) {
      const int row = i / width, col = i % width;
      if (row <= col) visit(matrix(first + row, first + col), p.work()[width * ld + i], row == col);
    }
    Problem::threads::sync();
  };
  for_corner([](value& x, value& kept, bool is_diagonal) MATHDX_LAMBDA {
    kept = x;
    x = value(is_diagonal ? 1 : 0);
  });

  const auto v = piece_of<Problem::plan.rows, width, width>(matrix, 0, first);
#pragma nounroll
  for (int end = cols.end - p.warp() * tile; end > first; end -= Problem::warps * tile) {
    // As W's transpose, since tensor cores have more rows than columns.
    const tile_of_range<tile> own({first, cols.end}, end);
    const auto c_at = [&](int k) MATHDX_LAMBDA {
      return transposed_tensor<false>(piece_of<width, tile, grain>(matrix, k, own.origin));
    };
    const auto v_at = [&](int k) MATHDX_LAMBDA {
      return transposed_tensor<true>(transposed_tensor<false>(piece_of<width, width, width>(v, k, 0)));
    };
    auto target = transposed_tensor<false>(piece_of<width, tile, grain>(w, 0, own.origin));
    warp_product<Problem::lanes, decltype(c_at(0)), decltype(v_at(0)), decltype(target)> product{
        Problem::threads::thread() % Problem::lanes};
#pragma unroll 2
    for (int k = rows.first; k < rows.end; k += width) product.add(c_at(k), v_at(k));
    product.template put<false>(target, own, {{0, width}, width});
  }
  Problem::threads::sync();

#pragma nounroll
  for (int col = cols.first + p.rank(); col < cols.end; col += Problem::threads::threads) {
    value taken[width];
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) {
      taken[j] = w(j, col);
      MATHDX_UNROLL
      for (int i = 0; i < j; ++i) taken[j] = minus_product(taken[j], piece_of<width, width, width>(w, 0, first)(j, i), taken[i]);
      taken[j] = taken[j] * conjugate(p.taus()[first + j]);
    }
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) w(j, col) = taken[j];
  }
  Problem::threads::sync();
  subtract_product<false>(p, matrix, v, w, rows, cols);
  Problem::threads::sync();
  for_corner([](value& x, const value& kept, bool /*is_diagonal*/) MATHDX_LAMBDA { x = kept; });
}

template <class Problem>
MATHDX_DEVICE void factor_qr(const Problem& p) {
  constexpr int width = Problem::plan.panel, padded = Problem::plan.rows;
  const auto factor = [&](int first) MATHDX_LAMBDA {
    const auto corner =
        piece_of<padded, width, Problem::plan.is_blocked() ? width : max_vector_bytes>(p.matrix(), first, first);
    panel<Problem> held(corner, padded - first);
    qr_steps(held, p.taus() + first);
    held.store(corner);
  };
  const auto update = [&](auto first) MATHDX_LAMBDA {
    const index_range cols{first + width, round_up(p.size.cols, width)};
    if (cols.first >= cols.end) return;
    if constexpr (Problem::plan.reflects_by_products()) {
      reflect_by_products(p, first, cols);
    } else {
      reflect_in_registers(p, first, cols.end);
      Problem::threads::sync();
    }
  };
  for_each_panel(p, factor, update);
}

}  // namespace mathdx::detail
