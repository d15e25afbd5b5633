// Applies a user's function to each of a thread's values, beside the matching values of other operands.
#pragma once

#include <mathdx/tile/load.hpp>
#include <mathdx/tile/place.hpp>
#include <mathdx/tile/vector.hpp>

namespace mathdx::detail {

template <class Other, class Fragment>
constexpr bool check_other() {
  using layout = typename Fragment::register_layout;
  if constexpr (any_vector<Other>) {
    return check_vector_of<Other, layout>();
  } else if constexpr (any_fragment<Other>) {
    return check_fragment_of<"the other operand of transform", Other, layout, false>();
  } else if constexpr (any_tensor<Other>) {
    return check_tile<"the other operand of transform", Other, extents{layout::rows, layout::cols},
                      format_stored<Other>>();
  } else {
    misuse<"transform", "transform takes accumulators, vectors and tensors after its function, not %0", Other>{};
    return false;
  }
}

template <class Layout, class Other>
MATHDX_DEVICE bool is_read_ahead(const Other& other) {
  if constexpr (has_triangle<Other>) {
    if (!other.kept.has_all({Layout::rows, Layout::cols})) return false;
  }
  if constexpr (any_tensor<Other>) return has_whole_runs<Layout>(other);
  return true;
}

// A function from a sum's index and position to the operand's value there. With `Ahead`, a tensor is read at once and
// in runs, so that its loads overlap. Element by element, that would take too many registers.
template <class Layout, bool Ahead, class Other>
MATHDX_DEVICE auto reader_of(const Other& other) {
  using stored = typename Other::value_type;
  if constexpr (any_vector<Other>) {
    return [&](int index, int, int) MATHDX_LAMBDA { return other[Other::template index_for<Layout>(index)]; };
  } else if constexpr (any_fragment<Other>) {
    return [&](int index, int, int) MATHDX_LAMBDA { return fragment_of(other)[index]; };
  } else if constexpr (Ahead) {
    run<format_in<stored>, Layout::size> read{};
    read_whole_runs<Layout>(other, [&](int index, auto x) MATHDX_LAMBDA { read.values[index] = x; });
    return [read](int index, int, int) MATHDX_LAMBDA { return same_bits<stored>(read.values[index]); };
  } else {
    return [&other, own = own_view<Layout, Other>(other)](int index, int row, int col) MATHDX_LAMBDA {
      const bool inside = contains(other, row, col) && (!has_triangle<Other> || diagonals_of(other).has(row, col));
      return same_bits<stored>(inside ? own.template read<1>(index).values[0] : element<format_in<stored>>{});
    };
  }
}

// What f gives for a value and the others, with or without a place.
template <class F, class... Args>
struct element_function {
  static constexpr bool takes_place = !std::is_invocable_v<F&, Args...>;
  static constexpr bool is_callable =
      std::disjunction_v<std::is_invocable<F&, Args...>, std::is_invocable<F&, Args..., int, int>>;
  using result = typename std::conditional_t<!is_callable, std::type_identity<void>,
                                             std::conditional_t<takes_place, std::invoke_result<F&, Args..., int, int>,
                                                                std::invoke_result<F&, Args...>>>::type;
};

template <class Values, class F, class... Others>
using function_on = element_function<F, typename Values::value_type&, typename Others::value_type...>;

template <class Values, class F, class... Others>
constexpr bool check_function() {
  if constexpr (!(check_other<Others, Values>() && ...)) {
    return false;
  } else if constexpr (!function_on<Values, F, Others...>::is_callable) {
    misuse<"transform", "the function must take a %0 and %1 more values, with or without (int row, int col)",
           typename Values::value_type, value<sizeof...(Others)>>{};
    return false;
  } else {
    return true;
  }
}

template <bool Whole, bool TakesPlace, class Values, class Place, class F, class Take, class... Readers>
MATHDX_DEVICE void apply_with(const Values& values, const Place& place, F& f, Take take, const Readers&... others) {
  using layout = typename Values::register_layout;
  const auto is_kept = own_values_among < layout,
             !Whole && layout::triangle != matrix_part::whole > (diagonals::of(layout::triangle, place.origin()));
  // Or a loop of the user's would hold a register for each row and column. A pipeline's tiles move anyway.
  unsigned rank = layout::threads::rank();
  if constexpr (TakesPlace && !Place::in_pipeline) ptx::pin(rank);
  const position first = layout::origin_of(rank);
  for_each_value<layout, Whole>(place.valid(), [&](int i, int row, int col) MATHDX_LAMBDA {
    if (!is_kept(i)) return;
    std::conditional_t<std::is_same_v<Take, unchanged_t>, const typename Values::value_type,
                       typename Values::value_type>
        x = values[i];
    const position within = Place::in_pipeline
                                ? position{row, col}
                                : position{first.row + layout::offset(i).row, first.col + layout::offset(i).col};
    const position at{place.origin().row + within.row, place.origin().col + within.col};
    if constexpr (std::is_same_v<Take, unchanged_t> && TakesPlace) {
      f(x, others(i, row, col)..., at.row, at.col);
    } else if constexpr (std::is_same_v<Take, unchanged_t>) {
      f(x, others(i, row, col)...);
    } else if constexpr (TakesPlace) {
      take(i, f(x, others(i, row, col)..., at.row, at.col));
    } else {
      take(i, f(x, others(i, row, col)...));
    }
  });
}

// Calls f on each value inside the matrix, and take(index, result) unless `Take` is unchanged_t.
template <bool MayFuse = false, class Values, class Place, class F, class Take, class... Others>
MATHDX_DEVICE void apply_to_values(const Values& values, const Place& own, F& f, Take take, const Others&... others) {
  using layout = typename Values::register_layout;
  constexpr bool takes_place = function_on<Values, F, Others...>::takes_place;
  constexpr bool has_result = !std::is_same_v<Take, unchanged_t>;
  if (!layout::is_thread_active()) return;
  if constexpr ((any_tensor<Others> || ...)) layout::finish_stores();
  constexpr bool is_triangle = layout::triangle != matrix_part::whole;
  const Place place = takes_place || !has_result || is_triangle ? own.located() : own;
  constexpr bool one_path = MayFuse && needs_one_path<layout, Place> && !takes_place && !(any_tensor<Others> || ...);
  // A function with no state and no place cannot tell padded rows from others, and they reach no result.
  constexpr bool is_blind =
      has_result && !takes_place && std::is_empty_v<F> && !Place::in_pipeline && !(any_tensor<Others> || ...);
  const bool is_inside = !is_triangle || diagonals_at<layout>(place).has_all({layout::rows, layout::cols});
  if (!one_path && is_inside && (is_blind ? place.edge().cols == 0 : place.is_whole()) &&
      (is_read_ahead<layout>(others) && ...)) {
    apply_with<true, takes_place>(values, place, f, take, reader_of<layout, true>(others)...);
  } else {
    apply_with<false, takes_place>(values, place, f, take, reader_of<layout, false>(others)...);
  }
}

}  // namespace mathdx::detail
