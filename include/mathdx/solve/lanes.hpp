// The lanes of a warp that work on one problem, and what they compute together.
#pragma once

#include <mathdx/kernel/group.hpp>
#include <mathdx/kernel/shuffle.hpp>

namespace mathdx::detail {

// `Lanes` is a power of two. Other parts of the warp may be elsewhere in the kernel.
template <int Lanes>
struct lane_group {
  unsigned mask;
  int lane;

  MATHDX_DEVICE explicit lane_group(unsigned thread)
      : mask(lanes_of_part<Lanes>(thread)), lane(static_cast<int>(thread % Lanes)) {}

  MATHDX_DEVICE void sync() const {
    if constexpr (Lanes > 1) __syncwarp(mask);
  }

  template <class T>
  MATHDX_DEVICE T from(const T& value, int source) const {
    if constexpr (Lanes == 1) return value;
    return shuffled(value, [&](unsigned word) MATHDX_LAMBDA { return __shfl_sync(mask, word, source, Lanes); });
  }

  // Over `Count` lanes that are `Stride` apart. All get the same bits, if `op` commutes.
  template <int Count = Lanes, int Stride = 1, class T, class Op>
  MATHDX_DEVICE T combined(T value, Op op) const {
    MATHDX_UNROLL
    for (int distance = Stride; distance < Count * Stride; distance *= 2) {
      value = op(value, shuffled(value, [&](unsigned word) MATHDX_LAMBDA { return __shfl_xor_sync(mask, word, distance); }));
    }
    return value;
  }

  template <int Count = Lanes, int Stride = 1, class T>
  MATHDX_DEVICE T sum(T value) const {
    return combined<Count, Stride>(value, [](T x, T y) MATHDX_LAMBDA { return x + y; });
  }

  MATHDX_DEVICE unsigned greatest(unsigned value) const {
    if constexpr (Lanes == warp_threads && target_has<capability::warp_reduction>) return ptx::warp_max(value);
    return combined(value, [](unsigned x, unsigned y) MATHDX_LAMBDA { return greater(x, y); });
  }
  MATHDX_DEVICE std::uint64_t greatest(std::uint64_t value) const {
    if constexpr (Lanes < warp_threads)
      return combined(value, [](std::uint64_t x, std::uint64_t y) MATHDX_LAMBDA { return greater(x, y); });
    const unsigned high = greatest(static_cast<unsigned>(value >> 32));
    return std::uint64_t{high} << 32 | greatest(value >> 32 == high ? static_cast<unsigned>(value) : 0U);
  }
};

}  // namespace mathdx::detail
