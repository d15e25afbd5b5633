// An f64 product on i8 tensor cores, by Ozaki's scheme. One key asks for it, and the epilogue stays as it is.
#include <random>

#include "self_check.hpp"

using namespace mathdx;

[[mathdx::matmul(mm, {.size = {64, 64, 16},
                      .precision = f64,
                      .arrangement = {row_major, col_major, row_major},
                      .with_pipeline = true,
                      .mantissa_bits = 53})]] __global__ void product(device_pipeline<double> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

int main() {
  using namespace sample;
  constexpr int m = 50, n = 40, k = 48;
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  const auto draw = [&] { return std::uniform_real_distribution(-1.0, 1.0)(engine); };
  const device_array<double> a(m * k, draw);
  const device_array<double> b(k * n, draw);
  const device_array<double> c(m * n);

  // Unasked, `launch` slices only products that are large enough to gain.
  require(launch<product>({.always_slice = true},
                          make_pipeline(matrix(a.data(), m, k, row_major), matrix(b.data(), k, n, col_major),
                                        matrix(c.data(), m, n, row_major))));

  long double ours = 0;
  long double plain = 0;
  const int verdict = c.check_that([&](int i, double actual) {
    const auto exact = sum(k, [&](int j) { return static_cast<long double>(a[i / n * k + j]) * b[i % n * k + j]; });
    ours = std::fmax(ours, std::fabs(actual - exact));
    plain = std::fmax(plain, std::fabs(dot(a, i / n, b, i % n, k) - exact));
    return std::fabs(actual - exact) <= k * 0x1p-52;
  });
  std::printf("the largest error is %.1Le; that of a plain f64 loop is %.1Le\n", ours, plain);
  return verdict;
}
