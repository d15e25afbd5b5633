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

// Of a positive value.
constexpr int power_of_two_up_to(long long value) { return 1 << (31 - __builtin_clz(lesser(value, 1LL << 30))); }
constexpr int power_of_two_from(long long value) { return power_of_two_up_to(2 * value - 1); }
constexpr bool is_power_of_two(long long value) { return value > 0 && (value & (value - 1)) == 0; }

}  // namespace mathdx::detail
