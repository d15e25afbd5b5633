// Types that only views hold: two 4-bit values in a byte, and the exponent that serves as a scale.
#pragma once

#include <mathdx/numeric/convert.hpp>

namespace mathdx {

// The first value is in the low half.
struct uint4x2 {
  std::uint8_t bits;
};
struct int4x2 {
  std::uint8_t bits;
};
struct e2m1x2 {
  std::uint8_t bits;
};

// Two to the power of `bits` - 127, or NaN for 255.
struct e8m0 {
  std::uint8_t bits;
};

namespace detail {

template <class T, class... Any>
inline constexpr bool is_one_of = (std::is_same_v<std::remove_const_t<T>, Any> || ...);

template <class T>
inline constexpr bool is_packed = is_one_of<T, uint4x2, int4x2, e2m1x2>;

template <class T>
concept coded = is_packed<T> || is_one_of<T, e8m0>;

// That of a coded type is the byte's.
template <class T>
constexpr format memory_format() {
  if constexpr (coded<T>) {
    return {u8};
  } else {
    return format_in<T>;
  }
}

template <class T>
inline constexpr int bits_of_value = is_packed<T> ? 4 : 8 * memory_format<T>().bytes();

// Only the lowest bits of `code` count.
template <coded T>
MATHDX_HOST_DEVICE float decoded(unsigned code) {
  if constexpr (is_one_of<T, uint4x2, int4x2>) {
    // Through the mantissa of 16, since a conversion from an integer has a quarter of the rate.
    constexpr unsigned bias = is_one_of<T, int4x2> ? 8 : 0;
    return __builtin_bit_cast(float, (code << 19 & 0x780000) ^ (0x41800000 | bias << 19)) - (16 + bias);
  } else if constexpr (is_one_of<T, e2m1x2>) {
    // In an f16's fields its bits give 2^-14 of its value.
    return 0x1p14F * decode<f16>(static_cast<std::uint16_t>((code & 7) << 9 | (code & 8) << 12));
  } else {
    code &= 0xff;
    return __builtin_bit_cast(float, code << 23 | (code == 0 || code == 0xff ? 1U << 22 : 0));
  }
}

}  // namespace detail
}  // namespace mathdx
