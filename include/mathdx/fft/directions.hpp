// Whole transforms of complex and real signals, from registers to registers.
#pragma once

#include <mathdx/fft/bluestein.hpp>
#include <mathdx/fft/rader.hpp>

namespace mathdx::detail {

template <bool Inverse, class Signal, class T, int Count>
MATHDX_DEVICE void transform_complex(const Signal& signal, T (&x)[Count]) {
  constexpr fft_algorithm algorithm = Signal::plan.method.algorithm;
  const auto swap_parts = [&]() MATHDX_LAMBDA {
    MATHDX_UNROLL
    for (int i = 0; i < Count; ++i) x[i] = Inverse ? with_parts_swapped(x[i]) : x[i];
  };
  swap_parts();
  if constexpr (algorithm == fft_algorithm::radices) run_passes(signal, x);
  if constexpr (algorithm == fft_algorithm::rader) run_rader(signal, x);
  if constexpr (algorithm == fft_algorithm::bluestein) run_bluestein(signal, x);
  swap_parts();
}

// Gives take(i, k, twiddle times -i, conjugate of value length - k) for the caller's `Count` first k below `End`.
template <int Count, int End, class Signal, class Take>
MATHDX_DEVICE void meet_mirror(const Signal& signal, Take take) {
  using real = typename Signal::real;
  constexpr int n = Signal::plan.n, lanes = Signal::lanes;
  const complex<real> first = times_minus_i(unit_root<real>(signal.lane(), n, 8 * lanes <= n));
  signal.template for_each_point<Count, End>([&](int i, unsigned k) MATHDX_LAMBDA {
    take(i, k, i == 0 ? first : first * constant_root<real, n, Count, lanes>(i), conj(signal[Signal::length - k]));
  });
}

// A real signal of even length goes as pairs. The transforms of its even and odd points are then told apart by
// symmetry.
template <class Signal, class In, class Out>
MATHDX_DEVICE void transform_forward(const Signal& signal, const In& in, Out& out) {
  using value = typename Signal::value;
  constexpr int values = Signal::values, length = Signal::length, bins = Out::size();
  constexpr bool has_pairs = Signal::plan.run() == 2;
  value x[values];
  MATHDX_UNROLL
  for (int i = 0; i < values; ++i) {
    if constexpr (has_pairs) {
      x[i] = {in[2 * i], in[2 * i + 1]};
    } else {
      x[i] = in[i];
    }
  }
  transform_complex<false>(signal, x);
  if constexpr (has_pairs) {
    const auto write = [&]() MATHDX_LAMBDA {
      signal.template for_each_point<values, length>([&](int i, unsigned k) MATHDX_LAMBDA { signal[k] = x[i]; });
      if (signal.lane() == 0) signal[length] = x[0];
    };
    const auto join = [&](int i, unsigned k, value twiddle, value mirror) MATHDX_LAMBDA {
      value own = x[lesser(i, values - 1)];
      if (i == bins - 1 && k == length) own = conj(mirror);
      const value bin = multiply_add(twiddle, own - mirror, own + mirror) * typename Signal::real(0.5);
      // Or Clang moves this arithmetic past the next transform, and holds its operands in place of its result.
      typename Signal::real re = bin.real(), im = bin.imag();
      ptx::pin(re);
      ptx::pin(im);
      out[i] = {re, im};
    };
    signal.exchange(write, [&]() MATHDX_LAMBDA { meet_mirror<bins, length + 1>(signal, join); });
  } else {
    MATHDX_UNROLL
    for (int i = 0; i < bins; ++i) out[i] = x[i];
  }
  // These bins of a real signal are real, whatever the rounding.
  if constexpr (!Signal::plan.kind.complex) {
    if (signal.lane() == 0) out[0].imag(0);
    if (has_pairs && signal.lane() == length % Signal::lanes) out[bins - 1].imag(0);
  }
}

// As in NumPy, the imaginary parts of bins that a real signal has real are ignored.
template <class Signal, class In, class Out>
MATHDX_DEVICE void transform_inverse(const Signal& signal, In in, Out& out) {
  using value = typename Signal::value;
  constexpr int values = Signal::values, length = Signal::length, bins = Signal::plan.bins();
  constexpr bool has_pairs = Signal::plan.run() == 2, is_real = !Signal::plan.kind.complex;
  value x[values]{};
  if constexpr (is_real) {
    if (signal.lane() == 0) in[0].imag(0);
    if (has_pairs && signal.lane() == length % Signal::lanes) in[In::size() - 1].imag(0);
    const auto write = [&]() MATHDX_LAMBDA {
      signal.template for_each_point<In::size(), bins>([&](int i, unsigned k) MATHDX_LAMBDA { signal[k] = in[i]; });
    };
    signal.exchange(write, [&]() MATHDX_LAMBDA {
      if constexpr (has_pairs) {
        meet_mirror<values, length>(signal, [&](int i, unsigned, value twiddle, value mirror) MATHDX_LAMBDA {
          x[i] = multiply_add(conj(twiddle), in[i] - mirror, in[i] + mirror);
        });
      } else {
        signal.template for_each_point<values, length>([&](int i, unsigned k) MATHDX_LAMBDA {
          const value read = signal[k < bins ? k : length - k];
          x[i] = {read.real(), k < bins ? read.imag() : -read.imag()};
        });
      }
    });
  } else {
    MATHDX_UNROLL
    for (int i = 0; i < values; ++i) x[i] = in[i];
  }
  transform_complex<true>(signal, x);
  MATHDX_UNROLL
  for (int i = 0; i < Out::size(); ++i) {
    if constexpr (is_real) {
      out[i] = has_pairs && i % 2 != 0 ? x[i / 2].imag() : x[has_pairs ? i / 2 : i].real();
    } else {
      out[i] = x[i];
    }
  }
}

constexpr double root_of(double square) {
  double root = square;
  for (int i = 0; i < 16; ++i) root = (root + square / root) / 2;
  return root;
}

template <bool Inverse, class Plans, class In, class Out>
MATHDX_DEVICE void transform_signals(Plans /*plans*/, const In& in, Out& out) {
  using signal_type = signal_threads<Plans>;
  constexpr fft_scaling scaling = Plans::description.scaling.value;
  typename signal_type::value own[Plans::plan.is_local() ? Plans::plan.length + 1 : 1];
  const signal_type signal(own);
  if constexpr (Inverse) {
    transform_inverse(signal, in, out);
  } else {
    transform_forward(signal, in, out);
  }
  if constexpr (scaling == fft_scaling::both || (Inverse && scaling == fft_scaling::inverse)) {
    constexpr double divisor = scaling == fft_scaling::both ? root_of(Plans::plan.n) : Plans::plan.n;
    MATHDX_UNROLL
    for (int i = 0; i < Out::size(); ++i) out[i] = out[i] * static_cast<typename signal_type::real>(1 / divisor);
  }
}

}  // namespace mathdx::detail
