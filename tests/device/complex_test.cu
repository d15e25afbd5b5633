// Division and magnitudes of complex values, on the host and on the device.
#include <cuda_fp16.h>

#include <cmath>
#include <limits>
#include <random>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;
using support::real;

static_assert(norm(complex<int8_t>(-128, -128)) == 32768);
static_assert(norm(complex<uint16_t>(65535, 65535)) == 2 * 65535LL * 65535);
static_assert(norm(complex<int>(INT32_MIN, INT32_MIN)) == 1ULL << 63 && norm(complex<int>(-3, 4)) == 25);
static_assert(norm(complex<int64_t>(INT64_MIN, 0)) == 0x1p126);
static_assert(std::is_same_v<decltype(norm(complex<__half>())), float>);
static_assert(std::is_same_v<decltype(abs(complex<int>())), double>);
static_assert(complex<int8_t>(-100, 50) / complex<int8_t>(3, 4) == complex<int8_t>(-4, 22));
static_assert(complex<int>(INT32_MAX, INT32_MAX) / complex<int>(INT32_MAX, -INT32_MAX) == complex<int>(0, 1));
static_assert(2 / complex<float>(1, 1) == complex<float>(1, -1) &&
              (complex<float>(4, 2) /= 2.0) == complex<float>(2, 1));
static_assert((complex<double>(0, 2) /= complex<double>(1, 1)) == complex<double>(1, 1));

template <class T>
__host__ __device__ void compute(const complex<T>* pair, complex<T>* results) {
  results[0] = pair[0] / pair[1];
  results[1] = static_cast<T>(abs(pair[0]));
}

template <class T>
__global__ void on_device(const complex<T>* pairs, complex<T>* results) {
  compute(pairs + 2 * threadIdx.x, results + 2 * threadIdx.x);
}

// The divisor is within a few powers of two of the dividend, at every size that T has, and their parts are far apart.
template <class T>
void check(int least_exponent, int most_exponent, std::initializer_list<real> chosen) {
  constexpr int count = 256;
  const precision type = precision_of<T>;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  host_matrix drawn(count, 2);
  drawn.for_each_position([&](position at) {
    const int exponent = least_exponent + static_cast<int>((most_exponent - least_exponent) * at.row / (count - 1));
    const auto part = [&](unsigned spread) {
      const real sign = random() % 2 == 0 ? 1 : -1;
      return std::ldexp(sign * (0.25L + (random() % 4096) / 10000.0L), exponent - static_cast<int>(random() % spread));
    };
    const real large = part(3);
    const real small = part(at.row % 2 == 0 ? 3 : 150);
    drawn[at] = random() % 2 == 0 ? number(large, small) : number(small, large);
    if (at.row < std::ssize(chosen)) drawn[at] = number(3, at.col == 0 ? 4 : -2) * chosen.begin()[at.row];
  });
  device_matrix pairs({.type = type, .rows = count, .cols = 2, .complex = true});
  pairs.fill(drawn);
  const host_matrix given = pairs.values();

  // Long double holds every square. Each part takes at most seven roundings, of terms no larger than the magnitude.
  host_matrix expected(count, 2);
  host_matrix of_host(count, 2);
  for (int i = 0; i < count; ++i) {
    const number x = given[{i, 0}];
    const number y = given[{i, 1}];
    expected[{i, 0}] = x * number(y.re, -y.im) * number(1 / (y.re * y.re + y.im * y.im));
    expected[{i, 1}] = std::sqrt(x.re * x.re + x.im * x.im);
    const auto typed = [](number z) { return complex<T>(T(static_cast<double>(z.re)), T(static_cast<double>(z.im))); };
    const complex<T> pair[] = {typed(x), typed(y)};
    complex<T> results[2];
    compute(pair, results);
    for (int j = 0; j < 2; ++j) {
      const number right = expected[{i, j}];
      expected.tolerance({i, j}) = static_cast<double>(8 * support::spacing_at(type, std::hypot(right.re, right.im)));
      of_host[{i, j}] = {static_cast<double>(results[j].real()), static_cast<double>(results[j].imag())};
    }
  }
  device_matrix results({.type = type, .rows = count, .cols = 2, .complex = true});
  on_device<<<1, count>>>(pairs.data<complex<T>>(), results.data<complex<T>>());
  results.expect_matches(expected);
  results.fill(of_host);
  results.expect_matches(expected);
}

DEVICE_TEST(complex, of_floats) { check<float>(-135, 128, {1e30, 1e-30, 6e37}); }
DEVICE_TEST(complex, of_doubles) { check<double>(-1040, 1024, {1e200, 1e-200, 3e307}); }
DEVICE_TEST(complex, of_halves) { check<__half>(-12, 16, {1000}); }

DEVICE_TEST(complex, a_quotient_keeps_its_small_part) {
  const complex<float> z = complex<float>(0x1p100F, 0) / complex<float>(0x1p60F, 0x1p-100F);
  expect(z == complex<float>(0x1p40F, -0x1p-120F), "the imaginary part is lost");
  expect(std::isinf((complex<float>(1, 1) / complex<float>(0, 0)).real()), "zero divides as a real one does not");
}

}  // namespace
