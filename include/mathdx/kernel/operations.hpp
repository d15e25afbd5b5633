// The operations that one function's attributes describe, placed together.
#pragma once

#include <type_traits>

#include <mathdx/core/config.hpp>
#include <mathdx/kernel/placement.hpp>

namespace mathdx::detail {

template <int Index, class First, class... Rest>
constexpr auto nth_of(const First& first, const Rest&... rest) {
  if constexpr (Index == 0) {
    return first;
  } else {
    return nth_of<Index - 1>(rest...);
  }
}

template <int Index, auto... Ds>
using family_at = family<decltype(nth_of<Index>(Ds...))>;

// The place among all of the `nth` that is a Descriptor.
template <class Descriptor, class... All>
constexpr int index_in_family(int nth, const All&... /*all*/) {
  const bool matches[] = {std::is_same_v<All, Descriptor>...};
  int index = 0;
  while (!matches[index] || nth-- > 0) ++index;
  return index;
}

template <auto... Ds>
struct operations {
  static constexpr int count = sizeof...(Ds);

  template <int Index>
  using at = typename family_at<Index, Ds...>::template object<Index, Ds...>;
  template <class Descriptor, int Nth>
  using of_family = at<index_in_family<Descriptor>(Nth, Ds...)>;

  template <architecture Sm>
  MATHDX_UNSHARED static constexpr kernel_placement placed_on = place_all(Sm, Ds...);

  // The kernel's launch bounds.
  static constexpr bool sets_launch_bounds = placed_on<target>.block.is_exact;
  static constexpr int launch_threads = placed_on<target>.block.launch_threads;
  // Given only the threads, ptxas spills to fit more blocks. A pipeline needs the count beside the user's own bound
  // too.
  static constexpr int min_blocks = sets_launch_bounds ? placed_on<target>.resident_blocks() : 0;
  static constexpr bool needs_min_blocks = placed_on<target>.block.is_pipelined || placed_on<target>.block.has_producer;
};

}  // namespace mathdx::detail
