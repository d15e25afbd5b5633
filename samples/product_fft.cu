// A product followed by an FFT: weights combine sensors into channels, and each channel's spectrum leaves the kernel.
// The product's result stays on the chip.
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>
#include <numbers>

#include "self_check.hpp"

using namespace mathdx;
using bin = complex<float>;

constexpr int tile_rows = 64, points = 96, sensors = 32;

[[mathdx::matmul(mm, {.size = {tile_rows, points, sensors},
                      .precision = {f16, f16, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .block_size = 128})]]
[[mathdx::fft(f, {.size = points, .precision = f32, .data_type = data_type::real, .signals_per_block = tile_rows})]]
__global__ void channel_spectra(matrix_view<const __half> weights, const __half* readings, matrix_view<bin> spectra) {
  auto [sa, sb] = mm.shared();
  copy(get_tile(weights, mm.a_dim, blockIdx.x, 0), sa);
  copy(make_tensor(readings, mm.get_layout_gmem_b()), sb);
  copy_wait();
  f.forward(mm.execute(sa, sb)).store(get_tile(spectra, f.spectrum_dim, blockIdx.x, 0));
}

int main() {
  constexpr int channels = 100, bins = fft_of<channel_spectra>::bins;
  const sample::device_array<__half> weights(channels * sensors), readings(sensors * points);
  const sample::device_array<bin> spectra(channels * bins, [] { return bin(NAN, NAN); });

  sample::require(launch<channel_spectra>({.grid = (channels + tile_rows - 1) / tile_rows},
                                          matrix(weights.data(), channels, sensors, row_major), readings.data(),
                                          matrix(spectra.data(), channels, bins, row_major)));

  return spectra.check_that([&](int i, bin actual) {
    const complex<double> expected = sample::sum(points, [&](int j) {
      const double x = sample::dot(weights, i / bins, readings, j, sensors);
      const double angle = -2 * std::numbers::pi * (i % bins) * j / points;
      return complex<double>(x * std::cos(angle), x * std::sin(angle));
    });
    return abs(complex<double>(actual) - expected) <= 1e-2;  // of bins in the hundreds
  });
}
