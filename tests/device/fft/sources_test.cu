// Signals in shared memory, in planes and in a thread's own arrays, and FFTs that are no attribute of a kernel.
#include "device/fft/kernels.hpp"

using namespace fft_test;

namespace {

// Each result overwrites its source, and no copy is waited for but by the transform that reads it.
template <fft_descriptor D>
[[mathdx::fft(f, D)]]
__global__ void in_shared_memory(operands_of<fft_type<D>> all) {
  using Fft = fft_type<D>;
  constexpr bool has_rows = f.arrangement == row_major;
  constexpr int each = f.signals_per_tile;
  __shared__ typename Fft::bin_type memory[f.tiles_per_block][each * f.bins];
  auto* const own = memory[f.tile_index()];
  auto points = make_tensor(reinterpret_cast<typename Fft::value_type*>(own),
                            make_layout<has_rows ? each : f.size, has_rows ? f.size : each>());
  auto bins = make_tensor(own, make_layout<has_rows ? each : f.bins, has_rows ? f.bins : each, col_major>());
  f.copy(own_tile(f, all.signals, f.dim), points);
  f.forward(points).store(bins);
  f.sync();
  f.copy(bins, own_tile(f, all.spectra, f.spectrum_dim));
  f.copy_wait();
  if (!all.together) f.copy(own_tile(f, all.other_spectra, f.spectrum_dim), bins);
  f.inverse(bins).store(points);
  f.sync();
  f.copy(points, own_tile(f, all.back, f.dim));
}

DEVICE_TEST(shared_memory, per_block) {
  check_kernel<in_shared_memory<merge(complex_f32, {.size = 256, .signals_per_block = 3})>>();
}
DEVICE_TEST(shared_memory, per_warp) {
  check_kernel<in_shared_memory<merge(
      real_f32, {.size = 20, .signals_per_block = 15, .block_size = 96, .execution = per_warp})>>();
}

using tiny_fft = fft_type<merge(real_f32, {.size = 10, .block_size = 37, .execution = per_thread})>;

// It needs neither shared memory nor barriers, so any function may have one.
__device__ void transform_one(const operands_of<tiny_fft>& all, int signal) {
  float points[tiny_fft::size];
#pragma unroll
  for (int j = 0; j < tiny_fft::size; ++j) points[j] = j < all.signals.cols ? all.signals(signal, j) : 0;
  const auto spectrum = tiny_fft::forward(make_tensor(points, make_layout<1, tiny_fft::size>()));
  spectrum.store(get_tile(all.spectra, tiny_fft::spectrum_dim, signal, 0));
  const auto back = all.together ? tiny_fft::inverse(spectrum)
                                 : tiny_fft::inverse(get_tile(all.other_spectra, tiny_fft::spectrum_dim, signal, 0));
  back.store(get_tile(all.back, tiny_fft::dim, signal, 0));
}

__global__ void with_no_attribute(operands_of<tiny_fft> all) {
  const int signal = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (signal < all.signals.rows) transform_one(all, signal);
}

DEVICE_TEST(device_function, per_thread) {
  check({kind_of<tiny_fft>(), f32, tiny_fft::block_size, [](const fft_operands& given) {
           with_no_attribute<<<given.blocks, tiny_fft::block_size>>>(typed<operands_of<tiny_fft>>(given));
           return support::expect_finished();
         }});
}

[[mathdx::fft(f, complex_f32, {.size = 40})]]
__global__ void in_planes(matrix_view<const planar<float>> signals, matrix_view<planar<float>> spectra) {
  f.forward(own_tile(f, signals, f.dim)).store(own_tile(f, spectra, f.spectrum_dim));
}

DEVICE_TEST(planes, in_and_out) {
  using Fft = fft_of<in_planes>;
  const int count = Fft::signals_per_block + 1;
  const support::matrix_spec plane{.type = f32, .rows = count, .cols = Fft::size, .ld = Fft::size + 1};
  device_matrix real(plane), imaginary(plane), real_bins(plane), imaginary_bins(plane);
  real.fill_reals(1);
  imaginary.fill_reals(2);
  support::expect_ok(launch<in_planes>({.grid = 2},
                                       planar_view(view_of<const float>(real), imaginary.data<const float>()),
                                       planar_view(view_of<float>(real_bins), imaginary_bins.data<float>())));
  const host_matrix second = imaginary.values();
  const host_matrix spectra = forward_reference(
      kind_of<Fft>(), real.values().map([&](number x, position at) { return number{x.re, second[at].re}; }));
  real_bins.expect_matches(spectra.map([](number z, position) { return number{z.re}; }));
  imaginary_bins.expect_matches(spectra.map([](number z, position) { return number{z.im}; }));
}

[[mathdx::fft(f, complex_f64, {.size = 18})]]
__global__ void of_integers(matrix_view<const short> signals, matrix_view<complex<double>> spectra) {
  f.forward(own_tile(f, signals, f.dim)).store(own_tile(f, spectra, f.spectrum_dim));
}

DEVICE_TEST(stored, real_integers_into_a_complex_fft) {
  using Fft = fft_of<of_integers>;
  device_matrix signals({.type = i16, .rows = Fft::signals_per_block, .cols = Fft::size});
  const device_matrix spectra({.type = f64, .rows = Fft::signals_per_block, .cols = Fft::size, .complex = true});
  signals.fill_integers(1, 30000);
  support::expect_ok(launch<of_integers>({}, view_of<const short>(signals), view_of<complex<double>>(spectra)));
  spectra.expect_matches(forward_reference(kind_of<Fft>(), signals.values()));
}

}  // namespace
