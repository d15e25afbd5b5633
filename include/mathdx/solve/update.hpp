// The products that bring the rest of a matrix up to date after a panel, by the back ends of `matmul`.
#pragma once

#include <mathdx/matmul/multiply.hpp>
#include <mathdx/solve/problem.hpp>

namespace mathdx::detail {

constexpr math_plan plan_update(mnk<int> size, format kind, abc<arrangement> orders, int lanes) {
  descriptor d;
  d.size = {size.m, size.n, size.k};
  d.precision = kind.part;
  d.data_type = kind.complex ? data_type::complex : data_type::real;
  d.arrangement = {orders.a, orders.b, orders.c};
  return plan_math(resolve(d, {lanes, 1, 1}), target, lanes, registers_per_thread(lanes));
}

struct index_range {
  int first = 0, end = 0;
};

// Tiles count back from the end of a range, so that the last one overhangs into values that are finished.
template <int Extent>
struct tile_of_range {
  int origin;
  index_range own;  // from the origin

  MATHDX_DEVICE tile_of_range(index_range all, int end)
      : origin(greater(end - Extent, 0)), own{greater(all.first - origin, 0), end - origin} {}
  MATHDX_DEVICE bool has(int index) const { return index >= own.first && index < own.end; }
};

// A product of one warp, or of a part of one, whose C is a tile of `Target`.
template <int Lanes, class A, class B, class Target>
struct warp_product {
  using value = typename Target::value_type;
  static constexpr math_plan math =
      plan_update({A::rows, B::cols, A::cols}, format_in<value>,
                  {A::layout_type::order, B::layout_type::order, Target::layout_type::order}, Lanes);
  using registers = register_layout<math.tiles, group_plan{}>;

  unsigned lane;
  value sums[registers::size]{};

  MATHDX_DEVICE bool is_active() const {
    return registers::tiles.threads() == Lanes || lane < registers::tiles.threads();
  }

  MATHDX_DEVICE void add(const A& a, const B& b) {
    if (!is_active()) return;
    if constexpr (math.mma == no_instruction) {
      multiply_fma<math>(sums, operand_a<math>(a), operand_b<math>(b), lane);
    } else {
      multiply_mma<math>(sums, operand_a<math>(a), operand_b<math>(b), lane);
    }
  }

  // c -= sums, or c = sums.
  template <bool Subtracts>
  MATHDX_DEVICE void put(const Target& c, tile_of_range<A::rows> rows, tile_of_range<B::cols> cols) const {
    using runs = register_runs<registers, Target>;
    constexpr int run = lesser(runs::length, static_run<Target>);
    const position first = registers::origin_of(lane);
    const auto own = shifted(c, first.row, first.col);
    MATHDX_UNROLL
    for (int i = 0; i < registers::row_values; i += runs::order == col_major ? run : 1) {
      MATHDX_UNROLL
      for (int j = 0; j < registers::col_values; j += runs::order == row_major ? run : 1) {
        const int row = registers::row_offset(i), col = registers::col_offset(j);
        if (!is_active() || !rows.has(first.row + row) || !cols.has(first.col + col)) continue;
        detail::run<format_in<value>, run> old{};
        if constexpr (Subtracts) old = read_run<run>(own, row, col);
        write_run<run>(own, row, col, [&](int nth) MATHDX_LAMBDA {
          const value sum = sums[registers::index(i, j) + nth * runs::stride];
          return Subtracts ? convert<value>(old.values[nth]) - sum : sum;
        });
      }
    }
  }
};

// The caller's place among the warps that share an update.
struct warp_share {
  int place = 0, count = 1;
};

// c -= a b, in the given rows and columns, which start and end on panels. `a` has a panel's columns, and `b` its rows.
template <bool OnlyLower, class Problem, class C, class A, class B>
MATHDX_DEVICE void subtract_product(const C& c, const A& a, const B& b, index_range rows, index_range cols,
                                    warp_share share) {
  constexpr int tile = Problem::plan.update_tile(), depth = Problem::plan.panel, grain = lesser(tile, depth);
  int row_end = rows.end - share.place * tile;
#pragma nounroll
  for (int col_end = cols.end; col_end > cols.first; col_end -= tile) {
    const int top = OnlyLower ? greater(col_end - tile, cols.first) : rows.first;
    const tile_of_range<tile> across(cols, col_end);
#pragma nounroll
    for (; row_end > top; row_end -= share.count * tile) {
      const tile_of_range<tile> down({top, rows.end}, row_end);
      auto left = piece_of<tile, depth, grain>(a, down.origin, 0);
      auto right = piece_of<depth, tile, grain>(b, 0, across.origin);
      auto target = piece_of<tile, tile, grain>(c, down.origin, across.origin);
      warp_product<Problem::lanes, decltype(left), decltype(right), decltype(target)> product{Problem::thread() %
                                                                                              Problem::lanes};
      product.add(left, right);
      product.template put<true>(target, down, across);
    }
    // The turns go on in the next column.
    row_end += round_up(static_cast<unsigned>(greater(rows.end - top, 0)), unsigned{tile});
  }
}

}  // namespace mathdx::detail
