// How scales and zeros lie in a stage. Each piece of k has its scales, and then any zeros, with room for 4 bytes each.
#pragma once

#include <mathdx/abi/view_plan.hpp>
#include <mathdx/stream/views/reader.hpp>

namespace mathdx::detail {

// Beside an input that is unpacked they keep their type, so that they can be copied. `T` is void where there are none.
template <class T, bool IsUnpacked>
struct staged_factors {
  static constexpr bool exist = !std::is_void_v<T>;
  using given = std::conditional_t<exist, T, float>;
  using type = std::conditional_t<IsUnpacked && bits_of_value<given> <= 32, given, float>;
  static constexpr int bits_each = bits_of_value<type>;
  using word = bits<ceil_div(bits_each, 8)>;

  static MATHDX_DEVICE unsigned staged_bits(const code_of<T>& code) {
    if constexpr (!std::is_same_v<type, T>) {
      return __float_as_uint(static_cast<float>(value_of_code<T>(code)));
    } else if constexpr (coded<T>) {
      return lowest_bits(code);
    } else {
      return code.parts[0];
    }
  }

  // By whole warps, whose lanes have neighbouring places.
  static MATHDX_DEVICE void write(char* piece, unsigned nth, bool is_in_stage, unsigned staged) {
    if constexpr (is_packed<type>) {
      const unsigned both = (staged & 0xf) | __shfl_down_sync(all_lanes, staged, 1) << 4;
      if (is_in_stage && nth % 2 == 0) reinterpret_cast<word*>(piece)[nth / 2] = static_cast<word>(both);
    } else if (is_in_stage) {
      reinterpret_cast<word*>(piece)[nth] = static_cast<word>(staged);
    }
  }

  // `further` is even.
  static MATHDX_DEVICE float read(const char* piece, unsigned nth, unsigned further) {
    if constexpr (!exist) {
      return 0;
    } else if constexpr (is_packed<type>) {
      return decoded<type>(reinterpret_cast<const word*>(piece + further / 2)[nth / 2] >> nth % 2 * 4);
    } else if constexpr (coded<type>) {
      return decoded<type>(reinterpret_cast<const word*>(piece + further)[nth]);
    } else {
      return static_cast<float>(
          widen(element<format_in<type>>{{(reinterpret_cast<const word*>(piece) + further)[nth]}}));
    }
  }
};

// Of an input that is unpacked, for the row that lies `further` below `row`.
template <class Scaling>
MATHDX_DEVICE scale_and_zero<float> read_factors(const char* first, int piece, unsigned row, unsigned further) {
  constexpr int room = unpacked_extent * factor_bytes;
  return {staged_factors<typename Scaling::scale_type, true>::read(first + 2 * piece * room, row, further),
          staged_factors<typename Scaling::zero_type, true>::read(first + (2 * piece + 1) * room, row, further)};
}

}  // namespace mathdx::detail
