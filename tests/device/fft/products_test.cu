// FFTs of a product's accumulator and of another FFT's, and a product of an FFT's result.
#include <cuda_fp16.h>

#include "device/fft/kernels.hpp"

using namespace fft_test;

namespace {

constexpr descriptor halves{.precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
using half_view = matrix_view<const __half>;

// Of small integers, so that the product is exact.
struct factors {
  factors(int m, int n, int k)
      : a({.type = f16, .rows = m, .cols = k}), b({.type = f16, .rows = k, .cols = n, .arrangement = col_major}) {
    a.fill_integers(1);
    b.fill_integers(2);
  }
  host_matrix product() const { return support::multiply(a.values(), b.values()); }

  device_matrix a, b;
};

template <descriptor Product, fft_descriptor D>
[[mathdx::matmul(mm, Product)]] [[mathdx::fft(f, D)]]
__global__ void after_a_product(half_view a, half_view b, matrix_view<complex<float>> spectra) {
  auto [sa, sb] = mm.shared();
  mm.copy(get_tile(a, mm.a_dim, 0, 0), sa);
  mm.copy(get_tile(b, mm.b_dim, 0, 0), sb);
  mm.copy_wait();
  f.forward(mm.execute(sa, sb)).store(get_tile(spectra, f.spectrum_dim, 0, 0));
}

// Whole, and then with both edges inside the tile.
template <descriptor Product, fft_descriptor D>
void check_after_a_product() {
  using MM = matmul_type<Product>;
  const fft_kind kind = kind_of<fft_type<D>>();
  for (const int missing : {0, 5}) {
    const factors given(MM::m - missing, MM::n - missing, MM::k);
    const host_matrix product = given.product();
    const device_matrix spectra(spec_of(kind, kind.signals_in(product), kind.bins(), true));
    support::expect_ok(launch<after_a_product<Product, D>>(
        {}, view_of<const __half>(given.a), view_of<const __half>(given.b), view_of<complex<float>>(spectra)));
    spectra.expect_matches(forward_reference(kind, product));
  }
}

DEVICE_TEST(product, into_real_rows) {
  check_after_a_product<merge(halves, {.size = {64, 64, 32}, .block_size = 128}),
                        merge(real_f32, {.size = 64, .signals_per_block = 64})>();
}
DEVICE_TEST(product, into_complex_columns) {
  check_after_a_product<merge(halves, {.size = {30, 24, 16}}),
                        merge(complex_f32, {.size = 30, .arrangement = col_major, .signals_per_block = 24})>();
}

template <auto Schedule, fft_descriptor D>
[[mathdx::matmul(mm, halves, {.size = {64, 64, 32}, .with_pipeline = true, .schedule = Schedule})]] [[mathdx::fft(
    f, D, {.size = 64, .signals_per_block = 64})]]
__global__ void in_an_epilogue(device_pipeline<__half, __half, float> p, matrix_view<complex<float>> spectra) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    f.forward(acc).store(get_tile(spectra, f.spectrum_dim, tile.row / tile.m, 0));
    acc.store(tile.c());
  });
}

// Two blocks take several tiles each, so that both consumers of ping_pong have work.
template <auto Schedule, fft_descriptor D>
void check_in_an_epilogue() {
  const fft_kind kind = kind_of<fft_of<in_an_epilogue<Schedule, D>>>();
  constexpr int rows = (7 * 64) + 9, cols = 56;
  const factors given(rows, cols, 72);
  const device_matrix c({.type = f32, .rows = rows, .cols = cols});
  const device_matrix spectra(spec_of(kind, rows, kind.bins(), true));
  const auto pipeline =
      make_pipeline(view_of<const __half>(given.a), view_of<const __half>(given.b), view_of<float>(c));
  support::expect_ok(launch<in_an_epilogue<Schedule, D>>({.grid = 2}, pipeline, view_of<complex<float>>(spectra)));
  c.expect_matches(given.product());
  spectra.expect_matches(forward_reference(kind, given.product()));
}

DEVICE_TEST(epilogue, cooperative) { check_in_an_epilogue<cooperative, complex_f32>(); }
DEVICE_TEST(epilogue, ping_pong) { check_in_an_epilogue<ping_pong, real_f32>(); }

// Transforms of 4 points keep integers, which f16 holds.
[[mathdx::fft(f, real_f32,
              {.size = 4, .arrangement = col_major, .signals_per_block = 24, .scaling = fft_scaling::neither})]]
[[mathdx::matmul(mm, halves, {.size = {16, 24, 4}})]]
__global__ void before_a_product(half_view a, matrix_view<const complex<float>> spectra, matrix_view<float> c) {
  auto [sa, sb] = mm.shared();
  mm.copy(get_tile(a, mm.a_dim, 0, 0), sa);
  f.inverse(get_tile(spectra, f.spectrum_dim, 0, 0)).store(sb);
  mm.copy_wait();
  mm.execute(sa, sb).store(get_tile(c, mm.c_dim, 0, 0));
}

DEVICE_TEST(product, of_an_inverse) {
  const fft_kind kind = kind_of<fft_of<before_a_product>>();
  const factors given(16, 24, 4);
  device_matrix spectra(spec_of(kind, 21, kind.bins(), true));
  const device_matrix c({.type = f32, .rows = 16, .cols = 21});
  spectra.fill_integers(3);
  support::expect_ok(launch<before_a_product>({}, view_of<const __half>(given.a),
                                              view_of<const complex<float>>(spectra), view_of<float>(c)));
  c.expect_matches(support::multiply(given.a.values(), inverse_reference(kind, spectra.values())));
}

[[mathdx::fft(rows, real_f32, {.size = 30, .signals_per_block = 20})]] [[mathdx::fft(
    cols, complex_f32, {.size = 20, .arrangement = col_major, .signals_per_block = 16})]]
__global__ void in_two_dimensions(matrix_view<const float> image, matrix_view<complex<float>> spectrum,
                                  matrix_view<float> back) {
  const auto both = cols.forward(rows.forward(get_tile(image, rows.dim, 0, 0)));
  both.store(get_tile(spectrum, cols.spectrum_dim, 0, 0));
  rows.inverse(cols.inverse(both)).store(get_tile(back, rows.dim, 0, 0));
}

// The image has fewer rows than the tile, which are missing signals for one FFT and zeros for the other.
DEVICE_TEST(two_ffts, rows_and_then_columns) {
  const fft_kind rows = kind_of<fft_of<in_two_dimensions>>();
  const fft_kind cols = kind_of<fft_of<in_two_dimensions, 1>>();
  device_matrix image({.type = f32, .rows = 17, .cols = 29});
  const device_matrix spectrum({.type = f32, .rows = 20, .cols = 16, .complex = true});
  const device_matrix back({.type = f32, .rows = 20, .cols = 30});
  image.fill_reals(1);
  support::expect_ok(launch<in_two_dimensions>({}, view_of<const float>(image), view_of<complex<float>>(spectrum),
                                               view_of<float>(back)));
  const host_matrix both = forward_reference(cols, forward_reference(rows, image.values()));
  spectrum.expect_matches(both);
  back.expect_matches(inverse_reference(rows, inverse_reference(cols, both)));
}

}  // namespace
