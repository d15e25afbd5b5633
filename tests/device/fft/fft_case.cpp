// Runs a kernel on whole tiles, at edges and beside signals that are not finite, and prints its largest error.
#include "device/fft/fft_case.hpp"

#include <algorithm>
#include <cmath>
#include <iostream>
#include <limits>

namespace fft_test {
namespace {

using support::position;
using support::real;

struct trial {
  const char* name;
  int signals;
  bool together = false;
  bool is_cut_short = false;  // the sources lack their last third, and the destinations their last value
  bool is_unaligned = false;
  bool has_integers = false;
  bool has_wild_signals = false;
  mathdx::arrangement order = mathdx::row_major;
};

class trial_run {
 public:
  trial_run(const fft_case& tested, const trial& how)
      : tested_(tested),
        kind_(tested.kind),
        how_(how),
        signals_(spec(source_length(kind_.size), kind_.complex)),
        spectra_(spec(result_length(kind_.bins()), true)),
        other_spectra_(spec(source_length(kind_.bins()), true)),
        back_(spec(result_length(kind_.size), kind_.complex)) {
    fill(signals_, kind_.size);
    fill(other_spectra_, kind_.size + 1);
  }

  // Gives the largest error, as a part of its tolerance.
  double run() const {
    const support::trace named(how_.name);
    // A block that lies wholly outside must store nothing.
    const int blocks = ((how_.signals - 1) / tested_.signals_per_block) + (how_.is_cut_short ? 2 : 1);
    if (!tested_.launch({signals_, spectra_, other_spectra_, back_, how_.together, blocks})) return 0;
    const host_matrix spectra = forward_reference(kind_, signals_.values());
    const double forward_error = compare(spectra_, spectra);
    const double inverse_error =
        compare(back_, inverse_reference(kind_, how_.together ? spectra : other_spectra_.values()));
    signals_.expect_untouched();
    other_spectra_.expect_untouched();
    return std::max(forward_error, inverse_error);
  }

 private:
  int source_length(int whole) const { return how_.is_cut_short ? whole - ((whole + 1) / 3) : whole; }
  int result_length(int whole) const { return how_.is_cut_short ? std::max(whole - 1, 1) : whole; }

  support::matrix_spec spec(int length, bool complex) const {
    const position shape = kind_.at(how_.signals, length);
    const index_t along = how_.order == mathdx::row_major ? shape.col : shape.row;
    return {.type = tested_.stored,
            .rows = shape.row,
            .cols = shape.col,
            .arrangement = how_.order,
            .ld = how_.is_unaligned ? (along + 2) | 1 : support::packed,
            .offset = how_.is_unaligned ? 1 : 0,
            .complex = complex};
  }

  bool is_not_finite(index_t signal) const { return how_.has_wild_signals && signal % 2 == 1 && signal % 6 != 5; }

  // Wild signals take turns with plain ones: with a NaN, with an infinity, and very large.
  void fill(device_matrix& source, int seed) const {
    if (how_.has_integers) {
      source.fill_integers(seed, 9);
    } else {
      source.fill_reals(seed);
    }
    if (!how_.has_wild_signals) return;
    host_matrix values = source.values();
    const index_t length = kind_.points_in(values);
    for (index_t signal = 1; signal < how_.signals; signal += 2) {
      real& wild = values[kind_.at(signal, signal % length)].re;
      if (signal % 6 == 1) wild = std::numeric_limits<real>::quiet_NaN();
      if (signal % 6 == 3) wild = std::numeric_limits<real>::infinity();
      if (signal % 6 == 5) wild = std::sqrt(support::largest_value(tested_.stored));
    }
    source.fill(values);
  }

  double compare(const device_matrix& result, const host_matrix& whole) const {
    const host_matrix actual = result.read();
    host_matrix expected = whole.window({}, actual.rows(), actual.cols());
    double largest = 0;
    expected.for_each_position([&](position at) {
      const auto [signal, point] = kind_.has_rows() ? std::pair{at.row, at.col} : std::pair{at.col, at.row};
      if (is_not_finite(signal)) {
        if (point == 0) support::expect(!std::isfinite(actual[at].re), "a NaN or an infinity was lost");
        expected[at] = actual[at];
        expected.tolerance(at) = 0;
      } else if (expected.tolerance(at) > 0) {
        const real error =
            std::max(std::fabs(actual[at].re - expected[at].re), std::fabs(actual[at].im - expected[at].im));
        largest = std::max(largest, static_cast<double>(error / expected.tolerance(at)));
      }
    });
    result.expect_matches(expected);
    return largest;
  }

  fft_case tested_;
  fft_kind kind_;
  trial how_;
  device_matrix signals_, spectra_, other_spectra_, back_;
};

}  // namespace

void check(const fft_case& tested) {
  const int each = tested.signals_per_block;
  const trial trials[] = {
      {.name = "whole tiles, there and back", .signals = 2 * each, .together = true, .has_integers = true},
      {.name = "whole tiles, each way apart", .signals = each},
      {.name = "edges", .signals = each + ((each + 2) / 3), .is_cut_short = true, .is_unaligned = true},
      {.name = "wild neighbours", .signals = std::max(each, 3), .has_wild_signals = true, .order = mathdx::col_major}};
  double largest = 0;
  for (const trial& how : trials) largest = std::max(largest, trial_run(tested, how).run());
  if (tested.stored != tested.kind.precision) return;
  std::cout << "n = " << tested.kind.size << ": " << largest * allowed_error << " x roundoff x log2 n\n";
}

}  // namespace fft_test
