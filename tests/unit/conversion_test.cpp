// The product's conversions against the tests' own encoders, and those against known codes.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>

#include <mathdx/numeric/convert.hpp>

#include "support/number.hpp"

namespace {

using namespace mathdx;
using support::real;

constexpr real infinity = std::numeric_limits<real>::infinity();

real value_of(precision type, std::uint64_t code) {
  return support::decode(type, std::bit_cast<std::array<std::byte, 8>>(code).data());
}

std::uint64_t code_of(precision type, real value) {
  std::array<std::byte, 8> bytes{};
  support::encode(type, value, bytes.data());
  return std::bit_cast<std::uint64_t>(bytes);
}

bool same(real x, real y) { return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y); }

TEST(reference_encoding, has_the_codes_of_the_standards) {
  const struct {
    precision type;
    std::uint64_t code;
    real value;
  } known[] = {{e4m3, 0x7e, 448},
               {e4m3, 0x01, 0x1p-9},
               {e4m3, 0xb8, -1},
               {e5m2, 0x7b, 57344},
               {e5m2, 0x01, 0x1p-16},
               {f16, 0x7bff, 65504},
               {f16, 0x0001, 0x1p-24},
               {f16, 0x7c00, infinity},
               {bf16, 0xc049, -3.140625},
               {tf32, 0x3f802000, 0x1.004p0},
               {f32, 0x3f800001, 0x1.000002p0},
               {f64, 0xbff8ULL << 48, -1.5},
               {i8, 0x80, -128},
               {u16, 0xffff, 65535},
               {i64, ~0ULL, -1}};
  for (const auto& [type, code, value] : known) {
    EXPECT_EQ(value_of(type, code), value) << support::format_of(type).name;
    EXPECT_EQ(code_of(type, value), code) << support::format_of(type).name;
  }
}

template <precision P>
void check_decoding() {
  for (std::uint32_t code = 0; code < 1U << (8 * detail::bytes_of(P)); ++code) {
    ASSERT_TRUE(same(detail::decode<P>(code), value_of(P, code))) << detail::name_of(P) << " code " << code;
  }
}

TEST(conversion, decodes_every_narrow_code) {
  check_decoding<e4m3>();
  check_decoding<e5m2>();
  check_decoding<f16>();
  check_decoding<bf16>();
}

template <precision P, class From>
void check_encoding(From x) {
  const real encoded = value_of(P, detail::encode<P>(x));
  const real expected = support::round_to(P, static_cast<real>(x));
  ASSERT_TRUE(detail::is_floating(P) ? same(encoded, expected) : encoded == expected)
      << std::hexfloat << +x << " became the " << detail::name_of(P) << ' ' << encoded << ", not " << expected;
}

// Each value, each tie above it, and the neighbours of that tie, where rounding twice would go wrong.
template <precision P, class From>
void check_every_boundary() {
  for (std::uint32_t code = 0; code < 1U << (8 * detail::bytes_of(P)) && !testing::Test::HasFailure(); ++code) {
    const real value = value_of(P, code);
    check_encoding<P>(static_cast<From>(value));
    if (!std::isfinite(value)) continue;
    const auto tie = static_cast<From>(value + std::copysign(support::spacing_at(P, value) / 2, value));
    for (const From x : {tie, std::nextafter(tie, From{0}), std::nextafter(tie, 2 * tie), 4 * tie})
      check_encoding<P>(x);
  }
}

template <class From>
void check_every_narrow_format() {
  check_every_boundary<e4m3, From>();
  check_every_boundary<e5m2, From>();
  check_every_boundary<f16, From>();
  check_every_boundary<bf16, From>();
  check_every_boundary<i8, From>();
  check_every_boundary<u8, From>();
  check_every_boundary<i16, From>();
}

TEST(conversion, rounds_floats_to_nearest_even) { check_every_narrow_format<float>(); }
TEST(conversion, rounds_doubles_once) { check_every_narrow_format<double>(); }

template <precision P, class From>
void check_around_powers_of_two() {
  for (int exponent = 0; exponent <= 64; ++exponent) {
    // The last two lie just past a tie of bf16.
    const real tie = std::ldexp(real{1}, exponent - 8);
    for (const real step : {-1.0L, 0.0L, 1.0L, std::floor(tie), std::floor(tie) + 1}) {
      for (const real sign : {-1, 1}) {
        const real x = sign * (std::ldexp(real{1}, exponent) + step);
        if (x < std::numeric_limits<From>::lowest() || x > std::numeric_limits<From>::max()) continue;
        check_encoding<P>(static_cast<From>(x));
      }
    }
  }
}

template <class From, precision... To>
void check_large_values() {
  (check_around_powers_of_two<To, From>(), ...);
}

TEST(conversion, saturates_integers) {
  check_large_values<std::int32_t, i8, u8, i16, u16, u32, u64>();
  check_large_values<std::uint32_t, i8, i32, i64>();
  check_large_values<std::int64_t, i32, u32, u64>();
  check_large_values<std::uint64_t, i8, u32, i64>();
  check_large_values<float, i32, u32, i64, u64>();
  check_large_values<double, i32, u32, i64, u64>();
}

TEST(conversion, rounds_integers_once) {
  check_large_values<std::int32_t, e4m3, f16, bf16, f32>();
  check_large_values<std::int64_t, bf16, f32, f64>();
  check_large_values<std::uint64_t, bf16, f32, f64>();
}

TEST(conversion, keeps_nan_and_saturates_infinity_where_it_must) {
  for (const float x : {INFINITY, -INFINITY, NAN}) {
    check_encoding<e4m3>(x);
    check_encoding<e5m2>(x);
    check_encoding<f16>(x);
    check_encoding<tf32>(x);
    check_encoding<i32>(x);
  }
}

TEST(tfloat32, is_the_nearest_value_with_ten_mantissa_bits) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  for (int i = 0; i < 100000; ++i) {
    const auto x = std::bit_cast<float>(static_cast<std::uint32_t>(engine()));
    const float rounded = tfloat32(x);
    const bool tie = (std::bit_cast<std::uint32_t>(x) & 0x1fff) == 0x1000;
    ASSERT_EQ(std::bit_cast<std::uint32_t>(rounded) & 0x1fff, 0U);
    ASSERT_TRUE(tie || same(rounded, support::round_to(tf32, x))) << std::hexfloat << x;
  }
}

TEST(complex, arithmetic) {
  constexpr complex<double> x(1, 2);
  constexpr complex<double> y(3, -4);
  EXPECT_EQ(x * y, complex<double>(11, 2));
  EXPECT_EQ(x + y, complex<double>(4, -2));
  EXPECT_EQ(x - y, complex<double>(-2, 6));
  EXPECT_EQ(conj(x) * 2.0, complex<double>(2, -4));
}

static_assert(precision_of<float> == f32 && precision_of<__half> == f16 && precision_of<tfloat32> == tf32);
static_assert(precision_of<const unsigned short> == u16 && precision_of<long long> == i64);
static_assert(precision_of<complex<double>> == f64);

}  // namespace
