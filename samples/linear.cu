// A product of any size with an epilogue of our own. The kernel is in linear.hpp.
#include "linear.hpp"

#include "self_check.hpp"

using namespace mathdx;

int main() {
  constexpr int m = 150, n = 264, k = 72;  // none is a whole number of tiles
  const sample::device_array<__nv_bfloat16> x(m * k);
  const sample::device_array<__nv_bfloat16> w(k * n);
  const sample::device_array<__nv_bfloat16> y(m * n);
  const sample::device_array<float> bias(n);

  auto p = make_pipeline(matrix(x.data(), m, k, row_major), matrix(w.data(), k, n, col_major),
                         matrix(y.data(), m, n, row_major));
  sample::require(launch<sample::linear>({}, p, bias.data()));

  return y.check([&](int i) {
    const int row = i / n, col = i % n;
    const float sum = sample::sum(k, [&](int j) { return float(x[row * k + j]) * float(w[col * k + j]); });
    return __nv_bfloat16(fmaxf(sum + bias[col], 0.f));
  });
}
