// An FFT and a convolution as a user would write them.
#pragma once

#include <mathdx/mathdx.hpp>

namespace bench {

using namespace mathdx;

template <class T, int N>
inline constexpr fft_descriptor suggested_fft{.size = N, .precision = precision_of<T>};

template <fft_descriptor D, class T, bool Convolves>
[[mathdx::fft(f, D)]]
__global__ void transform_batch(matrix_view<const complex<T>> x, const complex<T>* h, matrix_view<complex<T>> y) {
  auto s = f.forward(get_tile(x, f.dim, blockIdx.x, 0));
  if constexpr (Convolves) {
    s.transform([&](complex<T> z, int /*signal*/, int bin) { return z * h[bin]; });
    s = f.inverse(s);
  }
  s.store(get_tile(y, f.dim, blockIdx.x, 0));
}

}  // namespace bench
