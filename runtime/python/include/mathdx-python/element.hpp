// The type of an array's values, as the compiler and the Python package both name it.
#pragma once

#include <mathdx/numeric/packed.hpp>

namespace mathdx::python {

enum class coding : std::uint8_t { plain, uint4, int4, e2m1, e8m0, boolean, unknown };

struct element {
  detail::format kind{u8};  // that of a byte, unless it is plain
  coding code = coding::unknown;

  constexpr bool operator==(const element&) const = default;
  constexpr bool is_packed() const { return code == coding::uint4 || code == coding::int4 || code == coding::e2m1; }
  constexpr bool is_coded() const { return is_packed() || code == coding::e8m0; }
  constexpr int bytes() const { return kind.bytes(); }
};

constexpr element plain(precision part, bool is_complex = false) { return {{part, is_complex}, coding::plain}; }
constexpr element coded(coding code) { return {{u8}, code}; }

template <class T>
constexpr element element_of() {
  using detail::is_one_of;
  if constexpr (detail::storable<T>) return {detail::format_in<T>, coding::plain};
  if (is_one_of<T, uint4x2>) return coded(coding::uint4);
  if (is_one_of<T, int4x2>) return coded(coding::int4);
  if (is_one_of<T, e2m1x2>) return coded(coding::e2m1);
  if (is_one_of<T, e8m0>) return coded(coding::e8m0);
  return is_one_of<T, bool> ? coded(coding::boolean) : element{};
}

}  // namespace mathdx::python
