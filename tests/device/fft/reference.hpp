// Fourier transforms in long double, each value with the error that a right answer may have.
#pragma once

#include <mathdx/fft/descriptor.hpp>

#include "support/host_matrix.hpp"

namespace fft_test {

using support::host_matrix;
using support::index_t;

// All that decides an FFT's results.
struct fft_kind {
  int size;
  mathdx::precision precision;
  bool complex = true;
  mathdx::arrangement arrangement = mathdx::row_major;
  mathdx::fft_scaling scaling = mathdx::fft_scaling::inverse;

  int bins() const { return complex ? size : (size / 2) + 1; }
  bool has_rows() const { return arrangement == mathdx::row_major; }
  support::position at(index_t signal, index_t point) const {
    return has_rows() ? support::position{signal, point} : support::position{point, signal};
  }
  index_t signals_in(const host_matrix& values) const { return has_rows() ? values.rows() : values.cols(); }
  index_t points_in(const host_matrix& values) const { return has_rows() ? values.cols() : values.rows(); }
};

// The tolerance of a transform of exact values, in units of roundoff x log2 n x the result's root mean square. Each
// level of butterflies adds at most 4 sqrt(2) roundoffs and the error of its twiddles, here 2, to the root mean square
// error. Random signals spread that evenly, so each value is held to it.
inline constexpr double allowed_error = 8;

// Missing points and bins are zeros. The tolerances of the argument are carried through.
host_matrix forward_reference(const fft_kind& kind, const host_matrix& signals);
host_matrix inverse_reference(const fft_kind& kind, const host_matrix& spectra);

}  // namespace fft_test
