// A prime length P, as a cyclic correlation of length P - 1 over the powers of a generator.
#pragma once

#include <mathdx/fft/passes.hpp>

namespace mathdx::detail {

constexpr int generator_modulo(int prime) {
  for (int generator = 2;; ++generator) {
    int order = 1;
    for (int power = generator; power != 1; power = power * generator % prime) ++order;
    if (order == prime - 1) return generator;
  }
}

// A constant of the program. The compiler interprets this slowly, so it keeps to plain arrays.
template <class Real, int P, int Lanes>
struct rader_table {
  static constexpr int length = P - 1;

  complex<Real> filter[length]{};  // the transform of the roots in that order, reversed, over the length
  unsigned short order[length]{};  // the generator's powers, as the passes take them

  constexpr rader_table() {
    const fft_passes passes(length, Lanes, sizeof(Real) / 2, true);
    int powers[length]{};
    double cosines[length]{}, sines[length]{}, values[2][2 * length]{};
    const int generator = generator_modulo(P);
    for (int i = 0, power = 1; i < length; ++i, power = power * generator % P) {
      powers[i] = power;
      if (i >= length / 2) continue;
      const complex<double> turn = unit_root<double>(i, length), root = unit_root<double>(power, P);
      cosines[i + length / 2] = -(cosines[i] = turn.real());
      sines[i + length / 2] = -(sines[i] = turn.imag());
      values[0][2 * i + length] = values[0][2 * i] = root.real();
      values[0][2 * i + length + 1] = -(values[0][2 * i + 1] = root.imag());
    }
    int side = 0;
    for (int done = 1, radix = 0; done < length; done *= radix, side = 1 - side) {
      radix = least_factor(length / done);
      const int span = done * radix, jump = 2 * length / radix;
      // Of the last pass, the second half follows from the first.
      for (int i = 0; i < (span == length ? length / 2 + 1 : length); ++i) {
        const double* from = values[side] + 2 * (i / span * done + i % done);
        const int turn = i % span * (length / span);
        double x = from[0], y = from[1];
        for (int j = 1, angle = turn; j < radix; ++j, angle = (angle + turn) % length) {
          const double re = from[j * jump], im = from[j * jump + 1], c = cosines[angle], s = sines[angle];
          x += re * c - im * s, y += re * s + im * c;
        }
        values[1 - side][2 * i] = x, values[1 - side][2 * i + 1] = y;
      }
    }
    for (int k = 0; k <= length / 2; ++k) {
      const auto x = static_cast<Real>(values[side][2 * k] / length),
                 y = static_cast<Real>(values[side][2 * k + 1] / length);
      filter[passes.place_of_bin(k)] = k % 2 == 0 ? complex<Real>(x, -y) : complex<Real>(-x, y);
      filter[passes.place_of_bin((length - k) % length)] = {x, y};
    }
    for (int i = 0; i < length; ++i) order[i] = static_cast<unsigned short>(powers[passes.point_at(i, length)]);
  }
};

template <class Real, int P, int Lanes>
MATHDX_DEVICE const rader_table<Real, P, Lanes>& rader_constants() {
  // In global memory, since constant memory serves one address at a time.
  // Without `constexpr` nvcc 13.5 refuses a large one, and without the braces it fills it with zeros.
  static __device__ constexpr rader_table<Real, P, Lanes> table{};
  return table;
}

// The second transform takes its radices in reverse, and so starts with the values that the first ends with.
template <class Signal, class T, int Count>
MATHDX_DEVICE void run_rader(const Signal& signal, T (&x)[Count]) {
  constexpr int length = Signal::length;
  const auto& table = rader_constants<typename Signal::real, length, Signal::lanes>();
  fft_pass<Signal, 0> first{};
  signal.exchange(
      [&]() MATHDX_LAMBDA {
        signal.template for_each_point<Count, length>([&](int i, unsigned at) MATHDX_LAMBDA { signal[at] = x[i]; });
      },
      [&]() MATHDX_LAMBDA {
        first.template for_each<true>(signal,
                                      [&](T& z, int, unsigned at) MATHDX_LAMBDA { z = signal[table.order[at]]; });
      });
  auto spectrum = first.run(signal);
  // The first lane has point 0, which is added to all bins, and the sum of the others.
  const T total = x[0] + spectrum.at[0][0];
  spectrum.template for_each<true>(signal, [&](T& z, int, unsigned at) MATHDX_LAMBDA { z = z * table.filter[at]; });
  if (signal.lane() == 0) spectrum.at[0][0] += x[0];
  fft_pass<Signal, 0, true> second;
  __builtin_memcpy(second.at, spectrum.at, sizeof(second.at));
  auto last = second.run(signal);
  signal.exchange(
      [&]() MATHDX_LAMBDA {
        last.for_each(signal, [&](T& z, int, unsigned at) MATHDX_LAMBDA { signal[table.order[at]] = z; });
        if (signal.lane() == 0) signal[0] = total;
      },
      [&]() MATHDX_LAMBDA {
        signal.template for_each_point<Count, length, true>([&](int i, unsigned at)
                                                                MATHDX_LAMBDA { x[i] = signal[at]; });
      });
}

}  // namespace mathdx::detail
