// Turns the form that a launch chose into a type.
#pragma once

#include <type_traits>

#include <mathdx/core/config.hpp>

namespace mathdx::detail {

// As the `Epilogue` of `switch_on_form`: the forms that have an epilogue of their own.
inline constexpr int any_epilogue = -1;

template <class Op, int Epilogue, int Index>
constexpr int next_form() {
  if constexpr (Index == Op::form_count) {
    return Index;
  } else if constexpr (Op::epilogue_of_form(Index) == (Epilogue == any_epilogue ? Index : Epilogue)) {
    return Index;
  } else {
    return next_form<Op, Epilogue, Index + 1>();
  }
}

// Calls use(type_identity<form>) for the form `index`, which is one of those that run the epilogue of form `Epilogue`.
template <class Op, int Epilogue, int From = 0, class Use>
MATHDX_DEVICE void switch_on_form(unsigned index, Use use) {
  constexpr int own = next_form<Op, Epilogue, From>();
  constexpr bool is_last = next_form<Op, Epilogue, own + 1>() == Op::form_count;
  if (is_last || index == own) {
    use(std::type_identity<typename Op::template form<own>>{});
  } else if constexpr (!is_last) {
    switch_on_form<Op, Epilogue, own + 1>(index, use);
  }
}

}  // namespace mathdx::detail
