// The calls of an FFT. One mistake gives one error.
// RUN: %verify %s
#include "solvers_and_ffts.hpp"

FFT(.signals_per_block = 2) __global__ void of_tensors(complexes x, complex<float>* p) {
  f.forward(p).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the signal must be a tensor, not mathdx::complex<float> *; use make_tensor(pointer, layout) [mathdx-tensor]}}
  f.forward(x).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the signal must be a tensor, not mathdx::matrix_view<mathdx::complex<float>>; use get_tile(matrix, dim, i, j)}}
  f.forward(make_tensor(p, make_layout<2, 128>())).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the signal is 2x128, but must be 2x256 [mathdx-shape]}}
  f.forward(TILE_OF(x, f.dim)); // expected-warning {{ignoring return value of function declared with 'nodiscard' attribute}}
}

FFT(.data_type = data_type::real, .signals_per_block = 2) __global__ void of_real_signals(reals x, complexes z) {
  const auto spectra = f.forward(TILE_OF(z, f.dim)); // expected-error {{the signal holds mathdx::complex<float>, but must hold real values [mathdx-value-type]}}
  f.inverse(TILE_OF(z, f.dim)).store(TILE_OF(x, f.dim)); // expected-error {{the spectrum is 2x256, but must be 2x129}}
  f.forward(spectra).store(TILE_OF(z, f.spectrum_dim)); // expected-error {{the signal is 2x129, but must be 2x256}}
  f.forward(f.get_accumulator().map([](float x) { return complex<float>(x); })).store(TILE_OF(z, f.spectrum_dim)); // expected-error {{the signal holds mathdx::complex<float>, but must hold real values}}
  spectra.store(TILE_OF(z, f.dim)); // expected-error {{the destination is 2x256, but must be 2x129}}
  spectra.store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the destination holds float, but must hold complex values}}
  spectra.store(TILE_OF(z, f.spectrum_dim), combine::max); // expected-error {{combine::max needs real values, but the destination holds mathdx::complex<float>; complex ones can only be added [mathdx-combine]}}
}

FFT(.signals_per_block = 1, .block_size = 64) __global__ void of_results(complexes x) {
  auto spectra = f.forward(TILE_OF(x, f.dim));
  spectra.transform([](complex<float> z, int bin) { return z; }); // expected-error {{the function must take a mathdx::complex<float> and 0 more values, with or without (int row, int col) [mathdx-transform]}}
  spectra.reduce_rows([](auto y, auto z) { return y + z; }); // expected-error {{reduce_rows needs each row in one warp}}
}

FFT(.size = 16, .signals_per_block = 16) [[mathdx::matmul(mm, small)]] __global__ void of_another_shape(complexes x) {
  f.forward(mm.get_accumulator()).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the signal is 32x16, but must be 16x16}}
}

FFT(.size = 16, .signals_per_block = 32, .block_size = 64) [[mathdx::matmul(mm, small, {.execution = per_warp})]]
__global__ void of_other_threads(complexes x) {
  f.forward(mm.get_accumulator()).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{the signal belongs to a group of 32 threads, not of 64; give both attributes the same 'execution' and as many groups in a block, or go through shared memory [mathdx-fragment]}}
}

FFT(.size = 32, .signals_per_block = 32) [[mathdx::matmul(mm, small, {.size = {32, 32, 16}, .triangle = lower})]]
__global__ void of_a_triangle(complexes x) {
  f.forward(mm.get_accumulator()).store(TILE_OF(x, f.spectrum_dim)); // expected-error {{these values exist only in a triangle, but others are needed here; store them into a cleared tensor, and use that [mathdx-triangle]}}
}

FFT(.signals_per_block = 1) __global__ void of_structs(complexes x) {
  struct peak {
    float value;
    int bin;
  };
  const auto peaks = f.get_spectrum().map([](complex<float> z, int, int bin) { return peak{z.real(), bin}; });
  f.inverse(peaks).store(TILE_OF(x, f.dim)); // expected-error {{the spectrum holds peak, which is no number; map it to one first}}
}
