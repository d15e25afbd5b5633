// Linear convolutions of real signals, each with its own filter: three FFTs in one kernel. A tile reads zeros past the
// matrix's edge, so nothing is padded in memory.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::fft(f, {.size = 512, .precision = f32, .data_type = data_type::real})]]
__global__ void convolve(matrix_view<const float> x, matrix_view<const float> filters, matrix_view<float> y) {
  const auto response = f.forward(get_tile(filters, f.dim, blockIdx.x, 0));
  auto spectrum = f.forward(get_tile(x, f.dim, blockIdx.x, 0));
  spectrum.transform([](complex<float> z, complex<float> h) { return z * h; }, response);
  f.inverse(spectrum).store(get_tile(y, f.dim, blockIdx.x, 0));
}

int main() {
  using FFT = fft_of<convolve>;
  constexpr int signals = 19, points = 401, taps = 100, outputs = points + taps - 1;
  static_assert(outputs <= FFT::size, "or the end would wrap round");
  const sample::device_array<float> x(signals * points), filters(signals * taps);
  const sample::device_array<float> y(signals * outputs, [] { return NAN; });

  const auto rows = [](const auto& of, int length) { return matrix(of.data(), signals, length, row_major); };
  sample::require(launch<convolve>({.grid = (signals + FFT::signals_per_block - 1) / FFT::signals_per_block},
                                   rows(x, points), rows(filters, taps), rows(y, outputs)));

  const auto direct_sum = [&](int i) {
    const int signal = i / outputs;
    return sample::sum(taps, [&](int tap) {
      const int point = i % outputs - tap;
      return point >= 0 && point < points ? filters[signal * taps + tap] * x[signal * points + point] : 0;
    });
  };
  return y.check(direct_sum, 0, 1e-3);
}
