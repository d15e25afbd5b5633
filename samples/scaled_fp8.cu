// An fp8 layer with scales. The kernel is in scaled_fp8.hpp.
#include "scaled_fp8.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 130, n = 136, k = 160;
  const auto scale = [] { return (5 + small_integer()) / 32; };
  const device_array<__nv_fp8_e4m3> x(m * k);
  const device_array<__nv_fp8_e4m3> w(k * n);
  const device_array<float> x_scales(m, scale);
  const device_array<float> w_scales(n, scale);
  const device_array<float> bias(n);
  const device_array<__nv_bfloat16> residual(m * n);
  const device_array<__nv_bfloat16> y(m * n);
  const auto p = make_pipeline(matrix(x.data(), m, k, row_major), matrix(w.data(), k, n, col_major),
                               matrix(y.data(), m, n, row_major));

  const layer_terms terms{x_scales.data(), w_scales.data(), bias.data(), matrix(residual.data(), m, n, row_major)};
  require(launch<scaled<scaled_layer>>({}, p, terms));
  const auto layer = [&](int i) {
    const double v = dot(x, i / n, w, i % n, k) * x_scales[i / n] * w_scales[i % n] + bias[i % n];
    return v / 2 * (1 + tanh(0.7978845608 * (v + 0.044715 * v * v * v))) + double(residual[i]);
  };
  return y.check(layer, 0x1p-8, 0x1p-9);  // fast_tanh has 11 bits
}
