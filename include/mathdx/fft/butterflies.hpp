// Transforms of any small length in one thread's registers, generated from the length's factors.
#pragma once

#include <mathdx/fft/factoring.hpp>
#include <mathdx/fft/roots.hpp>

namespace mathdx::detail {

// x + w y and x - w y, in six instructions.
template <class Real>
MATHDX_DEVICE void twiddled_pair(complex<Real>& x, complex<Real>& y, complex<Real> w) {
  const complex<Real> sum = multiply_add(w, y, x);
  y = {multiply_add(Real(2), x.real(), -sum.real()), multiply_add(Real(2), x.imag(), -sum.imag())};
  x = sum;
}

template <class Real>
MATHDX_DEVICE complex<Real> plus_scaled(complex<Real> sum, Real factor, complex<Real> z) {
  return {multiply_add(factor, z.real(), sum.real()), multiply_add(factor, z.imag(), sum.imag())};
}

// Points j and P - j have the same cosines and opposite sines, which quarters the multiplications.
template <int P, int Stride, class Real>
MATHDX_DEVICE void prime_butterfly(const complex<Real>* in, complex<Real>* out) {
  constexpr int half = P / 2;
  complex<Real> sums[half], differences[half];
  out[0] = in[0];
  MATHDX_UNROLL
  for (int j = 0; j < half; ++j) {
    sums[j] = in[(j + 1) * Stride] + in[(P - 1 - j) * Stride];
    differences[j] = in[(j + 1) * Stride] - in[(P - 1 - j) * Stride];
    out[0] += sums[j];
  }
  MATHDX_UNROLL
  for (int k = 1; k <= half; ++k) {
    complex<Real> even = in[0], odd = constant_root<Real, P>(k).imag() * differences[0];
    MATHDX_UNROLL
    for (int j = 0; j < half; ++j) {
      const complex<Real> root = constant_root<Real, P>((j + 1) * k % P);
      even = plus_scaled(even, root.real(), sums[j]);
      if (j > 0) odd = plus_scaled(odd, root.imag(), differences[j]);
    }
    out[k] = even - times_minus_i(odd);
    out[P - k] = even + times_minus_i(odd);
  }
}

// The transform of in[0], in[Stride] and so on.
template <int Radix, int Stride = 1, class Real>
MATHDX_DEVICE void butterfly(const complex<Real>* in, complex<Real>* out) {
  constexpr int factor = least_factor(Radix), rest = Radix / factor;
  if constexpr (Radix == 1) {
    out[0] = in[0];
  } else if constexpr (constexpr int first = least_prime_power(Radix); first < Radix) {
    // Coprime factors are the sides of a transform in two dimensions, which needs no twiddles.
    constexpr int second = Radix / first;
    complex<Real> half_done[Radix];
    MATHDX_UNROLL
    for (int i = 0; i < first; ++i) {
      complex<Real> line[second];
      MATHDX_UNROLL
      for (int j = 0; j < second; ++j) line[j] = in[(i * second + j * first) % Radix * Stride];
      butterfly<second>(line, half_done + i * second);
    }
    MATHDX_UNROLL
    for (int j = 0; j < second; ++j) {
      complex<Real> line[first];
      butterfly<first, second>(half_done + j, line);
      MATHDX_UNROLL
      for (int k = j; k < Radix; k += second) out[k] = line[k % first];
    }
  } else if constexpr (factor == 2) {
    butterfly<rest, 2 * Stride>(in, out);
    butterfly<rest, 2 * Stride>(in + Stride, out + rest);
    MATHDX_UNROLL
    for (int k = 0; k < rest; ++k) {
      if (4 * k % Radix != 0) {
        twiddled_pair(out[k], out[k + rest], constant_root<Real, Radix>(k));
      } else {
        const complex<Real> turned = rotated<Radix>(out[k + rest], k);
        out[k + rest] = out[k] - turned;
        out[k] += turned;
      }
    }
  } else if constexpr (rest == 1) {
    prime_butterfly<Radix, Stride>(in, out);
  } else {
    MATHDX_UNROLL
    for (int j = 0; j < factor; ++j) butterfly<rest, factor * Stride>(in + j * Stride, out + j * rest);
    MATHDX_UNROLL
    for (int k = 0; k < rest; ++k) {
      complex<Real> turned[factor], joined[factor];
      MATHDX_UNROLL
      for (int j = 0; j < factor; ++j) turned[j] = rotated<Radix>(out[j * rest + k], j * k);
      prime_butterfly<factor, 1>(turned, joined);
      MATHDX_UNROLL
      for (int j = 0; j < factor; ++j) out[j * rest + k] = joined[j];
    }
  }
}

// The same where point j is first multiplied by w^j. powers[l] is w^(2^l), for each 2^l below the radix. Factors of two
// take their twiddles into their own multiplications, and need few of them.
template <int Radix, int Stride = 1, class Real>
MATHDX_DEVICE void twiddled_butterfly(const complex<Real>* in, complex<Real>* out, const complex<Real>* powers) {
  if constexpr (Radix % 2 == 0) {
    constexpr int half = Radix / 2, distinct = Radix % 4 == 0 ? Radix / 4 : half;
    twiddled_butterfly<half, 2 * Stride>(in, out, powers + 1);
    twiddled_butterfly<half, 2 * Stride>(in + Stride, out + half, powers + 1);
    MATHDX_UNROLL
    for (int k = 0; k < distinct; ++k) {
      const complex<Real> w = rotated<Radix>(powers[0], k);
      twiddled_pair(out[k], out[k + half], w);
      if constexpr (distinct < half) twiddled_pair(out[k + distinct], out[k + distinct + half], times_minus_i(w));
    }
  } else {
    complex<Real> turned[Radix], twiddles[Radix];
    turned[0] = in[0];
    MATHDX_UNROLL
    for (int level = 0; 1 << level < Radix; ++level) twiddles[1 << level] = powers[level];
    MATHDX_UNROLL
    for (int j = 1; j < Radix; ++j) {
      if ((j & (j - 1)) != 0) twiddles[j] = twiddles[j & (j - 1)] * twiddles[j & -j];
      turned[j] = in[j * Stride] * twiddles[j];
    }
    butterfly<Radix>(turned, out);
  }
}

}  // namespace mathdx::detail
