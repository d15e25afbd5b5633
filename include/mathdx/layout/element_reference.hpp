// What indexing a tensor gives where a plain reference would not do.
#pragma once

#include <mathdx/numeric/convert.hpp>

namespace mathdx::detail {

// Stands for an element that may be outside its matrix, in two planes, or seen conjugated.
template <class T, bool Conjugated>
class MATHDX_KIND("element") element_reference {
 public:
  using referenced_type = typename storage_of<T>::value;

  constexpr element_reference(typename storage_of<T>::unit* address, long long plane)
      : address_(address), plane_(plane) {}
  constexpr element_reference(const element_reference&) = default;

  template <storable U>
  MATHDX_HOST_DEVICE operator U() const {
    return convert<U>(read());
  }
  // Arithmetic needs a conversion that is not a template.
  MATHDX_HOST_DEVICE operator referenced_type() const { return convert<referenced_type>(read()); }

  // NOLINTBEGIN(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment): assigns the element.
  template <class U>
  MATHDX_HOST_DEVICE const element_reference& operator=(const U& value) const {
    if (address_)
      store_run<is_planar>(address_, plane_, stored{conjugated_if<Conjugated>(narrow<format_in<T>>(value))});
    return *this;
  }
  MATHDX_HOST_DEVICE const element_reference& operator=(const element_reference& other) const {
    return *this = static_cast<referenced_type>(other);
  }
  // NOLINTEND(misc-unconventional-assign-operator,bugprone-unhandled-self-assignment)

  // clang-format off
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator+=(const U& x) const { return *this = widen(*this) + widen(x); }
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator-=(const U& x) const { return *this = widen(*this) - widen(x); }
  template <class U> MATHDX_HOST_DEVICE const element_reference& operator*=(const U& x) const { return *this = widen(*this) * widen(x); }
  // clang-format on

 private:
  using stored = run<format_in<T>, 1>;
  static constexpr bool is_planar = storage_of<T>::is_planar;
  MATHDX_HOST_DEVICE auto read() const {
    return conjugated_if<Conjugated>((address_ ? load_run<stored, is_planar>(address_, plane_) : stored{}).values[0]);
  }

  typename storage_of<T>::unit* address_;
  long long plane_;
};

}  // namespace mathdx::detail
