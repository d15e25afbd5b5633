// One kernel for any descriptor, and what makes a test of it one line.
#pragma once

#include <mathdx/mathdx.hpp>

#include "device/fft/fft_case.hpp"

namespace fft_test {

using namespace mathdx;
using support::number;
using support::position;

template <class Signal, class Bin>
struct both_ways {
  using signal = Signal;
  using bin = Bin;

  matrix_view<const Signal> signals;
  matrix_view<Bin> spectra;
  matrix_view<const Bin> other_spectra;
  matrix_view<Signal> back;
  bool together;
};

// The caller's tile of `whole`.
template <class Fft, class View, class Dim>
__device__ auto own_tile(Fft f, const View& whole, Dim dim) {
  const int index = (static_cast<int>(blockIdx.x) * f.tiles_per_block) + f.tile_index();
  return f.arrangement == row_major ? get_tile(whole, dim, index, 0) : get_tile(whole, dim, 0, index);
}

template <class Fft, class Operands>
__device__ void transform_both_ways(Fft f, const Operands& all) {
  auto spectra = f.forward(own_tile(f, all.signals, f.dim));
  spectra.store(own_tile(f, all.spectra, f.spectrum_dim));
  if (!all.together) spectra.load(own_tile(f, all.other_spectra, f.spectrum_dim));
  f.inverse(spectra).store(own_tile(f, all.back, f.dim));
}

template <fft_descriptor D, class Operands>
[[mathdx::fft(f, D)]]
__global__ void there_and_back(Operands all) {
  transform_both_ways(f, all);
}

template <class T>
matrix_view<T> view_of(const device_matrix& whole) {
  const support::matrix_spec& spec = whole.spec();
  return matrix(whole.data<T>(), spec.rows, spec.cols, spec.arrangement, spec.ld);
}

template <class Fft>
fft_kind kind_of() {
  return {Fft::size, Fft::precision, Fft::data_type == data_type::complex, Fft::arrangement, Fft::scaling};
}

template <class Fft, class Part = typename Fft::bin_type::value_type>
using operands_of =
    both_ways<std::conditional_t<Fft::data_type == data_type::complex, complex<Part>, Part>, complex<Part>>;

template <class Operands>
Operands typed(const fft_operands& given) {
  using signal = typename Operands::signal;
  using bin = typename Operands::bin;
  return {view_of<const signal>(given.signals), view_of<bin>(given.spectra), view_of<const bin>(given.other_spectra),
          view_of<signal>(given.back), given.together};
}

// `Kernel` takes the `operands_of` its FFT, and is launched with `MoreThreads` beyond the FFT's.
template <auto Kernel, class Fft = fft_of<Kernel>, int MoreThreads = 0, class Part = typename Fft::bin_type::value_type>
void check_kernel() {
  const auto run = [](const fft_operands& given) {
    launch_config config{.grid = given.blocks};
    if constexpr (MoreThreads > 0) config.block = Fft::block_size + MoreThreads;
    return support::expect_ok(launch<Kernel>(config, typed<operands_of<Fft, Part>>(given)));
  };
  check({kind_of<Fft>(), precision_of<Part>, Fft::signals_per_block, run});
}

template <fft_descriptor D, int MoreThreads = 0, class Part = typename fft_type<D>::bin_type::value_type>
void check_fft() {
  check_kernel<there_and_back<D, operands_of<fft_type<D>, Part>>, fft_type<D>, MoreThreads, Part>();
}

inline constexpr fft_descriptor complex_f32{.precision = f32};
inline constexpr fft_descriptor complex_f64{.precision = f64};
inline constexpr fft_descriptor real_f32{.precision = f32, .data_type = data_type::real};
inline constexpr fft_descriptor real_f64{.precision = f64, .data_type = data_type::real};

// The rest are the arguments of `merge`.
#define FFT_TEST(suite, name, ...) \
  DEVICE_TEST(suite, name) { check_fft<merge(__VA_ARGS__)>(); }

}  // namespace fft_test
