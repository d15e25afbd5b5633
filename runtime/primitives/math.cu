// Arithmetic that C++ cannot spell: pairs of 16-bit values, and the special function unit's approximations.
#include "primitive.hpp"

namespace mathdx::detail::ptx {

MATHDX_PRIMITIVE float ex2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

#define MATHDX_ROUGH(function, instruction, Real, type, constraint)      \
  MATHDX_PRIMITIVE Real function(Real x) {                               \
    asm(instruction ".approx.ftz." type " %0, %0;" : "+" constraint(x)); \
    return x;                                                            \
  }
MATHDX_ROUGH(rough_reciprocal, "rcp", float, "f32", "f")
MATHDX_ROUGH(rough_reciprocal, "rcp", double, "f64", "d")
MATHDX_ROUGH(rough_inverse_root, "rsqrt", float, "f32", "f")
MATHDX_ROUGH(rough_inverse_root, "rsqrt", double, "f64", "d")

MATHDX_PRIMITIVE float tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

MATHDX_PRIMITIVE unsigned permute_bytes(unsigned low, unsigned high, unsigned selector) {
  unsigned result = 0;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

#define MATHDX_PAIRED_FMA(type)                                                      \
  MATHDX_PRIMITIVE unsigned fma_##type(unsigned x, unsigned y, unsigned z) {         \
    unsigned result = 0;                                                             \
    asm("fma.rn." #type " %0, %1, %2, %3;" : "=r"(result) : "r"(x), "r"(y), "r"(z)); \
    return result;                                                                   \
  }
MATHDX_PAIRED_FMA(f16x2)
MATHDX_PAIRED_FMA(bf16x2)

}  // namespace mathdx::detail::ptx
