// Reads and writes a stage that holds the halves of tf32x3, which lie in groups along its contiguous direction.
#pragma once

#include <mathdx/layout/access.hpp>
#include <mathdx/numeric/halves.hpp>

namespace mathdx::detail {

template <class Tensor>
inline constexpr bool holds_halves = format_stored<Tensor>.part == tf32x3;

// Of one part of an element.
template <class Tensor>
MATHDX_HOST_DEVICE auto* address_of_half(const Tensor& t, int row, int col, int part, bool is_low) {
  constexpr int parts = format_stored<Tensor>.complex ? 2 : 1;
  constexpr bool by_rows = Tensor::layout_type::order == row_major;
  const unsigned place = place_of_high_half((by_rows ? col : row) * parts + part) + (is_low ? floats_in_group : 0);
  const auto along = static_cast<int>(place / (2 * parts));
  return reinterpret_cast<std::uint32_t*>(address_of(t, by_rows ? row : along, by_rows ? along : col)) +
         place % (2 * parts);
}

template <class Tensor>
MATHDX_HOST_DEVICE tf32_halves read_halves(const Tensor& t, int row, int col, int part) {
  return {load_aligned<std::uint32_t>(address_of_half(t, row, col, part, false)),
          load_aligned<std::uint32_t>(address_of_half(t, row, col, part, true))};
}

// `value` is an element of f32.
template <class Tensor, class Value>
MATHDX_HOST_DEVICE void write_halves(const Tensor& t, int row, int col, const Value& value) {
  MATHDX_UNROLL
  for (int part = 0; part < (Value::kind.complex ? 2 : 1); ++part) {
    const tf32_halves split = halves_of(value.parts[part]);
    store_aligned(address_of_half(t, row, col, part, false), split.high);
    store_aligned(address_of_half(t, row, col, part, true), split.low);
  }
}

}  // namespace mathdx::detail
