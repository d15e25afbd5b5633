// Turns the form that a launch chose into a type.
#pragma once

#include <type_traits>

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/core/config.hpp>

namespace mathdx::detail {

// As the `Epilogue` of `switch_on_form`: the forms that have an epilogue of their own.
inline constexpr int any_epilogue = -1;

// The count of forms if there is none.
template <class Op>
constexpr int next_form(int epilogue, int index) {
  for (; index < Op::form_count; ++index) {
    const operation_plan& form = Op::plan_of_form(index);
    if (epilogue == any_epilogue ? form.epilogue_form == index
                                 : form.epilogue_form == epilogue && form.loop_form == index)
      break;
  }
  return index;
}

// Calls use(type_identity<form>) for the form `index`, which is one with a K loop of its own before the epilogue of
// form `Epilogue`.
template <class Op, int Epilogue, int From = 0, class Use>
MATHDX_DEVICE void switch_on_form(unsigned index, Use use) {
  constexpr int own = next_form<Op>(Epilogue, From);
  constexpr bool is_last = next_form<Op>(Epilogue, own + 1) == Op::form_count;
  if (is_last || index == own) {
    use(std::type_identity<typename Op::template form<own>>{});
  } else if constexpr (!is_last) {
    switch_on_form<Op, Epilogue, own + 1>(index, use);
  }
}

}  // namespace mathdx::detail
