// The checks that every kernel gets which transforms signals both ways, whatever its types.
#pragma once

#include "device/fft/reference.hpp"
#include "support/device_matrix.hpp"

namespace fft_test {

using support::device_matrix;

// A kernel stores the transforms of `signals` in `spectra`, and then in `back` the inverses of those, if it runs
// `together`, or else of `other_spectra`.
struct fft_operands {
  const device_matrix& signals;
  const device_matrix& spectra;
  const device_matrix& other_spectra;
  const device_matrix& back;
  bool together;
  int blocks;
};

struct fft_case {
  fft_kind kind;
  mathdx::precision stored;
  int signals_per_block;
  bool (*launch)(const fft_operands&);
};

void check(const fft_case& tested);

// A packed matrix of signals or spectra.
inline support::matrix_spec spec_of(const fft_kind& kind, index_t signals, index_t length, bool complex) {
  const support::position shape = kind.at(signals, length);
  return {.type = kind.precision, .rows = shape.row, .cols = shape.col, .complex = complex};
}

}  // namespace fft_test
