// A kernel parameter through which a queue reads a matrix by TMA.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx {
namespace detail {

template <operand Which, swizzle Stage, format Kind, class T>
struct MATHDX_KIND("source") queue_source {
  using mathdx_grid_constant = void;
  using stored_type = T;
  static constexpr operand serves = Which;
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

// GCC 12, nvcc's host compiler, crashes on aliases that make these calls, or that take D as other than `auto`.
template <descriptor D, operand Which>
struct source_stage {
  static constexpr swizzle shape = suggested_swizzle(D, Which);
  static constexpr format kind = format_of(D, Which);
  using value = value_type<kind>;
};

template <auto D, operand Which, class T>
using source_for =
    queue_source<Which, source_stage<D, Which>::shape, source_stage<D, Which>::kind, std::remove_const_t<T>>;

}  // namespace detail

// The matrix behind the queue_a() or queue_b() of a product with this descriptor. `launch` takes a matrix_view for it.
template <auto D, class T = typename detail::source_stage<D, detail::operand::a>::value>
using a_source = detail::source_for<D, detail::operand::a, T>;
template <auto D, class T = typename detail::source_stage<D, detail::operand::b>::value>
using b_source = detail::source_for<D, detail::operand::b, T>;

}  // namespace mathdx
