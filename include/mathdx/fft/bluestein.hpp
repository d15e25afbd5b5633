// Any length, as a convolution with a chirp whose own length is at least twice that and has small factors.
#pragma once

#include <mathdx/fft/passes.hpp>

namespace mathdx::detail {

// The three transforms share their code: of the chirp, which no workspace holds, of the signal, and back.
template <class Signal, class T, int Count>
MATHDX_DEVICE void run_bluestein(const Signal& signal, T (&x)[Count]) {
  using real = typename Signal::real;
  constexpr unsigned length = Signal::length;
  constexpr int inner = Signal::plan.method.inner, held = ceil_div(inner, Signal::lanes);
  constexpr int filter_at = Signal::plan.exchanged();
  const auto chirp = [](unsigned j) MATHDX_LAMBDA { return unit_root<real>(j * j % (2 * length), 2 * length); };
  const auto for_each_held = [&](auto visit) MATHDX_LAMBDA {
    if (signal.is_active()) signal.template for_each_point<held, inner>(visit);
  };
  T z[held]{};
  for_each_held([&](int i, unsigned at) MATHDX_LAMBDA {
    const unsigned distance = lesser(at, inner - at);
    z[i] = distance < length ? conj(chirp(distance)) * (real(1) / inner) : T(0);
  });
#pragma nounroll
  for (int round = 0; round < 3; ++round) {
    run_passes(signal.afresh(), z);
    if (round == 0) {
      for_each_held([&](int i, unsigned at) MATHDX_LAMBDA {
        signal[filter_at + at] = z[i];
        z[i] = T(0);
      });
      signal.afresh().template for_each_point<Count, length>([&](int i, unsigned at)
                                                                 MATHDX_LAMBDA { z[i] = x[i] * chirp(at); });
    } else if (round == 1) {
      for_each_held([&](int i, unsigned at)
                        MATHDX_LAMBDA { z[i] = with_parts_swapped(z[i] * signal[filter_at + at]); });
    }
  }
  signal.afresh().template for_each_point<Count, length>(
      [&](int i, unsigned at) MATHDX_LAMBDA { x[i] = with_parts_swapped(z[i]) * chirp(at); });
}

}  // namespace mathdx::detail
