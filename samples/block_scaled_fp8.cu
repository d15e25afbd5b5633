// fp8 with scales for blocks, of which the last are cut short. The kernel is in block_scaled_fp8.hpp.
#include "block_scaled_fp8.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 70, n = 136, k = 288, blocks = blocks_in(k);
  const auto scale = [] { return (5 + small_integer()) / 32; };
  const device_array<__nv_fp8_e4m3> x(m * k);
  const device_array<__nv_fp8_e4m3> w(k * n);
  const device_array<float> x_scales(m * blocks, scale);
  const device_array<float> w_scales(blocks * blocks_in(n), scale);
  const device_array<__nv_bfloat16> y(m * n);

  auto p = block_scaled_pipeline({x.data(), x_scales.data()}, {w.data(), w_scales.data()}, y.data(), {m, n, k});
  require(launch<block_scaled<decltype(p)>>({}, p));

  return y.check([&](int i) {
    const int row = i / n, col = i % n;
    return __double2bfloat16(sum(k, [&](int j) {
      return double(x[row * k + j]) * x_scales[j / 128 * m + row] * double(w[col * k + j]) *
             w_scales[col / 128 * blocks + j / 128];
    }));
  });
}
