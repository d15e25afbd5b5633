// A kernel parameter through which a queue reads a matrix by TMA.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx::detail {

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

}  // namespace mathdx::detail
