// P A = L U, with LAPACK's choice of pivots.
#pragma once

#include <mathdx/solve/panel.hpp>

namespace mathdx::detail {

// Rows stay in their registers, and only the places that they will be stored at are exchanged. Comparisons and choices
// run at half the rate of arithmetic, so each row keeps what they need ready.
template <class Panel, bool Pivots>
class lu_steps {
  using value = typename Panel::value;
  static constexpr int depth = Panel::depth, lanes = Panel::lanes;

 public:
  // Of the panel's rows, `rows` belong to the matrix. Writes pivots that count from row `first`.
  MATHDX_DEVICE lu_steps(Panel& a, int rows, short* pivots, int first) {
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) {
      names_[i] = name_of(a.row(i), a.row(i));
      open_[i] = !Pivots || a.row(i) < rows ? ~0U : 0U;
    }
    MATHDX_UNROLL
    for (int j = 0; j < Panel::steps; ++j) {
      unsigned pivot = name_of(j, j);
      if constexpr (Pivots) {
        pivot = find_pivot(a, j);
        chosen_[j / lanes] = a.group.lane == j % lanes ? pivot : chosen_[j / lanes];
      }
      const unsigned exchange = (pivot ^ name_of(j, 0)) & place_bits;
      MATHDX_UNROLL
      for (int i = Pivots ? 0 : j / lanes; i < depth; ++i) {
        const bool is_pivot = names_[i] == pivot;
        open_[i] = is_pivot ? 0U : open_[i];
        const unsigned if_displaced = place_in(names_[i]) == j ? exchange : 0U;
        if constexpr (Pivots) names_[i] ^= is_pivot ? exchange : if_displaced;
      }
      eliminate(a, j, static_cast<int>(pivot & ~place_bits));
    }
    MATHDX_UNROLL
    for (int i = 0; i * lanes < Panel::steps; ++i) {
      if (Pivots && a.row(i) < Panel::steps)
        pivots[first + a.row(i)] = static_cast<short>(first + place_in(chosen_[i]));
    }
  }

  MATHDX_DEVICE int place(int i) const { return place_in(names_[i]); }

 private:
  // A row's place and where it is held, so that the greatest name has the first place.
  static constexpr unsigned place_bits = 0xffff0000;
  static constexpr unsigned name_of(int place, int held_as) { return ~static_cast<unsigned>(place) << 16 | held_as; }
  static constexpr int place_in(unsigned name) { return static_cast<int>(~name >> 16); }

  // The first of the largest, word by word. Once the matrix has no row left, it is the padding in place j.
  MATHDX_DEVICE unsigned find_pivot(const Panel& a, int j) const {
    unsigned rivals[depth];
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) rivals[i] = open_[i];
    MATHDX_UNROLL
    for (int shift = 8 * sizeof(real_of<value>) - 32; shift >= 0; shift -= 32) {
      unsigned words[depth], largest = 0;
      MATHDX_UNROLL
      for (int i = 0; i < depth; ++i) {
        words[i] = static_cast<unsigned>(magnitude_bits(a.at[i][j]) >> shift) & rivals[i];
        largest = greater(largest, words[i]);
      }
      largest = a.group.greatest(largest);
      MATHDX_UNROLL
      for (int i = 0; i < depth; ++i) rivals[i] = words[i] == largest ? rivals[i] : 0U;
    }
    unsigned earliest = 0;
    MATHDX_UNROLL
    for (int i = 0; i < depth; ++i) earliest = greater(earliest, names_[i] & rivals[i]);
    earliest = a.group.greatest(earliest);
    return earliest != 0 ? earliest : name_of(j, j);
  }

  // Rows that are finished take zero times the pivot's, which changes them only beside values that are not finite.
  MATHDX_DEVICE void eliminate(Panel& a, int j, int held_as) const {
    const auto of_pivot_row = [&](int col) MATHDX_LAMBDA {
      if constexpr (!Pivots) return a.element(j, col);
      value own = a.at[0][col];
      MATHDX_UNROLL
      for (int i = 1; i < depth; ++i) own = chosen(held_as >= i * lanes, a.at[i][col], own);
      return a.group.from(own, held_as);
    };
    const value pivot = of_pivot_row(j);
    const auto divisor =
        Pivots ? reciprocal<value>::of_largest(pivot) : reciprocal<value>(chosen(pivot == value(0), value(1), pivot));
    const int top = Pivots ? 0 : j / lanes;
    value factors[depth];
    MATHDX_UNROLL
    for (int i = top; i < depth; ++i) {
      const bool is_open = open_[i] != 0;
      a.at[i][j] = chosen(is_open, a.at[i][j] * divisor.before * divisor.factor, a.at[i][j]);
      // Or the compiler would make this choice from the product, and put off the first one.
      pin_value(a.at[i][j]);
      factors[i] = chosen(is_open, a.at[i][j], value(0));
    }
    MATHDX_UNROLL
    for (int k = j + 1; k < Panel::width; ++k) {
      const value above = of_pivot_row(k);
      MATHDX_UNROLL
      for (int i = top; i < depth; ++i) a.at[i][k] = minus_product(a.at[i][k], factors[i], above);
    }
  }

  unsigned names_[depth];
  unsigned open_[depth];      // all ones until the row is a pivot
  unsigned chosen_[depth]{};  // the pivot of the step with the row's number
};

struct lu_method : method_without_hooks {
  template <int Depth, class Problem>
  static MATHDX_DEVICE void factor(const Problem& p, int first) {
    constexpr bool pivots = Problem::plan.pivots;
    const auto corner = corner_of<Problem>(p.matrix(), first);
    held_panel<Problem, Depth> held(corner, Problem::plan.rows - first);
    short origins[Depth];
    MATHDX_UNROLL
    for (int i = 0; i < Depth; ++i) {
      const bool has_moved = pivots && first > 0 && first + held.row(i) < Problem::plan.m;
      origins[i] = has_moved ? p.row_order()[first + held.row(i)] : static_cast<short>(held.row(i));
    }
    const lu_steps<held_panel<Problem, Depth>, pivots> done(held, p.size.rows - first, p.pivots(), first);
    held.group.sync();
    held.store(corner, [&](int i) MATHDX_LAMBDA { return done.place(i); });
    MATHDX_UNROLL
    for (int i = 0; i < Depth; ++i) {
      if (pivots && held.row(i) < held.height) p.row_order()[first + done.place(i)] = origins[i];
    }
  }

  // A thread to a column: the panel's exchanges of rows, and to the right of it U's rows.
  template <class Problem>
  static MATHDX_DEVICE void prepare(const Problem& p, int first, int end) {
    using value = typename Problem::value;
    constexpr int width = Problem::plan.panel;
    const auto matrix = p.matrix();
    const auto corner = piece_of<width, width, width>(matrix, first, first);
#pragma nounroll
    for (int nth = p.rank() + (Problem::plan.pivots ? 0 : first); nth < end - width; nth += Problem::threads::threads) {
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
      if (col > first) {
        MATHDX_UNROLL
        for (int i = 1; i < width; ++i) {
          MATHDX_UNROLL
          for (int j = 0; j < i; ++j) top[i] = minus_product(top[i], corner(i, j), top[j]);
        }
      }
      MATHDX_UNROLL
      for (int j = 0; j < width; ++j) matrix(first + j, col) = top[j];
    }
    Problem::threads::sync();
  }

  template <class Problem>
  static MATHDX_DEVICE void update(const Problem& p, int first, index_range cols, warp_share share) {
    constexpr int width = Problem::plan.panel;
    subtract_product<false, Problem>(p.matrix(), piece_of<Problem::plan.rows, width, width>(p.matrix(), 0, first),
                                     piece_of<width, Problem::plan.cols, width>(p.matrix(), first, 0),
                                     {first + width, round_up(p.size.rows, width)}, cols, share);
  }
};

}  // namespace mathdx::detail
