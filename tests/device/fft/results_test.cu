// An FFT's traits, and the accumulator's calls on what it gives.
#include <algorithm>

#include "device/fft/kernels.hpp"

using namespace fft_test;

namespace {

using plain = fft_type<fft_descriptor{.size = 100, .precision = precision_of<double>}>;
static_assert(plain::size == 100 && plain::bins == 100 && plain::precision == f64);
static_assert(plain::data_type == data_type::complex && plain::arrangement == row_major);
static_assert(plain::scaling == fft_scaling::inverse && plain::execution == per_block && plain::static_block_dim);
static_assert(plain::tiles_per_block == 1 && plain::signals_per_tile == plain::signals_per_block);
static_assert(std::is_same_v<plain::value_type, complex<double>>);
static_assert(std::is_same_v<plain::bin_type, complex<double>>);

constexpr fft_descriptor odd = merge(real_f32, {.size = 9, .arrangement = col_major, .scaling = fft_scaling::both});
using by_thread = fft_type<merge(odd, {.signals_per_block = 48, .execution = per_thread})>;
static_assert(by_thread::bins == 5 && by_thread::precision == f32 && by_thread::data_type == data_type::real);
static_assert(by_thread::arrangement == col_major && by_thread::scaling == fft_scaling::both);
static_assert(by_thread::block_size == 48 && by_thread::tiles_per_block == 48 && by_thread::signals_per_tile == 1);
static_assert(by_thread::threads_per_signal == 1 && by_thread::shared_bytes == 0);
static_assert(std::is_same_v<by_thread::value_type, float> && std::is_same_v<by_thread::bin_type, complex<float>>);
static_assert(odd == merge(odd, {.size = 9}) && odd != merge(odd, {.size = 8}));

// Any two of these keys fix the third.
constexpr fft_descriptor points_256 = merge(complex_f32, {.size = 256});
static_assert(fft_type<merge(points_256, {.signals_per_block = 4, .elements_per_thread = 8})>::block_size == 128);
static_assert(fft_type<merge(points_256, {.elements_per_thread = 8, .block_size = 128})>::signals_per_block == 4);
static_assert(fft_type<merge(points_256, {.signals_per_block = 4, .block_size = 128})>::elements_per_thread == 8);

// A power of two, so that it rounds nothing, and differs between neighbours either way.
__host__ __device__ float weight_at(long long row, long long col) {
  return 1.F / static_cast<float>(1 << ((row + (3 * col)) % 5));
}

template <fft_descriptor D>
[[mathdx::fft(f, D)]]
__global__ void filter(matrix_view<const typename fft_type<D>::value_type> signals,
                       matrix_view<typename fft_type<D>::value_type> back, int* visits) {
  auto spectra = f.forward(own_tile(f, signals, f.dim));
  spectra.transform([&](complex<float> z, int row, int col) {
    atomicAdd(visits, 1);
    return z * weight_at(row, col);
  });
  f.inverse(spectra).store(own_tile(f, back, f.dim));
}

template <fft_descriptor D>
void check_filter() {
  using Fft = fft_type<D>;
  const fft_kind kind = kind_of<Fft>();
  const int count = Fft::signals_per_block + 1;
  device_matrix signals(spec_of(kind, count, kind.size, kind.complex));
  device_matrix visits({.type = i32, .rows = 1, .cols = 1});
  const device_matrix back(signals.spec());
  signals.fill_reals(1);
  visits.fill(host_matrix(1, 1));
  using signal = typename Fft::value_type;
  support::expect_ok(
      launch<filter<D>>({.grid = 2}, view_of<const signal>(signals), view_of<signal>(back), visits.data<int>()));
  const host_matrix filtered = forward_reference(kind, signals.values()).map([&](number z, position at) {
    (kind.has_rows() ? at.row : at.col) %= Fft::signals_per_tile;
    return z * weight_at(at.row, at.col);
  });
  back.expect_matches(inverse_reference(kind, filtered));
  support::expect_equal(static_cast<long long>(visits.read()[{}].re), 1LL * count * kind.bins(), "the number of calls");
}

DEVICE_TEST(transform, gets_signal_and_bin) { check_filter<merge(real_f32, {.size = 50, .signals_per_block = 6})>(); }
DEVICE_TEST(transform, gets_bin_and_signal) {
  check_filter<merge(complex_f32, {.size = 24, .arrangement = col_major})>();
}

[[mathdx::fft(f, real_f32, {.size = 28, .signals_per_block = 5})]]
__global__ void synthesise(matrix_view<complex<float>> spectra, matrix_view<float> signals) {
  auto points = f.get_accumulator();
  points.transform([](float zero, int row, int col) { return zero + weight_at(row, col); });
  f.forward(points).store(get_tile(spectra, f.spectrum_dim, 0, 0));
  auto bins = f.get_spectrum();
  bins.transform([](complex<float> zero, int row, int col) { return zero + complex<float>(weight_at(row, col), 1); });
  f.inverse(bins).store(get_tile(signals, f.dim, 0, 0));
}

DEVICE_TEST(transform, fills_zeros) {
  const fft_kind kind = kind_of<fft_of<synthesise>>();
  const device_matrix spectra(spec_of(kind, 5, kind.bins(), true));
  const device_matrix signals(spec_of(kind, 5, kind.size, false));
  support::expect_ok(launch<synthesise>({}, view_of<complex<float>>(spectra), view_of<float>(signals)));
  const auto weights = [](int cols, int imaginary) {
    return host_matrix(5, cols).map([&](number, position at) { return number(weight_at(at.row, at.col), imaginary); });
  };
  spectra.expect_matches(forward_reference(kind, weights(kind.size, 0)));
  signals.expect_matches(inverse_reference(kind, weights(kind.bins(), 1)));
}

// Of the real parts of one tile's spectra: the least in each row, in each column, and of all.
template <fft_descriptor D>
[[mathdx::fft(f, D)]]
__global__ void find_least(matrix_view<const float> signals, float* of_rows, float* of_cols, float* of_all) {
  const auto lesser = [](complex<float> x, complex<float> y) { return x.real() < y.real() ? x : y; };
  const auto real_part = [](complex<float> z) { return z.real(); };
  const auto least = [](float x, float y) { return fminf(x, y); };
  __shared__ reduction_buffer<f> buffer;
  const auto spectra = f.forward(get_tile(signals, f.dim, 0, 0));
  spectra.reduce_rows(lesser, buffer).map(real_part).store(of_rows);
  spectra.map(real_part).reduce_cols(least, buffer).store(of_cols);
  const float found = spectra.map(real_part).reduce(least);
  if (f.thread_rank() == f.block_size - 1) *of_all = found;
}

// The least real parts, by the place that `place_of` gives each value.
host_matrix least_of(const host_matrix& values, index_t count, index_t (*place_of)(position)) {
  host_matrix least = host_matrix(1, count).map([](number, position) { return number{HUGE_VALL}; });
  values.for_each_position([&](position at) {
    const position to{0, place_of(at)};
    least[to].re = std::min(least[to].re, values[at].re);
    least.tolerance(to) = std::max(least.tolerance(to), values.tolerance(at));
  });
  return least;
}

template <fft_descriptor D>
void check_reductions() {
  const fft_kind kind = kind_of<fft_type<D>>();
  device_matrix signals(spec_of(kind, fft_type<D>::signals_per_block - 1, kind.size, false));
  signals.fill_reals(1);
  // Every bin is then positive, so a zero from outside would be the least.
  signals.fill(
      signals.values().map([&](number x, position at) { return (kind.has_rows() ? at.col : at.row) == 0 ? 100 : x; }));
  const host_matrix spectra = forward_reference(kind, signals.values());
  const device_matrix of_rows({.type = f32, .rows = 1, .cols = spectra.rows()});
  const device_matrix of_cols({.type = f32, .rows = 1, .cols = spectra.cols()});
  const device_matrix of_all({.type = f32, .rows = 1, .cols = 1});
  support::expect_ok(launch<find_least<D>>({}, view_of<const float>(signals), of_rows.data<float>(),
                                           of_cols.data<float>(), of_all.data<float>()));
  of_rows.expect_matches(least_of(spectra, spectra.rows(), [](position at) { return at.row; }));
  of_cols.expect_matches(least_of(spectra, spectra.cols(), [](position at) { return at.col; }));
  of_all.expect_matches(least_of(spectra, 1, [](position) { return index_t{0}; }));
}

DEVICE_TEST(reductions, of_signals_that_span_warps) {
  check_reductions<merge(real_f32, {.size = 512, .signals_per_block = 3, .elements_per_thread = 8})>();
}
DEVICE_TEST(reductions, of_signals_that_straddle_warps) {
  check_reductions<merge(complex_f32, {.size = 60, .signals_per_block = 9, .elements_per_thread = 6})>();
}
DEVICE_TEST(reductions, of_columns) {
  check_reductions<merge(real_f32, {.size = 35, .arrangement = col_major, .signals_per_block = 12})>();
}

// All blocks add to one tile.
[[mathdx::fft(f, complex_f32, {.size = 4, .signals_per_block = 20, .elements_per_thread = 2})]]
__global__ void add_spectra(matrix_view<const complex<float>> signals, complex<float>* sums) {
  f.forward(own_tile(f, signals, f.dim)).store(make_tensor(sums, make_layout<20, 4>()), combine::add);
}

DEVICE_TEST(combining, adds_spectra) {
  const fft_kind kind = kind_of<fft_of<add_spectra>>();
  device_matrix signals(spec_of(kind, 47, 4, true));
  device_matrix sums(spec_of(kind, 20, 4, true));
  signals.fill_integers(1);
  sums.fill_integers(2);
  support::expect_ok(
      launch<add_spectra>({.grid = 3}, view_of<const complex<float>>(signals), sums.data<complex<float>>()));
  const host_matrix spectra = forward_reference(kind, signals.values());
  host_matrix expected = sums.values();
  spectra.for_each_position([&](position at) {
    number& sum = expected[{at.row % 20, at.col}];
    sum = sum + spectra[at];
  });
  sums.expect_matches(expected);
}

}  // namespace
