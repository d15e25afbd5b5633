// Facts about each precision, and the precision in which a product is summed.
#pragma once

#include <mathdx/core/values.hpp>

namespace mathdx::detail {

struct precision_facts {
  const char* name;
  int bytes;
};

// As the format of a value, tf32x3 is its two halves. The matrices of such a product hold f32.
inline constexpr precision_facts precisions[] = {
    {"e4m3", 1}, {"e5m2", 1}, {"f16", 2}, {"bf16", 2}, {"tf32", 4}, {"f32", 4}, {"f64", 8}, {"i8", 1},
    {"i16", 2},  {"i32", 4},  {"i64", 8}, {"u8", 1},   {"u16", 2},  {"u32", 4}, {"u64", 8}, {"tf32x3", 8}};
inline constexpr int precision_count = sizeof(precisions) / sizeof(precision_facts);

constexpr const char* name_of(precision p) { return precisions[static_cast<int>(p)].name; }
constexpr int bytes_of(precision p) { return precisions[static_cast<int>(p)].bytes; }
constexpr bool is_floating(precision p) { return p <= f64 || p == tf32x3; }
constexpr bool is_fp8(precision p) { return p == e4m3 || p == e5m2; }
constexpr bool is_unsigned(precision p) { return p >= u8 && p <= u64; }
constexpr precision stored_precision(precision p) { return p == tf32x3 ? f32 : p; }

constexpr precision accumulator_precision(abc<precision> p) {
  const auto any = [&](precision one) { return p.a == one || p.b == one || p.c == one; };
  if (is_floating(p.a)) return any(f64) ? f64 : f32;
  const bool never_negative = is_unsigned(p.a) && is_unsigned(p.b);
  if (any(i64) || any(u64)) return never_negative && any(u64) ? u64 : i64;
  return never_negative && any(u32) ? u32 : i32;
}

// A real or complex value of one precision.
struct format {
  precision part = f32;
  bool complex = false;

  constexpr int bytes() const { return (complex ? 2 : 1) * bytes_of(part); }
  constexpr bool operator==(const format&) const = default;
};

}  // namespace mathdx::detail
