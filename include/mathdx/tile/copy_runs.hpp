// How a number of threads share the copy of a tile, in the longest runs that both sides allow.
#pragma once

#include <mathdx/kernel/group.hpp>
#include <mathdx/layout/access.hpp>
#include <mathdx/layout/tensor_views.hpp>

namespace mathdx::detail {

// `Count` threads, or if that is zero, `count`.
template <int Count>
struct copiers {
  unsigned rank;
  unsigned count = Count;
};

// Calls visit(outer, along, further) on the caller's share of a tile's runs, each at `along` in row or column
// `outer + further`.
// Neighbouring threads take neighbouring runs. `further` is the same in all of them, and a constant.
template <extents Shape, arrangement Order, int Run, int Count, class Visit>
MATHDX_DEVICE void share_outer(copiers<Count> who, Visit visit) {
  constexpr unsigned per_outer = Shape.along(Order) / Run;
  constexpr unsigned total = per_outer * Shape.across(Order);
  const auto visit_at = [&](unsigned i, unsigned further) MATHDX_LAMBDA {
    visit(static_cast<int>(i / per_outer), static_cast<int>(i % per_outer * Run), static_cast<int>(further));
  };
  if constexpr (Count > 0 && total <= 16 * Count) {
    MATHDX_UNROLL
    for (unsigned first = 0; first < total; first += Count) {
      if (first + Count > total && first + who.rank >= total) break;
      visit_at(first % per_outer + who.rank, first / per_outer);
    }
  } else {
#pragma nounroll
    for (unsigned i = who.rank; i < total; i += who.count) visit_at(i, 0);
  }
}

// The same with visit(row, col).
template <extents Shape, arrangement Order, int Run, int Count, class Visit>
MATHDX_DEVICE void share_runs(copiers<Count> who, Visit visit) {
  share_outer<Shape, Order, Run>(who, [&](int outer, int along, int further) MATHDX_LAMBDA {
    const position at = position_in<Order>(outer + further, along);
    visit(at.row, at.col);
  });
}

// How many of a run's elements are inside the matrix.
template <arrangement Order, int Run, class Tensor>
MATHDX_DEVICE int inside_of_run(const Tensor& t, int row, int col) {
  if (!Tensor::layout_type::bounded) return Run;
  const extents valid = t.layout().valid();
  if (row >= valid.rows || col >= valid.cols) return 0;
  return lesser(Run, Order == row_major ? valid.cols - col : valid.rows - row);
}

// A run travels as one word of stored bits. Taken apart, a 16-byte load of narrow values may become four.
template <int Run, class From>
using run_word = bits<Run * format_stored<From>.bytes()>;

template <arrangement Order, int Run, class From>
MATHDX_DEVICE run_word<Run, From> gather_run(const From& from, int row, int col) {
  constexpr int down = Order == col_major ? 1 : 0;
  if (From::layout_type::order == Order && inside_of_run<Order, Run>(from, row, col) == Run) {
    return same_bits<run_word<Run, From>>(read_run<Run>(from, row, col));
  }
  run<format_stored<From>, Run> values;
  MATHDX_UNROLL
  for (int i = 0; i < Run; ++i) values.values[i] = read_element(from, row + i * down, col + i * (1 - down));
  return same_bits<run_word<Run, From>>(values);
}

template <arrangement Order, int Run, class From, class To>
MATHDX_DEVICE void scatter_run(run_word<Run, From> word, const To& to, int row, int col) {
  constexpr int down = Order == col_major ? 1 : 0;
  const auto values = same_bits<run<format_stored<From>, Run>>(word);
  if (To::layout_type::order != Order || !To::layout_type::may_have_runs(Run) ||
      inside_of_run<Order, Run>(to, row, col) != Run) {
    MATHDX_UNROLL
    for (int i = 0; i < Run; ++i) write_element(to, row + i * down, col + i * (1 - down), values.values[i]);
  } else if constexpr (format_stored<From> == format_stored<To> && !To::conjugated && !To::layout_type::planar &&
                       !is_mapped<typename To::layout_type>) {
    store_aligned(address_of<Run>(to, row, col), word);
  } else {
    write_run<Run>(to, row, col, [&](int i) MATHDX_LAMBDA { return values.values[i]; });
  }
}

// Four loads go out before the first store, so that a thread waits for global memory once for all of them.
template <arrangement Order, int Run, int Count, class From, class To>
MATHDX_DEVICE void copy_in_rounds(const From& from, const To& to, copiers<Count> who) {
  constexpr int together = 4;
  constexpr unsigned per_outer = extents{From::rows, From::cols}.along(Order) / Run;
  constexpr unsigned total = From::rows * From::cols / Run;
  const auto for_round = [&](unsigned first, auto visit) MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      const unsigned i = first + nth * who.count;
      const position at = position_in<Order>(static_cast<int>(i / per_outer), static_cast<int>(i % per_outer * Run));
      if (nth == 0 || i < total) visit(nth, at.row, at.col);
    }
  };
#pragma nounroll
  for (unsigned first = who.rank; first < total; first += together * who.count) {
    run_word<Run, From> held[together]{};
    for_round(first,
              [&](int nth, int row, int col) MATHDX_LAMBDA { held[nth] = gather_run<Order, Run>(from, row, col); });
    for_round(first,
              [&](int nth, int row, int col) MATHDX_LAMBDA { scatter_run<Order, Run, From>(held[nth], to, row, col); });
  }
}

template <class From, class To>
inline constexpr bool may_copy_asynchronously =
    target_has<capability::cp_async> && format_stored<From> == format_stored<To> &&
    From::conjugated == To::conjugated && From::layout_type::order == To::layout_type::order &&
    !To::layout_type::bounded && From::layout_type::linear && !From::layout_type::planar && !To::layout_type::planar;

template <arrangement Order, class Layout>
inline constexpr int period_across = Order == row_major ? Layout::row_period : Layout::col_period;

// Calls visit(from, to, row, col, offset of `to`) on the caller's runs. Where those lie whole rows or columns apart,
// the tensors move instead of the coordinates, which leaves the compiler one address and constants.
template <arrangement Order, int Run, int Count, class From, class To, class Visit>
MATHDX_DEVICE void share_runs_of(const From& from, const To& to, copiers<Count> who, Visit visit) {
  constexpr int period =
      greater(period_across<Order, typename From::layout_type>, period_across<Order, typename To::layout_type>);
  share_outer<extents{From::rows, From::cols}, Order, Run>(who, [&](int outer, int along, int further) MATHDX_LAMBDA {
    const int whole = further / period * period;
    const position skipped = position_in<Order>(whole, 0);
    const position at = position_in<Order>(outer + (further - whole), along);
    visit(shifted(from, skipped.row, skipped.col), shifted(to, skipped.row, skipped.col), at.row, at.col,
          to.layout().distance(skipped.row, skipped.col));
  });
}

template <arrangement Order, int Run, int Count, class From, class To>
MATHDX_DEVICE void copy_in_runs(const From& from, const To& to, copiers<Count> who) {
  constexpr int value_bytes = format_stored<From>.bytes();
  const auto move = [](const auto& source, const auto& target, int row, int col, auto /*offset*/) MATHDX_LAMBDA {
    scatter_run<Order, Run, From>(gather_run<Order, Run>(source, row, col), target, row, col);
  };
  if constexpr (may_copy_asynchronously<From, To> && Run * value_bytes >= 4 && To::layout_type::may_have_runs(Run)) {
    // Anything else is rare, so not worth unrolling.
    if (!__isGlobal(from.data()) || !(To::layout_type::swizzled || __isShared(to.data()))) {
      return share_runs_of<Order, Run>(from, to, copiers<0>{who.rank, who.count}, move);
    }
    const unsigned base = shared_address(to.data());
    share_runs_of<Order, Run>(
        from, to, who, [&](const auto& source, const auto&, int row, int col, auto offset) MATHDX_LAMBDA {
          ptx::cp_async<Run * value_bytes>(base + static_cast<unsigned>(to.layout()(row, col)) * value_bytes +
                                               static_cast<unsigned>(offset) * value_bytes,
                                           address_of<Run>(source, row, col),
                                           inside_of_run<Order, Run>(source, row, col) * value_bytes);
        });
  } else if constexpr (From::layout_type::global && From::rows * From::cols / Run > (Count > 0 ? 16 * Count : 64)) {
    copy_in_rounds<Order, Run>(from, to, who);
  } else {
    share_runs_of<Order, Run>(from, to, who, move);
  }
}

// Takes the widest accesses that both sides allow, or if it `Scatters` the source, then four bytes, then single
// elements.
template <bool Scatters, int Count, class From, class To>
MATHDX_DEVICE void copy_in_widest_runs(const From& from, const To& to, copiers<Count> who, int alignment) {
  // Global memory decides the order, because coalescing matters more than banks.
  constexpr bool follows_to = To::layout_type::global && !From::layout_type::global;
  constexpr arrangement order = follows_to ? To::layout_type::order : From::layout_type::order;
  constexpr bool from_runs = From::layout_type::order == order;
  constexpr bool to_runs = To::layout_type::order == order && !Scatters;
  constexpr int outer = extents{From::rows, From::cols}.along(order);
  constexpr int widest_value = greater(format_stored<From>.bytes(), format_stored<To>.bytes());
  constexpr int longest = lesser(max_vector_bytes / widest_value, lesser(from_runs ? longest_run<From>(outer) : outer,
                                                                         to_runs ? longest_run<To>(outer) : outer));
  constexpr int word = 4 / format_stored<From>.bytes();

  const auto allows = [&]<int Run>() MATHDX_LAMBDA {
    return (!from_runs || has_runs<Run>(from, alignment)) && (!to_runs || has_runs<Run>(to, alignment));
  };
  if (allows.template operator()<longest>()) return copy_in_runs<order, longest>(from, to, who);
  const copiers<0> rolled{who.rank, who.count};
  if constexpr (word > 1 && word < longest) {
    if (allows.template operator()<word>()) return copy_in_runs<order, word>(from, to, rolled);
  }
  if constexpr (longest > 1) copy_in_runs<order, 1>(from, to, rolled);
}

template <class Layout>
inline constexpr bool has_no_gaps = std::is_empty_v<Layout> && Layout::linear && Layout::form.ld == Layout::along;

// The tensor as one row or column.
template <class Tensor>
MATHDX_DEVICE auto flattened(const Tensor& t) {
  using layout = typename Tensor::layout_type;
  constexpr bool is_row = layout::order == row_major;
  return with_layout(t, t.layout().template reshaped<is_row ? 1 : layout::size, is_row ? layout::size : 1>());
}

// The runs of a packed tile need not end with its rows or columns.
template <int Count, class From, class To>
MATHDX_DEVICE void copy_tile(const From& from, const To& to, copiers<Count> who, int alignment) {
  using source = typename From::layout_type;
  using target = typename To::layout_type;
  constexpr bool may_flatten = has_no_gaps<source> && std::is_empty_v<target> && source::order == target::order;
  if constexpr (may_flatten && has_no_gaps<target>) {
    copy_in_widest_runs<false>(flattened(from), flattened(to), who, alignment);
  } else if constexpr (may_flatten && source::along % 2 != 0 && format_stored<From>.bytes() < 4 &&
                       target::form.former_along == 0) {
    copy_in_widest_runs<true>(flattened(from), flattened(to), who, alignment);
  } else {
    copy_in_widest_runs<false>(from, to, who, alignment);
  }
}

}  // namespace mathdx::detail
