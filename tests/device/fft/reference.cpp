// Direct sums over the least prime factor of a length, one inside another. Nothing here comes from the headers.
#include "device/fft/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace fft_test {
namespace {

using mathdx::fft_scaling;
using support::number;
using support::real;
using signal = std::vector<number>;

// Those on an axis are exact.
signal roots_of_unity(int n, int sign) {
  signal roots;
  for (int j = 0; j < n; ++j) {
    const real angle = sign * 2 * std::numbers::pi_v<real> * j / n;
    const number root{std::cos(angle), std::sin(angle)};
    roots.push_back(4 * j % n == 0 ? number{std::round(root.re), std::round(root.im)} : root);
  }
  return roots;
}

// Of x[0], x[stride] and so on. Short signals and primes are one direct sum.
signal transformed(const number* x, std::size_t stride, const signal& roots) {
  const std::size_t n = roots.size() / stride;
  if (n == 1) return {*x};
  std::size_t factor = n <= 128 ? n : 2;
  while (n % factor != 0) ++factor;
  signal sums(n);
  for (std::size_t j = 0; j < factor; ++j) {
    const signal part = transformed(x + (j * stride), stride * factor, roots);
    for (std::size_t k = 0; k < n; ++k) sums[k] = sums[k] + part[k % part.size()] * roots[j * k % n * stride];
  }
  return sums;
}

real scale_of(const fft_kind& kind, bool is_inverse) {
  if (kind.scaling == fft_scaling::both) return 1 / std::sqrt(static_cast<real>(kind.size));
  return is_inverse && kind.scaling == fft_scaling::inverse ? 1.L / kind.size : 1;
}

// Such a transform multiplies only by 1, i and powers of two, so small multiples of a quarter are never rounded.
bool is_exact(const fft_kind& kind, const signal& x) {
  const auto is_small = [](real part) { return std::fabs(part) < 1024 && std::round(4 * part) == 4 * part; };
  const bool has_exact_factors =
      kind.size == 1 || kind.size == 4 || (kind.size == 2 && kind.scaling != fft_scaling::both);
  return has_exact_factors && std::ranges::all_of(x, [&](number z) { return is_small(z.re) && is_small(z.im); });
}

host_matrix reference(const fft_kind& kind, const host_matrix& given, bool is_inverse) {
  const int n = kind.size;
  const int length = is_inverse ? n : kind.bins();
  const bool is_to_real = is_inverse && !kind.complex;
  const real scale = scale_of(kind, is_inverse);
  const real roundoff = std::ldexp(1.L, -support::format_of(kind.precision).digits);
  const signal roots = roots_of_unity(n, is_inverse ? 1 : -1);
  const support::position shape = kind.at(kind.signals_in(given), length);
  host_matrix result(shape.row, shape.col);
  for (index_t which = 0; which < kind.signals_in(given); ++which) {
    signal x(n);
    real energy = 0;
    real uncertain_energy = 0;
    for (int j = 0; j < n; ++j) {
      const int from = is_to_real ? std::min(j, n - j) : j;
      if (from >= kind.points_in(given)) continue;
      x[j] = given[kind.at(which, from)];
      if (from != j) x[j].im = -x[j].im;
      if (is_to_real && 2 * j % n == 0) x[j].im = 0;
      energy += (x[j].re * x[j].re) + (x[j].im * x[j].im);
      uncertain_energy += std::pow(static_cast<real>(given.tolerance(kind.at(which, from))), 2);
    }
    // By Parseval's theorem, the root of the energy is the root mean square of the sums.
    const real own_error = is_exact(kind, x) ? 0 : allowed_error * roundoff * std::log2(n) * std::sqrt(energy);
    const signal sums = transformed(x.data(), 1, roots);
    for (int k = 0; k < length; ++k) {
      result[kind.at(which, k)] = {sums[k].re * scale, is_to_real ? 0 : sums[k].im * scale};
      result.tolerance(kind.at(which, k)) = static_cast<double>(scale * (own_error + std::sqrt(uncertain_energy)));
    }
  }
  return result;
}

}  // namespace

host_matrix forward_reference(const fft_kind& kind, const host_matrix& signals) {
  return reference(kind, signals, false);
}
host_matrix inverse_reference(const fft_kind& kind, const host_matrix& spectra) {
  return reference(kind, spectra, true);
}

}  // namespace fft_test
