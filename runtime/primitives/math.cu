// The special function unit's approximations.
#include "primitive.hpp"

namespace mathdx::detail::ptx {

MATHDX_PRIMITIVE float ex2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

MATHDX_PRIMITIVE float tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace mathdx::detail::ptx
