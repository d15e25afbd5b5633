// Brings a matrix into its place in shared memory, and its factors out.
#pragma once

#include <mathdx/solve/problem.hpp>

namespace mathdx::detail {

// A thread's share of the runs of a matrix. It keeps its place along the rows or columns and steps across them, which
// leaves the compiler one address, and one comparison for each run.
template <class Problem, extents Shape, arrangement Order, int Run>
struct run_walk {
  static constexpr int threads = Problem::threads::threads, lines = Shape.across(Order);
  static constexpr int runs = ceil_div(Shape.along(Order), Run);
  static constexpr int wide = power_of_two_in(threads, power_of_two_from(runs)), high = threads / wide;
  static constexpr bool is_cut = Problem::plan.reads_triangle();
  static constexpr bool loses_start = Problem::plan.is_lower == (Order == col_major);

  // Whether some of the values from `along` to before `end` lie in the method's triangle, or all of them.
  static constexpr bool meets_triangle(int line, int along, int end) {
    return !is_cut || (loses_start ? end > line : along <= line);
  }
  static constexpr bool is_in_triangle(int line, int along, int end) {
    return !is_cut || (loses_start ? along >= line : end <= line + 1);
  }

  // Calls visit(line, along), with so many in a row unrolled.
  template <int Unrolled, class Visit>
  static MATHDX_DEVICE void for_each(unsigned rank, Visit visit) {
    constexpr int across = Unrolled, rounds = Unrolled > 1 && runs <= 4 * wide ? 4 : 1;
#pragma unroll rounds
    for (int first = 0; first < runs; first += wide) {
      const int along = (first + static_cast<int>(rank % wide)) * Run;
      if (runs % wide != 0 && along >= runs * Run) break;
#pragma unroll across
      for (int top = 0; top < lines; top += high) {
        const int line = top + static_cast<int>(rank / wide);
        if (lines % high == 0 || line < lines) visit(line, along);
      }
    }
  }
};

// Runs that cross the diagonal come whole, but nothing reads their other part.
template <int Run, int Unrolled, class Problem, class Tensor>
MATHDX_DEVICE void copy_matrix_in(const Problem& p, const Tensor& from, extents inside) {
  constexpr arrangement order = Tensor::layout_type::order;
  constexpr int bytes = sizeof(typename Problem::value);
  using walk = run_walk<Problem, extents{Problem::plan.rows, Problem::plan.cols}, order, Run>;
  const unsigned base = shared_address(p.memory);
  walk::template for_each<Unrolled>(p.rank(), [&](int line, int along) MATHDX_LAMBDA {
    const auto [row, col] = position_in<order>(line, along);
    const bool is_needed = line < inside.across(order) && walk::meets_triangle(line, along, along + Run);
    ptx::cp_async<Run * bytes>(base + p.matrix().layout()(row, col) * bytes, address_of<Run>(from, row, col),
                               is_needed ? clamped(inside.along(order) - along, 0, Run) * bytes : 0);
  });
}

// `from` may be the problem's own matrix.
template <class Problem, class Tensor>
MATHDX_DEVICE void load_matrix(const Problem& p, const Tensor& from, extents inside) {
  using value = typename Problem::value;
  using source = typename Tensor::layout_type;
  constexpr int threads = Problem::threads::threads;
  const auto rank = static_cast<unsigned>(p.rank());
  if constexpr (target_has<capability::cp_async> && format_stored<Tensor> == format_in<value> && !Tensor::conjugated &&
                source::linear && !source::planar && !is_mapped<source>) {
    constexpr int run = source::order == Problem::plan.order ? max_vector_bytes / sizeof(value) : 1;
    if (__isGlobal(from.data())) {
      if constexpr (source::may_have_runs(run)) {
        if (has_runs<run>(from)) return copy_matrix_in<run, 16>(p, from, inside);
      }
      return copy_matrix_in<1, 4>(p, from, inside);
    }
  }
  constexpr extents padded{Problem::plan.rows, Problem::plan.cols};
  constexpr unsigned along = padded.along(source::order), total = padded.rows * padded.cols;
  constexpr int together = 4;
#pragma nounroll
  for (unsigned first = rank; first < total; first += together * threads) {
    const auto place = [&](int nth) MATHDX_LAMBDA {
      const unsigned i = first + nth * threads;
      return position_in<source::order>(static_cast<int>(i / along), static_cast<int>(i % along));
    };
    value held[together]{};
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      const auto [row, col] = place(nth);
      if (row < inside.rows && col < inside.cols &&
          run_walk<Problem, padded, row_major, 1>::is_in_triangle(row, col, col + 1))
        held[nth] = convert<value>(read_run<1>(from, row, col).values[0]);
    }
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      if (first + nth * threads < total) p.matrix()(place(nth).row, place(nth).col) = held[nth];
    }
  }
}

// Those runs that lie wholly inside.
template <int Run, int Unrolled, class Problem, class Tensor>
MATHDX_DEVICE void copy_runs_out(const Problem& p, const Tensor& to, extents inside) {
  constexpr arrangement order = Tensor::layout_type::order;
  using walk = run_walk<Problem, extents{Tensor::rows, Tensor::cols}, order, Run>;
  walk::template for_each<Unrolled>(p.rank(), [&](int line, int along) MATHDX_LAMBDA {
    const auto [row, col] = position_in<order>(line, along);
    const auto read = read_run<Run>(p.matrix(), row, col);
    if (line < inside.across(order) && along + Run <= inside.along(order) &&
        walk::is_in_triangle(line, along, along + Run))
      write_run<Run>(to, row, col, [&](int i) MATHDX_LAMBDA { return read.values[i]; });
  });
}

// The values of the other runs, at the diagonal or at the edge. Neighbouring lanes take them, so that they go together.
template <int Run, bool AtDiagonal, class Problem, class Tensor>
MATHDX_DEVICE void copy_ends_out(const Problem& p, const Tensor& to, extents inside) {
  constexpr arrangement order = Tensor::layout_type::order;
  constexpr int lines = extents{Tensor::rows, Tensor::cols}.across(order);
  using walk = run_walk<Problem, order == row_major ? extents{lines, Run} : extents{Run, lines}, order, 1>;
  walk::template for_each<AtDiagonal ? 8 : 1>(p.rank(), [&](int line, int nth) MATHDX_LAMBDA {
    const int first = (AtDiagonal ? line : inside.along(order)) & -Run, along = first + nth;
    const bool is_left = !AtDiagonal || !walk::is_in_triangle(line, first, first + Run);
    const auto [row, col] = position_in<order>(line, along);
    if (is_left && line < inside.across(order) && along < inside.along(order) &&
        walk::is_in_triangle(line, along, along + 1))
      write_run<1>(to, row, col, [&](int) MATHDX_LAMBDA { return p.matrix()(row, col); });
  });
}

// As in LAPACK, the other triangle is left alone.
template <class Problem, class Tensor>
MATHDX_DEVICE void store_matrix(const Problem& p, const Tensor& to) {
  using target = typename Tensor::layout_type;
  constexpr int widest =
      max_vector_bytes / greater<int>(sizeof(typename Problem::value), format_stored<Tensor>.bytes());
  constexpr int run = target::order == Problem::plan.order && !is_mapped<target> ? longest_run<Tensor>(widest) : 1;
  const extents valid = to.layout().valid();
  const extents inside{lesser(p.size.rows, valid.rows), lesser(p.size.cols, valid.cols)};
  if (run == 1 || !has_runs<run>(to)) return copy_runs_out<1, run == 1 ? 8 : 4>(p, to, inside);
  copy_runs_out<run, 8>(p, to, inside);
  if constexpr (Problem::plan.reads_triangle()) copy_ends_out<run, true>(p, to, inside);
  if (inside.along(target::order) % run != 0) copy_ends_out<run, false>(p, to, inside);
}

}  // namespace mathdx::detail
