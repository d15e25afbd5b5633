// An f64 product on i8 tensor cores, by Ozaki's scheme: each value becomes seven signed base-256 digits of its line's
// largest one, the products of digits are exact, and they are added up by weight.
#pragma once

#include <cstdint>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

constexpr int digits = 7;
// With more, the sums of the last diagonal could overflow.
constexpr int ozaki_max_k = INT32_MAX / (digits * 128 * 128);

constexpr descriptor digit_tile{.size = {128, 256, 128},
                                .precision = {i8, i8, i32},
                                .arrangement = {row_major, col_major, row_major},
                                .with_pipeline = true};

template <descriptor Tile>
[[mathdx::matmul(mm, Tile)]] __global__ void multiply_digits(device_pipeline<std::int8_t, std::int8_t, int> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

// A warp cuts one line of k values into `digits` runs of k bytes, the heaviest first or last. The line's unit is the
// exponent of its heaviest digit's weight, or NaN if a value is not finite.
template <bool HeaviestFirst>
__global__ void cut_into_digits(const double* lines, int k, std::int8_t* out, double* units) {
  const double* line = lines + static_cast<std::size_t>(blockIdx.x) * k;
  out += static_cast<std::size_t>(blockIdx.x) * digits * k;
  double most = 0;
  for (int j = threadIdx.x; j < k; j += 32) most = fmax(most, isfinite(line[j]) ? fabs(line[j]) : INFINITY);
  for (int lanes = 1; lanes < 32; lanes *= 2) most = fmax(most, __shfl_xor_sync(~0U, most, lanes));
  const int exponent = most > 0 && isfinite(most) ? ilogb(most) - 5 : 0;
  if (threadIdx.x == 0) units[blockIdx.x] = isfinite(most) ? exponent : NAN;
  for (int j = threadIdx.x; j < k; j += 32) {
    long long rest = __double2ll_rn(ldexp(line[j], 8 * (digits - 1) - exponent));
    for (int lightest = 0; lightest < digits; ++lightest) {
      const auto digit = static_cast<std::int8_t>(rest);
      out[(HeaviestFirst ? digits - 1 - lightest : lightest) * k + j] = digit;
      rest = (rest - digit) >> 8;
    }
  }
}

// A block joins the diagonals of one row of C.
template <int Count>
__global__ void join_diagonals(const int* sums, const double* row_units, const double* col_units, double* c, int n) {
  for (int col = threadIdx.x; col < n; col += blockDim.x) {
    const std::size_t at = static_cast<std::size_t>(blockIdx.x) * n + col;
    double total = 0;
    for (int d = Count - 1; d >= 0; --d) total = total / 256 + sums[static_cast<std::size_t>(d) * gridDim.x * n + at];
    // One scaling, since either unit alone may overflow or vanish where both do not.
    const double exponent = row_units[blockIdx.x] + col_units[col];
    c[at] = isnan(exponent) ? exponent : ldexp(total, static_cast<int>(exponent));
  }
}

// On the device: digits * m * k and digits * k * n bytes, digits * m * n sums, and m + n units.
struct ozaki_workspace {
  std::int8_t* a;
  std::int8_t* b;
  int* sums;
  double* units;
};

// C = A B, with B column-major and the others row-major. Errors are relative to each line's largest value.
template <descriptor Tile = digit_tile>
status ozaki_product(const double* a, const double* b, double* c, mnk<int> size, const ozaki_workspace& work) {
  const auto [m, n, k] = size;
  if (k > ozaki_max_k) return {status_code::invalid_argument, "k is above " + std::to_string(ozaki_max_k)};
  status s = launch<cut_into_digits<true>>({.grid = m, .block = 32}, a, k, work.a, work.units);
  if (s.ok()) s = launch<cut_into_digits<false>>({.grid = n, .block = 32}, b, k, work.b, work.units + m);
  // Pairs of digits with one weight lie side by side along k, so one product sums them. Lighter pairs are dropped.
  for (int d = 0; d < digits && s.ok(); ++d) {
    const int length = (d + 1) * k;
    s = launch<multiply_digits<Tile>>(
        {}, make_pipeline(matrix(work.a, m, length, row_major, digits * k),
                          matrix(work.b + digits * k - length, length, n, col_major, digits * k),
                          matrix(work.sums + static_cast<std::size_t>(d) * m * n, m, n, row_major)));
  }
  if (!s.ok()) return s;
  return launch<join_diagonals<digits>>({.grid = m, .block = 256}, work.sums, work.units, work.units + m, c, n);
}

}  // namespace sample
