// A = Q R by Householder reflectors I - tau v v^H, with LAPACK's signs and layout.
#pragma once

#include <mathdx/solve/columns.hpp>
#include <mathdx/solve/panel.hpp>

namespace mathdx::detail {

// What takes a column to beta e1. All is of the scaled column, whose head is `alpha` and whose other squares add up to
// `below`.
template <class T>
struct reflector {
  bool is_needless;
  real_of<T> beta;
  T tau, factor;  // v is the column times this, with a one for its head

  MATHDX_DEVICE reflector(T alpha, real_of<T> below) : is_needless(below == 0 && imaginary_part(alpha) == 0) {
    using real = real_of<T>;
    const square_root<real, false> length(is_needless ? 1 : below + squared_magnitude(alpha));
    beta = -copysign(length.value, real_part(alpha));
    const T distance = alpha - T(beta);
    factor = chosen(is_needless, T(0), inverse_of(distance));
    tau = chosen(is_needless, T(0), distance * copysign(length.inverse, real_part(alpha)));
  }
};

// The squares of a column overflow or vanish long before its values do.
template <class Panel>
MATHDX_DEVICE auto scale_of_column(const Panel& a, int j) {
  const int top = j / Panel::lanes;
  unsigned largest = a.row(top) >= j ? exponent_word(a.at[top][j]) : 0;
  MATHDX_UNROLL
  for (int i = top + 1; i < Panel::depth; ++i) largest = greater(largest, exponent_word(a.at[i][j]));
  return exact_scale<real_of<typename Panel::value>>(a.group.greatest(largest));
}

// Turns column j into its reflector. `vector` also has its one, and zeros above that. Gives tau.
template <class Panel, class T>
MATHDX_DEVICE T make_reflector(Panel& a, int j, T (&vector)[Panel::depth]) {
  const int top = j / Panel::lanes;
  const bool is_head = a.row(top) == j, is_below = a.row(top) > j;
  const T head = a.element(j, j);
  const auto scale = scale_of_column(a, j);
  real_of<T> below = 0;
  MATHDX_UNROLL
  for (int i = top; i < Panel::depth; ++i) {
    vector[i] = chosen(i > top || is_below, a.at[i][j] * scale.down, T(0));
    below += squared_magnitude(vector[i]);
  }
  const reflector<T> made(head * scale.down, a.group.sum(below));
  MATHDX_UNROLL
  for (int i = top; i < Panel::depth; ++i) {
    vector[i] = vector[i] * made.factor;
    a.at[i][j] = chosen(i > top || is_below, vector[i], a.at[i][j]);
  }
  vector[top] = chosen(is_head, T(1), vector[top]);
  a.at[top][j] = chosen(is_head && !made.is_needless, T(made.beta * scale.up), a.at[top][j]);
  return made.tau;
}

template <class Panel, class T>
MATHDX_DEVICE void qr_steps(Panel& a, T* taus) {
  MATHDX_UNROLL
  for (int j = 0; j < Panel::steps; ++j) {
    const int top = j / Panel::lanes;
    T vector[Panel::depth], along[Panel::width];
    const T tau = make_reflector(a, j, vector);
    if (a.group.lane == 0) taus[j] = tau;
    MATHDX_UNROLL
    for (int k = j + 1; k < Panel::width; ++k) {
      along[k] = conjugate(vector[top]) * a.at[top][k];
      MATHDX_UNROLL
      for (int i = top + 1; i < Panel::depth; ++i) along[k] = multiply_add(conjugate(vector[i]), a.at[i][k], along[k]);
    }
    a.group.sum_each(along, j + 1);
    MATHDX_UNROLL
    for (int i = top; i < Panel::depth; ++i) {
      const T factor = vector[i] * conjugate(tau);
      MATHDX_UNROLL
      for (int k = j + 1; k < Panel::width; ++k) a.at[i][k] = minus_product(a.at[i][k], factor, along[k]);
    }
  }
}

// For narrow panels and small matrices: the columns after a panel take its reflectors one by one, in registers.
struct qr_method : method_without_hooks {
  template <int Depth, class Problem>
  static MATHDX_DEVICE void factor(const Problem& p, int first) {
    const auto corner = corner_of<Problem>(p.matrix(), first);
    held_panel<Problem, Depth> held(corner, Problem::plan.rows - first);
    qr_steps(held, p.taus() + first);
    held.store(corner);
  }

  template <class Problem>
  static MATHDX_DEVICE void update(const Problem& p, int first, index_range cols, warp_share /*all*/) {
    using value = typename Problem::value;
    constexpr int width = Problem::plan.panel, typical = (Problem::plan.cols + width - 1) / 2 / width * width;
    constexpr columns_plan plan = plan_columns(Problem::plan, typical, Problem::plan.order, width, 4);
    const auto below = shifted(p.matrix(), first, 0);
    const int height = Problem::plan.rows - first;
    for_each_round<columns<Problem, plan>>(cols.first, cols.end, p.warp(), [&](auto& held) MATHDX_LAMBDA {
      held.for_each([&](value& x, int row, int col) MATHDX_LAMBDA {
        x = value(0);
        if (row < height && col < cols.end) x = below(row, col);
      });
      held.template reflect<true, width>(shifted(below, 0, first), p.taus() + first, width, height);
      held.for_each([&](const value& x, int row, int col) MATHDX_LAMBDA {
        if (row < height && col < cols.end) below(row, col) = x;
      });
    });
  }
};

// With V written out, W = V^H [V C] has all that the reflectors need of each other. A substitution makes W what each
// takes from C in its turn, and then C -= V W. Meanwhile R's corner lies after W.
struct qr_by_products : qr_method {
  template <class Problem>
  static MATHDX_DEVICE void prepare(const Problem& p, int first, int end) {
    using value = typename Problem::value;
    if (first + Problem::plan.panel >= end) return;
    for_corner(p, first, [](value& x, value& kept, bool is_diagonal) MATHDX_LAMBDA {
      kept = x;
      x = value(is_diagonal ? 1 : 0);
    });
    multiply_by_reflectors(p, first, end);
    substitute(p, first, end);
  }

  template <class Problem>
  static MATHDX_DEVICE void update(const Problem& p, int first, index_range cols, warp_share share) {
    constexpr int width = Problem::plan.panel;
    subtract_product<false, Problem>(p.matrix(), piece_of<Problem::plan.rows, width, width>(p.matrix(), 0, first),
                                     w_of(p), {first, round_up(p.size.rows, width)}, cols, share);
  }

  template <class Problem>
  static MATHDX_DEVICE void finish(const Problem& p, int first, int end) {
    using value = typename Problem::value;
    if (first + Problem::plan.panel < end)
      for_corner(p, first, [](value& x, const value& kept, bool /*is_diagonal*/) MATHDX_LAMBDA { x = kept; });
  }

 private:
  template <class Problem>
  static MATHDX_DEVICE auto w_of(const Problem& p) {
    using value = typename Problem::value;
    constexpr int ld = padded_leading_dimension(Problem::plan.cols, sizeof(value));
    return plain_tensor<value, Problem::plan.panel, Problem::plan.cols, row_major, ld>(p.work(), {});
  }

  template <class Problem, class Visit>
  static MATHDX_DEVICE void for_corner(const Problem& p, int first, Visit visit) {
    constexpr int width = Problem::plan.panel;
    for (int i = p.rank(); i < width * width; i += Problem::threads::threads) {
      const int row = i / width, col = i % width;
      if (row <= col) visit(p.matrix()(first + row, first + col), (&w_of(p)(width, 0))[i], row == col);
    }
    Problem::threads::sync();
  }

  // As W's transpose, since tensor cores have more rows than columns.
  template <class Problem>
  static MATHDX_DEVICE void multiply_by_reflectors(const Problem& p, int first, int end) {
    constexpr int width = Problem::plan.panel, tile = Problem::plan.update_tile(), grain = lesser(tile, width);
#pragma nounroll
    for (int col_end = end - p.warp() * tile; col_end > first; col_end -= Problem::warps * tile) {
      const tile_of_range<tile> own({first, end}, col_end);
      const auto c_at = [&](int k) MATHDX_LAMBDA {
        return transposed_tensor<false>(piece_of<width, tile, grain>(p.matrix(), k, own.origin));
      };
      const auto v_at = [&](int k) MATHDX_LAMBDA {
        return transposed_tensor<true>(transposed_tensor<false>(piece_of<width, width, width>(p.matrix(), k, first)));
      };
      auto target = transposed_tensor<false>(piece_of<width, tile, grain>(w_of(p), 0, own.origin));
      warp_product<Problem::lanes, decltype(c_at(0)), decltype(v_at(0)), decltype(target)> product{Problem::thread() %
                                                                                                   Problem::lanes};
      int k = first;
#pragma nounroll
      for (; k + width < p.size.rows; k += 2 * width) {
        product.add(c_at(k), v_at(k));
        product.add(c_at(k + width), v_at(k + width));
      }
      if (k < p.size.rows) product.add(c_at(k), v_at(k));
      product.template put<false>(target, own, {{0, width}, width});
    }
    Problem::threads::sync();
  }

  template <class Problem>
  static MATHDX_DEVICE void substitute(const Problem& p, int first, int end) {
    constexpr int width = Problem::plan.panel;
    const auto w = w_of(p);
    const auto products = piece_of<width, width, width>(w, 0, first);
#pragma nounroll
    for (int col = first + width + p.rank(); col < end; col += Problem::threads::threads) {
      typename Problem::value taken[width];
      MATHDX_UNROLL
      for (int j = 0; j < width; ++j) {
        taken[j] = w(j, col);
        MATHDX_UNROLL
        for (int i = 0; i < j; ++i) taken[j] = minus_product(taken[j], products(j, i), taken[i]);
        taken[j] = taken[j] * conjugate(p.taus()[first + j]);
      }
      MATHDX_UNROLL
      for (int j = 0; j < width; ++j) w(j, col) = taken[j];
    }
    Problem::threads::sync();
  }
};

}  // namespace mathdx::detail
