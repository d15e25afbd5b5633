// How integers pass through a solver or an FFT, whose arithmetic is not exact.
#pragma once

#include <mathdx/mathdx.hpp>
#include <type_traits>

namespace kernels {

// What stands for 1. A complex one has parts that differ, so that a lost part, or a conjugation, shows.
template <class T>
__device__ T unit() {
  if constexpr (std::is_arithmetic_v<T>) {
    return 1;
  } else {
    return T(1, -2);
  }
}

// No reference holds it.
inline constexpr int not_an_integer = 999'999;

// The integer that `x` is so many units of. Values are below 128 and their problems well conditioned, so this leaves
// room for some hundred roundings.
template <class Real>
__device__ int nearest_integer(Real x) {
  const Real tolerance = sizeof(Real) == 4 ? 0x1p-9 : 0x1p-38;
  return fabs(x - rint(x)) <= tolerance ? static_cast<int>(rint(x)) : not_an_integer;
}
template <class Real>
__device__ int nearest_integer(mathdx::complex<Real> z) {
  const int found = nearest_integer(z.real());
  return nearest_integer(z.imag()) == -2 * found ? found : not_an_integer;
}

}  // namespace kernels
