// P A = L U, with LAPACK's choice of pivots.
#pragma once

#include <mathdx/solve/panel.hpp>
#include <mathdx/solve/update.hpp>

namespace mathdx::detail {

// Rows stay in their registers, and only the places that they will be stored at are exchanged.
template <class Panel, bool Pivots>
class lu_steps {
  using value = typename Panel::value;
  static constexpr int depth = Panel::depth, lanes = Panel::lanes;

 public:
  int places[depth];

  // Of the panel's rows, `rows` belong to the matrix. Writes pivots that count from row `first`.
  MATHDX_DEVICE lu_steps(Panel& a, int rows, short* pivots, int first) {
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) places[i] = a.row(i);
    MATHDX_UNROLL
    for (int j = 0; j < Panel::steps; ++j) {
      int held_as = j;
      if constexpr (Pivots) {
        const choice best = find_pivot(a, j, rows);
        held_as = best.held_as;
        MATHDX_UNROLL
        for (int i = 0; i < depth; ++i) places[i] = a.row(i) == held_as ? j : places[i] == j ? best.place : places[i];
        if (a.group.lane == 0) pivots[first + j] = static_cast<short>(first + best.place);
      }
      eliminate(a, j, held_as);
    }
  }

 private:
  struct choice {
    int place, held_as;
  };

  // The first of the largest. Padding has the least magnitude, even beside NaN, and comes last.
  MATHDX_DEVICE choice find_pivot(const Panel& a, int j, int rows) const {
    decltype(magnitude_bits(value{})) sizes[depth], largest = 0;
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      sizes[i] = places[i] >= j && a.row(i) < rows ? magnitude_bits(a.at[i][j]) : 0;
      largest = greater(largest, sizes[i]);
    }
    largest = a.group.greatest(largest);
    unsigned earliest = 0;
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      const auto name = static_cast<unsigned>(places[i] << 16 | a.row(i));
      earliest = greater(earliest, places[i] >= j && sizes[i] == largest ? ~name : 0U);
    }
    const unsigned name = ~a.group.greatest(earliest);
    return {static_cast<int>(name >> 16), static_cast<int>(name & 0xffff)};
  }

  MATHDX_DEVICE void eliminate(Panel& a, int j, int held_as) const {
    const auto of_pivot_row = [&](int col) MATHDX_LAMBDA {
      if constexpr (!Pivots) return a.element(j, col);
      value own = a.at[0][col];
      MATHDX_UNROLL
      for (int i = 1; i < depth; ++i) own = chosen(held_as >= i * lanes, a.at[i][col], own);
      return a.group.from(own, held_as);
    };
    const value pivot = of_pivot_row(j);
    const reciprocal<value> divisor(chosen(pivot == value(0), value(1), pivot));
    const int top = Pivots ? 0 : j / lanes;
    MATHDX_UNROLL
    for (int i = top; i < depth; ++i)
      a.at[i][j] = chosen(places[i] > j, a.at[i][j] * divisor.before * divisor.factor, a.at[i][j]);
    MATHDX_UNROLL
    for (int k = j + 1; k < Panel::width; ++k) {
      const value above = of_pivot_row(k);
      MATHDX_UNROLL
      for (int i = top; i < depth; ++i) {
        if (places[i] > j) a.at[i][k] = minus_product(a.at[i][k], a.at[i][j], above);
      }
    }
  }
};

template <class Problem>
MATHDX_DEVICE void factor_lu_panel(const Problem& p, int first) {
  constexpr int width = Problem::plan.panel, padded = Problem::plan.rows;
  constexpr bool is_blocked = Problem::plan.is_blocked(), pivots = Problem::plan.pivots;
  const auto corner = piece_of<padded, width, is_blocked ? width : max_vector_bytes>(p.matrix(), first, first);
  panel<Problem> held(corner, padded - first);
  short origins[held.depth];
  MATHDX_UNROLL
  for (int i = 0; i < held.depth; ++i) {
    const bool has_moved = pivots && is_blocked && first > 0 && first + held.row(i) < Problem::plan.m;
    origins[i] = has_moved ? p.row_order()[first + held.row(i)] : static_cast<short>(held.row(i));
  }
  const lu_steps<panel<Problem>, pivots> done(held, p.size.rows - first, p.pivots(), first);
  held.group.sync();
  MATHDX_UNROLL
  for (int i = 0; i < held.depth; ++i) {
    held.store_row(i, corner, done.places[i]);
    if (pivots && held.row(i) < held.height) p.row_order()[first + done.places[i]] = origins[i];
  }
}

// A thread to a column: the panel's exchanges of rows, and to the right of it U's rows.
template <class Problem>
MATHDX_DEVICE void finish_lu_rows(const Problem& p, int first, int cols) {
  using value = typename Problem::value;
  constexpr int width = Problem::plan.panel;
  const auto matrix = p.matrix();
  const auto corner = piece_of<width, width, width>(matrix, first, first);
#pragma nounroll
  for (int nth = p.rank() + (Problem::plan.pivots ? 0 : first); nth < cols - width; nth += Problem::threads::threads) {
    const int col = nth < first ? nth : nth + width;
    value top[width];
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) {
      top[j] = matrix(first + j, col);
      if constexpr (Problem::plan.pivots) {
        value& other = matrix(p.pivots()[first + j], col);
        const value displaced = top[j];
        top[j] = other;
        other = displaced;
      }
    }
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) {
      if (col < first) break;
      MATHDX_UNROLL
      for (int i = j + 1; i < width; ++i) top[i] = minus_product(top[i], corner(i, j), top[j]);
    }
    MATHDX_UNROLL
    for (int j = 0; j < width; ++j) matrix(first + j, col) = top[j];
  }
}

template <class Problem>
MATHDX_DEVICE void factor_lu(const Problem& p) {
  constexpr int width = Problem::plan.panel;
  const auto update = [&](auto first) MATHDX_LAMBDA {
    const index_range rows{first + width, round_up(p.size.rows, width)};
    const index_range cols{first + width, round_up(p.size.cols, width)};
    finish_lu_rows(p, first, cols.end);
    Problem::threads::sync();
    if (rows.first >= rows.end || cols.first >= cols.end) return;
    subtract_product<false>(p, p.matrix(), piece_of<Problem::plan.rows, width, width>(p.matrix(), 0, first),
                            piece_of<width, Problem::plan.cols, width>(p.matrix(), first, 0), rows, cols);
    Problem::threads::sync();
  };
  for_each_panel(p, [&](int first) MATHDX_LAMBDA { factor_lu_panel(p, first); }, update);
}

}  // namespace mathdx::detail
