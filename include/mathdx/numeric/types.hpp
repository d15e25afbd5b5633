// Which C++ type holds which precision. CUDA's own types are only declared: their headers take long to compile.
#pragma once

#include <cstdint>
#include <type_traits>

#include <mathdx/core/misuse.hpp>
#include <mathdx/core/precision.hpp>
#include <mathdx/numeric/complex.hpp>
#include <mathdx/numeric/minifloat.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's names.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct float2;
struct double2;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace mathdx {

// A float rounded to tf32's ten mantissa bits.
class tfloat32 {
 public:
  constexpr tfloat32() = default;
  constexpr tfloat32(float value) : value_(detail::round_to_tf32(value)) {}
  constexpr operator float() const { return value_; }

 private:
  float value_;
};

// The stored type of a matrix of complex values whose real and imaginary parts lie in two arrays.
template <class T>
struct planar {
  T part;
};

namespace detail {

template <int Index, class First, class... Rest>
struct nth : nth<Index - 1, Rest...> {};
template <class First, class... Rest>
struct nth<0, First, Rest...> : std::type_identity<First> {};
template <int Index, class... Types>
using nth_type = typename nth<Index, Types...>::type;

// What a stage holds for each value of a tf32x3 pipeline's B.
struct tf32_pair {
  float words[2];
};

template <precision P>
using real_type = nth_type<static_cast<int>(P), __nv_fp8_e4m3, __nv_fp8_e5m2, __half, __nv_bfloat16, tfloat32, float,
                           double, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t, std::uint16_t,
                           std::uint32_t, std::uint64_t, tf32_pair>;

// GCC 12, nvcc's host compiler, crashes on an alias that reads a member of its argument.
template <format F>
struct value_of_format : std::conditional<F.complex, complex<real_type<F.part>>, real_type<F.part>> {};
template <format F>
using value_type = typename value_of_format<F>::type;

// Has a member `value` for each type that the library can read and write.
template <class T>
struct stored_format {};

template <precision P, bool Complex = false>
struct known_format {
  static constexpr format value{P, Complex};
};

template <class T>
concept storable = requires { stored_format<std::remove_cv_t<T>>::value; };

template <class T>
inline constexpr format format_in = stored_format<std::remove_cv_t<T>>::value;

constexpr precision integer_precision(int bytes, bool is_signed) {
  return static_cast<precision>(static_cast<int>(is_signed ? i8 : u8) + __builtin_ctz(bytes));
}

template <class T>
  requires(std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8)
struct stored_format<T> : known_format<integer_precision(sizeof(T), std::is_signed_v<T>)> {};
template <template <class> class Complex, storable T>
  requires(std::is_same_v<Complex<T>, complex<T>> || standard_complex<Complex<T>>)
struct stored_format<Complex<T>> : known_format<format_in<T>.part, true> {};
template <storable T>
struct stored_format<planar<T>> : known_format<format_in<T>.part, true> {};

// What a pointer to T walks over, and the value that it stands for.
template <class T>
struct storage_of {
  static constexpr bool is_planar = false;
  using unit = T;
  using value = std::remove_const_t<T>;
};
template <class T>
struct storage_of<planar<T>> {
  static constexpr bool is_planar = true;
  using unit = T;
  using value = complex<T>;
};
template <class T>
struct storage_of<const planar<T>> : storage_of<planar<T>> {
  using unit = const T;
};

template <class T>
using planar_of = std::conditional_t<std::is_const_v<T>, const planar<std::remove_const_t<T>>, planar<T>>;

// clang-format off
template <> struct stored_format<__nv_fp8_e4m3> : known_format<e4m3> {};
template <> struct stored_format<__nv_fp8_e5m2> : known_format<e5m2> {};
template <> struct stored_format<__half> : known_format<f16> {};
template <> struct stored_format<__nv_bfloat16> : known_format<bf16> {};
template <> struct stored_format<tfloat32> : known_format<tf32> {};
template <> struct stored_format<tf32_pair> : known_format<tf32x3> {};
template <> struct stored_format<float> : known_format<f32> {};
template <> struct stored_format<double> : known_format<f64> {};
template <> struct stored_format<float2> : known_format<f32, true> {};
template <> struct stored_format<double2> : known_format<f64, true> {};
// clang-format on

template <class T>
constexpr bool check_storable() {
  if constexpr (!storable<T>) {
    misuse<"value-type", "%0 is not a matrix value; use a floating, integer or complex type such as float or __half",
           T>{};
  }
  return storable<T>;
}

template <class T>
constexpr auto checked_precision() {
  if constexpr (!check_storable<T>()) {
    return f32;
  } else if constexpr (format_in<T>.complex) {
    return complex_precision{format_in<T>.part};
  } else {
    return format_in<T>.part;
  }
}

}  // namespace detail

// Of a complex type, the precision of its parts, which also makes a descriptor's data_type complex by default.
template <class T>
inline constexpr auto precision_of = detail::checked_precision<T>();

}  // namespace mathdx
