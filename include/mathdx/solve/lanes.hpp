// The lanes of a warp that work on one problem, and what they compute together.
#pragma once

#include <mathdx/kernel/group.hpp>
#include <mathdx/kernel/shuffle.hpp>
#include <mathdx/solve/scalars.hpp>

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

  template <class T>
  MATHDX_DEVICE T across(const T& value, int distance) const {
    return shuffled(value, [&](unsigned word) MATHDX_LAMBDA { return __shfl_xor_sync(mask, word, distance); });
  }

  // All get the same bits, if `op` commutes.
  template <class T, class Op>
  MATHDX_DEVICE T combined(T value, Op op) const {
    MATHDX_UNROLL
    for (int distance = 1; distance < Lanes; distance *= 2) value = op(value, across(value, distance));
    return value;
  }

  template <class T>
  MATHDX_DEVICE T sum(T value) const {
    return combined(value, [](T x, T y) MATHDX_LAMBDA { return x + y; });
  }

  // Of each value from `first` on, over `Count` lanes that are `Stride` apart. Round by round, since shuffles keep
  // their order and would wait for each other.
  template <int Count = Lanes, int Stride = 1, class T, int Size>
  MATHDX_DEVICE void sum_each(T (&values)[Size], int first = 0) const {
    if (Count >= 8 && Size - first > 2) return sum_by_halves<Count, Stride>(values, first);
    MATHDX_UNROLL
    for (int distance = Stride; distance < Count * Stride; distance *= 2) {
      MATHDX_UNROLL
      for (int i = 0; i < Size; ++i) {
        if (i >= first) values[i] += across(values[i], distance);
      }
    }
  }

  MATHDX_DEVICE unsigned greatest(unsigned value) const {
    if constexpr (Lanes == warp_threads && target_has<capability::warp_reduction>) return ptx::warp_max(value);
    return combined(value, [](unsigned x, unsigned y) MATHDX_LAMBDA { return greater(x, y); });
  }

 private:
  // In each round a lane passes on one of each two values and keeps the other. In the end it has a few whole sums.
  template <int Count, int Stride, class T, int Size>
  MATHDX_DEVICE void sum_by_halves(T (&values)[Size], int first) const {
    T kept[Size];
    MATHDX_UNROLL
    for (int i = 0; i < Size; ++i) kept[i] = values[lesser(first + i, Size - 1)];
    MATHDX_UNROLL
    for (int span = 1; span < Count; span *= 2) {
      const bool is_second = (lane & span * Stride) != 0;
      const int left = ceil_div(Size - first, span);
      MATHDX_UNROLL
      for (int i = 0; i < Size; i += 2) {
        const T x = kept[i], y = kept[lesser(i + 1, Size - 1)];
        if (i + 1 < left) kept[i / 2] = chosen(is_second, y, x) + across(chosen(is_second, x, y), span * Stride);
        if (i + 1 == left) kept[i / 2] = x + across(x, span * Stride);
      }
    }
    MATHDX_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (i >= first)
        values[i] = from(kept[(i - first) / Count], (lane & ~((Count - 1) * Stride)) + (i - first) % Count * Stride);
    }
  }
};

}  // namespace mathdx::detail
