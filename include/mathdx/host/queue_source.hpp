// A kernel parameter through which a queue reads a matrix by TMA.
#pragma once

#include <mathdx/pipeline/state.hpp>

namespace mathdx {
namespace detail {

template <swizzle Stage, format Kind, class T>
struct queue_source {
  using mathdx_grid_constant = void;
  using stored_type = T;
  static constexpr swizzle stage = Stage;
  static constexpr format stage_kind = Kind;

  // `launch` does the rest.
  queue_source(const matrix_view<const T>& matrix) { state.input.given = to_raw(matrix); }
  queue_source(const matrix_view<T>& matrix) { state.input.given = to_raw(matrix); }

  constexpr long long rows() const { return state.input.given.view.rows; }
  constexpr long long cols() const { return state.input.given.view.cols; }

  source_state state{};
};

template <class T>
concept any_queue_source = requires { T::stage_kind.part; };

template <descriptor D, operand Which, class T>
using source_for = queue_source<suggested_swizzle(D, Which), format_of(D, Which), std::remove_const_t<T>>;

}  // namespace detail

// The matrix behind the queue_a() or queue_b() of a product with this descriptor. `launch` takes a matrix_view for it.
template <descriptor D, class T = detail::value_type<detail::format_of(D, detail::operand::a)>>
using a_source = detail::source_for<D, detail::operand::a, T>;
template <descriptor D, class T = detail::value_type<detail::format_of(D, detail::operand::b)>>
using b_source = detail::source_for<D, detail::operand::b, T>;

}  // namespace mathdx
