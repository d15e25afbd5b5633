// An fp8 output whose last block is cut short, and whose first row is zeros. The kernel is in fp8_output.hpp.
#include "fp8_output.hpp"

#include <algorithm>

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 133, n = 272, k = 72, blocks = blocks_in(n);
  const device_array<__nv_bfloat16> x(m * k, [next = 0]() mutable { return next++ < k ? 0 : small_integer(); });
  const device_array<__nv_bfloat16> w(k * n);
  const device_array<__nv_fp8_e4m3> y(m * n);
  const device_array<float> y_scales(blocks * m);

  require(apply_with_fp8_output(x.data(), w.data(), y.data(), y_scales.data(), {m, n, k}));

  const auto product = [&](int i) { return float(dot(x, i / n, w, i % n, k)); };
  const auto block_of = [](int i) { return i % n / 128 * m + i / n; };
  std::vector<float> peaks(blocks * m, 0x1p-100f);
  for (int i = 0; i < m * n; ++i) peaks[block_of(i)] = std::max(peaks[block_of(i)], std::fabs(product(i)));
  const auto scale = [&](int block) { return peaks[block] / 448; };
  return y_scales.check(scale) | y.check_that([&](int i, __nv_fp8_e4m3 actual) {
    return float(actual) == float(__nv_fp8_e4m3(product(i) * (1 / scale(block_of(i)))));
  });
}
