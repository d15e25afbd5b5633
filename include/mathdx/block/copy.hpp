// Copies of whole tiles between global and shared memory, shared by a number of threads.
#pragma once

#include <mathdx/block/fragment.hpp>
#include <mathdx/block/group.hpp>
#include <mathdx/layout/tensor.hpp>

namespace mathdx {
namespace detail {

// `Count` threads, or if that is zero, `count`.
template <int Count>
struct copiers {
  unsigned rank;
  unsigned count = Count;
};

// Calls visit(row, col) on the caller's share of a tile's runs. Neighbouring threads take neighbouring runs.
template <extents Shape, arrangement Order, int Run, int Count, class Visit>
MATHDX_DEVICE void share_runs(copiers<Count> who, Visit visit) {
  constexpr unsigned per_line = Shape.along(Order) / Run;
  constexpr unsigned total = per_line * Shape.across(Order);
  const auto visit_at = [&](unsigned line, unsigned nth) MATHDX_LAMBDA {
    visit(static_cast<int>(Order == row_major ? line : nth * Run),
          static_cast<int>(Order == row_major ? nth * Run : line));
  };
  if constexpr (Count > 0 && total <= 16 * Count) {
    MATHDX_UNROLL
    for (unsigned first = 0; first < total; first += Count) {
      const unsigned i = first + who.rank;
      if (first + Count > total && i >= total) break;
      // Whole lines a round leave a constant distance between a thread's runs.
      const bool whole_lines = Count % per_line == 0;
      visit_at(whole_lines ? first / per_line + who.rank / per_line : i / per_line,
               (whole_lines ? who.rank : i) % per_line);
    }
  } else {
#pragma nounroll
    for (unsigned i = who.rank; i < total; i += who.count) visit_at(i / per_line, i % per_line);
  }
}

// How many of a run's elements are inside the matrix.
template <arrangement Order, int Run, class Tensor>
MATHDX_DEVICE int inside_of_run(const Tensor& t, int row, int col) {
  if (!Tensor::layout_type::bounded) return Run;
  const extents valid = t.layout().valid();
  if (row >= valid.rows || col >= valid.cols) return 0;
  return lesser(Run, Order == row_major ? valid.cols - col : valid.rows - row);
}

template <arrangement Order, int Run, class From>
MATHDX_DEVICE auto gather_run(const From& from, int row, int col) {
  constexpr int down = Order == col_major ? 1 : 0;
  run<format_stored<From>, Run> values;
  if (From::layout_type::order == Order && inside_of_run<Order, Run>(from, row, col) == Run) {
    values = read_run<Run>(from, row, col);
  } else {
    MATHDX_UNROLL
    for (int i = 0; i < Run; ++i) values.values[i] = read_element(from, row + i * down, col + i * (1 - down));
  }
  return values;
}

template <arrangement Order, format Kind, int Run, class To>
MATHDX_DEVICE void scatter_run(const run<Kind, Run>& values, const To& to, int row, int col) {
  constexpr int down = Order == col_major ? 1 : 0;
  if (To::layout_type::order == Order && inside_of_run<Order, Run>(to, row, col) == Run) {
    write_run<Run>(to, row, col, [&](int i) MATHDX_LAMBDA { return values.values[i]; });
  } else {
    MATHDX_UNROLL
    for (int i = 0; i < Run; ++i) write_element(to, row + i * down, col + i * (1 - down), values.values[i]);
  }
}

template <arrangement Order, int Run, class From, class To>
MATHDX_DEVICE void copy_run(const From& from, const To& to, int row, int col) {
  scatter_run<Order>(gather_run<Order, Run>(from, row, col), to, row, col);
}

// Four loads go out before the first store, so that a thread waits for global memory once for all of them.
template <arrangement Order, int Run, int Count, class From, class To>
MATHDX_DEVICE void copy_in_rounds(const From& from, const To& to, copiers<Count> who) {
  constexpr int together = 4;
  constexpr unsigned per_line = extents{From::rows, From::cols}.along(Order) / Run;
  constexpr unsigned total = From::rows * From::cols / Run;
  const auto for_round = [&](unsigned first, auto visit) MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int nth = 0; nth < together; ++nth) {
      const unsigned i = first + nth * who.count;
      const auto line = static_cast<int>(i / per_line);
      const auto along = static_cast<int>(i % per_line * Run);
      if (nth == 0 || i < total) visit(nth, Order == row_major ? line : along, Order == row_major ? along : line);
    }
  };
#pragma nounroll
  for (unsigned first = who.rank; first < total; first += together * who.count) {
    run<format_stored<From>, Run> held[together]{};
    for_round(first,
              [&](int nth, int row, int col) MATHDX_LAMBDA { held[nth] = gather_run<Order, Run>(from, row, col); });
    for_round(first, [&](int nth, int row, int col) MATHDX_LAMBDA { scatter_run<Order>(held[nth], to, row, col); });
  }
}

template <class From, class To>
inline constexpr bool may_copy_asynchronously =
    target >= sm_80 && format_stored<From> == format_stored<To> && From::conjugated == To::conjugated &&
    From::layout_type::order == To::layout_type::order && !To::layout_type::bounded &&
    !is_swizzled<typename From::layout_type>;

template <arrangement Order, int Run, int Count, class From, class To>
MATHDX_DEVICE void copy_in_runs(const From& from, const To& to, copiers<Count> who) {
  constexpr extents shape{From::rows, From::cols};
  constexpr int value_bytes = format_stored<From>.bytes();
  if constexpr (may_copy_asynchronously<From, To> && Run * value_bytes >= 4) {
    if (__isGlobal(from.data()) && (is_swizzled<typename To::layout_type> || __isShared(to.data()))) {
      const unsigned base = shared_address(to.data());
      share_runs<shape, Order, Run>(who, [&](int row, int col) MATHDX_LAMBDA {
        ptx::cp_async<Run * value_bytes>(base + static_cast<unsigned>(to.layout()(row, col)) * value_bytes,
                                         address_of<Run>(from, row, col),
                                         inside_of_run<Order, Run>(from, row, col) * value_bytes);
      });
      return;
    }
    // Rare, so not worth unrolling.
    share_runs<shape, Order, Run>(copiers<0>{who.rank, who.count},
                                  [&](int row, int col) MATHDX_LAMBDA { copy_run<Order, Run>(from, to, row, col); });
  } else if constexpr (From::layout_type::global && From::rows * From::cols / Run > (Count > 0 ? 16 * Count : 256)) {
    copy_in_rounds<Order, Run>(from, to, who);
  } else {
    share_runs<shape, Order, Run>(who,
                                  [&](int row, int col) MATHDX_LAMBDA { copy_run<Order, Run>(from, to, row, col); });
  }
}

// Takes the widest accesses that both sides allow, then four bytes, then single elements.
template <int Count, class From, class To>
MATHDX_DEVICE void copy_tile(const From& from, const To& to, copiers<Count> who, int alignment) {
  // Global memory decides the order, because coalescing matters more than banks.
  constexpr bool follows_to = To::layout_type::global && !From::layout_type::global;
  constexpr arrangement order = follows_to ? To::layout_type::order : From::layout_type::order;
  constexpr bool from_runs = From::layout_type::order == order;
  constexpr bool to_runs = To::layout_type::order == order;
  constexpr int line = extents{From::rows, From::cols}.along(order);
  constexpr int widest_value = greater(format_stored<From>.bytes(), format_stored<To>.bytes());
  constexpr int longest = lesser(max_vector_bytes / widest_value, lesser(from_runs ? longest_run<From>(line) : line,
                                                                         to_runs ? longest_run<To>(line) : line));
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

template <class From, class To>
constexpr bool check_copy() {
  if constexpr (any_fragment<From> || any_fragment<To>) {
    misuse<"copy", "copy goes between global and shared memory; use copy_fragment for registers", From, To>{};
    return false;
  } else if constexpr (!check_tensor<"the source of a copy", From>()) {
    return false;
  } else {
    return check_tile<"the destination of the copy", To, extents{From::rows, From::cols}, format_stored<From>, true>();
  }
}

MATHDX_DEVICE void finish_own_copies() {
  if constexpr (target >= sm_80) ptx::cp_async_wait_all();
  publish_shared_writes();
}

}  // namespace detail

// Shared by the whole block, and done only after copy_wait(). `alignment` is a promise about both pointers.
template <class From, class To>
MATHDX_DEVICE void copy(const From& from, const To& to, int alignment = 1) {
  if constexpr (detail::check_copy<From, To>() && detail::device_pass) {
    detail::copy_tile(from, to, detail::copiers<0>{detail::thread_in_block(), detail::threads_in_block()}, alignment);
  }
}

MATHDX_DEVICE void copy_wait() {
  detail::finish_own_copies();
  __syncthreads();
}

// A tensor is cleared by the whole block, and a fragment or accumulator by its thread.
template <class T>
MATHDX_DEVICE void clear(T&& t) {
  using type = std::remove_cvref_t<T>;
  if constexpr (detail::any_fragment<type>) {
    t.clear();
  } else if constexpr (detail::check_tensor<"the argument of clear", type>()) {
    constexpr detail::extents shape{type::rows, type::cols};
    if constexpr (detail::check_tile<"the argument of clear", type, shape, detail::format_stored<type>, true>()) {
      detail::share_runs<shape, type::layout_type::order, 1>(
          detail::copiers<0>{detail::thread_in_block(), detail::threads_in_block()},
          [&](int row, int col) MATHDX_LAMBDA { detail::write_element(t, row, col, 0); });
    }
  }
}

}  // namespace mathdx
