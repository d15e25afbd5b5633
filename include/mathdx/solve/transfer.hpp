// Brings a matrix into its place in shared memory, and its factors out.
#pragma once

#include <mathdx/solve/problem.hpp>

namespace mathdx::detail {

// How many values of a run, from the start or else from the end, lie outside the triangle that the method uses.
template <class Problem, arrangement Order>
struct run_in_triangle {
  static constexpr bool is_cut = Problem::plan.reads_triangle();
  static constexpr bool loses_start = Problem::plan.is_lower == (Order == col_major);

  template <int Run>
  static MATHDX_DEVICE int outside(int row, int col) {
    const int beyond = Problem::plan.is_lower ? col - row : row - col;
    return is_cut ? clamped(beyond + (loses_start ? 0 : Run - 1), 0, Run) : 0;
  }
};

template <arrangement Order, int Run>
MATHDX_DEVICE int count_inside(extents inside, int row, int col) {
  const extents left{inside.rows - row, inside.cols - col};
  return left.across(Order) > 0 ? clamped(left.along(Order), 0, Run) : 0;
}

// Calls visit(tensor, place in it, row, col) on the caller's runs. The tensor moves by what is the same in all threads,
// which leaves the compiler one address and constants.
template <extents Shape, arrangement Order, int Run, class Tensor, int Threads, class Visit>
MATHDX_DEVICE void share_runs_of_shape(const Tensor& t, copiers<Threads> who, Visit visit) {
  share_outer<Shape, Order, Run>(who, [&](int outer, int along, int further) MATHDX_LAMBDA {
    const position at = position_in<Order>(outer + further, along);
    if constexpr (Tensor::layout_type::linear && !is_mapped<typename Tensor::layout_type>) {
      const position skipped = position_in<Order>(further, 0);
      visit(shifted(t, skipped.row, skipped.col), position_in<Order>(outer, along), at.row, at.col);
    } else {
      visit(t, at, at.row, at.col);
    }
  });
}

// Runs that cross the diagonal come whole, but nothing reads their other part.
template <int Run, int Threads, class Problem, class Tensor>
MATHDX_DEVICE void copy_matrix_in(const Problem& p, const Tensor& from, extents inside, copiers<Threads> who) {
  constexpr arrangement order = Tensor::layout_type::order;
  constexpr int bytes = sizeof(typename Problem::value);
  constexpr extents padded{Problem::plan.rows, Problem::plan.cols};
  constexpr extents shape = order == row_major ? extents{padded.rows, round_up(padded.cols, Run)}
                                               : extents{round_up(padded.rows, Run), padded.cols};
  const unsigned base = shared_address(p.memory);
  share_runs_of_shape<shape, order, Run>(from, who, [&](const auto& source, position own, int row, int col) MATHDX_LAMBDA {
    const bool is_needed = run_in_triangle<Problem, order>::template outside<Run>(row, col) < Run;
    ptx::cp_async<Run * bytes>(base + p.matrix().layout()(row, col) * bytes, address_of<Run>(source, own.row, own.col),
                               is_needed ? count_inside<order, Run>(inside, row, col) * bytes : 0);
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
        if (has_runs<run>(from)) return copy_matrix_in<run>(p, from, inside, copiers<threads>{rank});
      }
      return copy_matrix_in<1>(p, from, inside, copiers<0>{rank, threads});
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
      if (row < inside.rows && col < inside.cols && run_in_triangle<Problem, row_major>::template outside<1>(row, col) == 0)
        held[nth] = convert<value>(read_run<1>(from, row, col).values[0]);
    }
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      if (first + nth * threads < total) p.matrix()(place(nth).row, place(nth).col) = held[nth];
    }
  }
}

template <int Run, int Threads, class Problem, class Tensor>
MATHDX_DEVICE void copy_matrix_out(const Problem& p, const Tensor& to, extents inside, copiers<Threads> who) {
  constexpr arrangement order = Tensor::layout_type::order;
  using cut = run_in_triangle<Problem, order>;
  constexpr extents shape = order == row_major ? extents{Tensor::rows, round_up(Tensor::cols, Run)}
                                               : extents{round_up(Tensor::rows, Run), Tensor::cols};
  share_runs_of_shape<shape, order, Run>(to, who, [&](const auto& target, position own, int row, int col) MATHDX_LAMBDA {
    const int outside = cut::template outside<Run>(row, col);
    const int first = cut::loses_start ? outside : 0;
    const int end = lesser(count_inside<order, Run>(inside, row, col), cut::loses_start ? Run : Run - outside);
    if (first >= end) return;
    const auto read = read_run<Run>(p.matrix(), row, col);
    if (end - first == Run) return write_run<Run>(target, own.row, own.col, [&](int i) MATHDX_LAMBDA { return read.values[i]; });
    MATHDX_UNROLL
    for (int i = 0; i < Run; ++i) {
      const position at = position_in<order>(0, i);
      if (Run > 1 && i >= first && i < end)
        write_run<1>(target, own.row + at.row, own.col + at.col, [&](int) MATHDX_LAMBDA { return read.values[i]; });
    }
  });
}

// As in LAPACK, the other triangle is left alone.
template <class Problem, class Tensor>
MATHDX_DEVICE void store_matrix(const Problem& p, const Tensor& to) {
  using target = typename Tensor::layout_type;
  constexpr int threads = Problem::threads::threads;
  constexpr int widest = max_vector_bytes / greater<int>(sizeof(typename Problem::value), format_stored<Tensor>.bytes());
  constexpr int run = target::order == Problem::plan.order && !is_mapped<target> ? longest_run<Tensor>(widest) : 1;
  const extents valid = to.layout().valid();
  const extents inside{lesser(p.size.rows, valid.rows), lesser(p.size.cols, valid.cols)};
  const auto rank = static_cast<unsigned>(p.rank());
  if (run > 1 && has_runs<run>(to)) return copy_matrix_out<run>(p, to, inside, copiers<threads>{rank});
  copy_matrix_out<1>(p, to, inside, copiers<0>{rank, threads});
}

}  // namespace mathdx::detail
