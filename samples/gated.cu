// Two B operands for one A. The kernel is in gated.hpp.
#include "gated.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 150, n = 136, k = 200;
  const device_array<__nv_bfloat16> x(m * k, [] { return small_integer() / 16; });
  const device_array<__nv_bfloat16> gate(k * n);
  const device_array<__nv_bfloat16> up(k * n);
  const device_array<__nv_bfloat16> y(m * n);

  const auto p = make_pipeline(matrix(x.data(), m, k, row_major), matrix(gate.data(), k, n, col_major),
                               matrix(up.data(), k, n, col_major), matrix(y.data(), m, n, row_major));
  require(launch<gated<gated_layer>>({}, p));

  const auto expected = [&](int i) {
    const double g = dot(x, i / n, gate, i % n, k);
    return dot(x, i / n, up, i % n, k) * g / (1 + exp(-g));
  };
  return y.check(expected, 0x1.01p-8, 0);  // bf16's rounding, and a little for the exponential
}
