// All that the runtime is told about a kernel. The runtime plans nothing itself.
#pragma once

#include <utility>

#include <mathdx/kernel/operations.hpp>
#include <mathdx/launch/probe.hpp>
#include <mathdx/launch/runtime.hpp>

namespace mathdx::detail {

// What each of a kernel's pipelines asks of its plan. It is empty if none asks anything.
template <class... Views>
struct view_list {
  template <int Nth>
  using at = nth_type<(Nth < 0 ? sizeof...(Views) : lesser<int>(Nth, sizeof...(Views))), Views..., no_views>;
};

template <class... Views>
constexpr auto list_views(view_list<Views...> /*found*/, void (*)()) {
  return std::conditional_t<(std::is_same_v<Views, no_views> && ...), view_list<>, view_list<Views...>>{};
}

template <class... Views, class Param, class... Params>
constexpr auto list_views(view_list<Views...> found, void (*)(Param, Params...)) {
  if constexpr (any_pipeline<Param>) {
    return list_views(view_list<Views..., typename Param::views_type>{}, static_cast<void (*)(Params...)>(nullptr));
  } else {
    return list_views(found, static_cast<void (*)(Params...)>(nullptr));
  }
}

template <auto Kernel>
using views_of_kernel = decltype(list_views(view_list<>{}, Kernel));

template <architecture Sm, class Operations, class Views = view_list<>,
          class Indices = std::make_index_sequence<Operations::count>>
struct plans_on;

template <architecture Sm, auto... Ds, class Views, std::size_t... Index>
struct plans_on<Sm, operations<Ds...>, Views, std::index_sequence<Index...>> {
  template <int At>
  static constexpr operation_plan at = family_at<At, Ds...>::summary(
      nth_of<At>(Ds...), operations<Ds...>::template placed_on<Sm>, At,
      Views::template at<operations<Ds...>::template placed_on<Sm>.slots[At].pipeline>::plan);
  // One more, so that the array exists for a kernel with none.
  MATHDX_UNSHARED static constexpr operation_plan all[] = {at<Index>..., {}};

  // Views may need larger stages, of which `launch` then fits fewer.
  static constexpr kernel_placement with_own_stages(kernel_placement placed) {
    ((placed.slots[Index].needs = at<Index>.memory.needs), ...);
    return placed;
  }
  MATHDX_UNSHARED static constexpr kernel_placement placement =
      with_own_stages(operations<Ds...>::template placed_on<Sm>);

  static constexpr placed_kernel kernel() {
    placed_kernel made{&placement, all};
    if constexpr (sizeof...(Ds) == 1) {
      using forms = typename family_at<0, Ds...>::template forms<nth_of<0>(Ds...), Sm, typename Views::template at<0>>;
      if constexpr (forms::count > 0) made = {made.placement, forms::plans.operations, forms::count};
    }
    return made;
  }
};

// The host pass knows the numbers of the build's architectures, but not which are `a` targets.
template <class Operations, class Views, int... Codes>
struct plans_of_build {
  static constexpr int count = 2 * sizeof...(Codes);
  MATHDX_UNSHARED static constexpr placed_kernel all[] = {
      plans_on<facts_of(Codes).sm, Operations, Views>::kernel()...,
      plans_on<facts_of(Codes + 1).sm, Operations, Views>::kernel()...};
};

template <auto Kernel, class Operations>
kernel_description describe_with() {
  kernel_description described{reinterpret_cast<const void*>(Kernel), reinterpret_cast<const void*>(&probe<Kernel, 0>),
                               probe_of_views<Kernel>(Kernel)};
#ifndef __CUDA_ARCH__
  using plans = plans_of_build<Operations, views_of_kernel<Kernel>, __CUDA_ARCH_LIST__>;
  described.plans = plans::all;
  described.count = plans::count;
#endif
  return described;
}

template <auto Kernel>
kernel_description describe_kernel() {
  return describe_with<Kernel, products_of<Kernel>>();
}

}  // namespace mathdx::detail
