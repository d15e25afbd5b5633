// All that the runtime is told about a kernel. The runtime plans nothing itself.
#pragma once

#include <utility>

#include <mathdx/kernel/operations.hpp>
#include <mathdx/launch/probe.hpp>
#include <mathdx/launch/runtime.hpp>

namespace mathdx::detail {

template <architecture Sm, class Operations, class Indices = std::make_index_sequence<Operations::count>>
struct plans_on;

template <architecture Sm, auto... Ds, std::size_t... Index>
struct plans_on<Sm, operations<Ds...>, std::index_sequence<Index...>> {
  template <int At>
  static constexpr operation_plan at =
      family_at<At, Ds...>::summary(nth_of<At>(Ds...), operations<Ds...>::template placed_on<Sm>, At);
  // One more, so that the array exists for a kernel with none.
  MATHDX_UNSHARED static constexpr operation_plan all[] = {at<Index>..., {}};

  static constexpr placed_kernel kernel() {
    placed_kernel made{&operations<Ds...>::template placed_on<Sm>, all};
    if constexpr (sizeof...(Ds) == 1) {
      using forms = typename family_at<0, Ds...>::template forms<nth_of<0>(Ds...), Sm>;
      if constexpr (forms::count > 0) made = {made.placement, forms::plans.operations, forms::count};
    }
    return made;
  }
};

// The host pass knows the numbers of the build's architectures, but not which are `a` targets.
template <class Operations, int... Codes>
struct plans_of_build {
  static constexpr int count = 2 * sizeof...(Codes);
  MATHDX_UNSHARED static constexpr placed_kernel all[] = {plans_on<facts_of(Codes).sm, Operations>::kernel()...,
                                                          plans_on<facts_of(Codes + 1).sm, Operations>::kernel()...};
};

template <auto Kernel, class Operations>
kernel_description describe_with() {
  kernel_description described{reinterpret_cast<const void*>(Kernel), reinterpret_cast<const void*>(&probe<Kernel, 0>),
                               probe_of_views<Kernel>(Kernel)};
#ifndef __CUDA_ARCH__
  using plans = plans_of_build<Operations, __CUDA_ARCH_LIST__>;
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
