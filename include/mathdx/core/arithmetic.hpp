// Integer helpers for sizes, without the compile time of <algorithm>.
#pragma once

namespace mathdx::detail {

template <class T, class U>
constexpr auto ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
constexpr auto round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

template <class T>
constexpr T lesser(T x, T y) {
  return y < x ? y : x;
}

template <class T>
constexpr T greater(T x, T y) {
  return x < y ? y : x;
}

template <class T>
constexpr T clamped(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

// The largest power of two that divides `value` and is at most `limit`, itself a power of two.
constexpr int power_of_two_in(long long value, int limit) {
  while (limit > 1 && value % limit != 0) limit /= 2;
  return greater(limit, 1);
}

}  // namespace mathdx::detail
