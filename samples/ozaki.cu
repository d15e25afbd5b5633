// An f64 product from exact i8 ones. The kernels are in ozaki.hpp.
#include "ozaki.hpp"

#include <random>

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 50, n = 40, k = 48;
  std::mt19937_64 engine(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  const auto draw = [&] { return std::uniform_real_distribution(-1.0, 1.0)(engine); };
  const device_array<double> a(m * k, draw);
  const device_array<double> b(k * n, draw);
  const device_array<double> c(m * n);
  const device_array<std::int8_t> a_digits(digits * m * k);
  const device_array<std::int8_t> b_digits(digits * k * n);
  const device_array<int> sums(digits * m * n);
  const device_array<double> units(m + n);

  require(ozaki_product(a.data(), b.data(), c.data(), {m, n, k},
                        {a_digits.data(), b_digits.data(), sums.data(), units.data()}));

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
