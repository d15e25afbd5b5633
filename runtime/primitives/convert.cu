// Conversions between f32 and the narrow floating formats.
#include "primitive.hpp"

namespace mathdx::detail::ptx {

MATHDX_PRIMITIVE float from_f16(std::uint16_t bits) {
  float value = 0;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

MATHDX_PRIMITIVE std::uint16_t to_f16(float value) {
  std::uint16_t bits = 0;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#define MATHDX_CONVERT_PAIR(Result, constraint, type, mode)                                 \
  MATHDX_PRIMITIVE Result to_##type(float low, float high) {                                \
    Result bits = 0;                                                                        \
    asm("cvt." mode "." #type ".f32 %0, %1, %2;" : constraint(bits) : "f"(high), "f"(low)); \
    return bits;                                                                            \
  }
MATHDX_CONVERT_PAIR(unsigned, "=r", f16x2, "rn")
MATHDX_CONVERT_PAIR(unsigned, "=r", bf16x2, "rn")
MATHDX_CONVERT_PAIR(std::uint16_t, "=h", e4m3x2, "rn.satfinite")
MATHDX_CONVERT_PAIR(std::uint16_t, "=h", e5m2x2, "rn.satfinite")

MATHDX_PRIMITIVE unsigned join_halves(std::uint16_t low, std::uint16_t high) {
  unsigned word = 0;
  asm("mov.b32 %0, {%1, %2};" : "=r"(word) : "h"(low), "h"(high));
  return word;
}

}  // namespace mathdx::detail::ptx
