// A kernel parameter through which a queue reads a matrix or a view.
#pragma once

#include <mathdx/abi/pipeline_state.hpp>

namespace mathdx::detail {

template <operand Which, swizzle Stage, format Kind, class T>
struct MATHDX_KIND("source") queue_source {
  using mathdx_grid_constant = void;
  // `T` is the stored type, or a view.
  using name = typename operand_name<std::conditional_t<any_view<T>, T, matrix_view<T>>>::type;
  static constexpr operand serves = Which;
  static constexpr swizzle stage = Stage;
  static constexpr format stage_kind = Kind;

  // `launch` does the rest.
  template <class Operand>
    requires(std::is_same_v<typename operand_name<Operand>::type, name>)
  queue_source(const Operand& given) {
    if constexpr (names_view<name>) {
      state.view = state_of(given);
      state.input.given = state.view.shape();
      state.is_view = true;
    } else {
      state.input.given = to_raw(given);
    }
  }

  constexpr long long rows() const { return state.input.given.view.rows; }
  constexpr long long cols() const { return state.input.given.view.cols; }

  std::conditional_t<names_view<name>, viewed_source, source_state> state{};
};

template <class T>
concept any_queue_source = requires { T::stage_kind.part; };

}  // namespace mathdx::detail
