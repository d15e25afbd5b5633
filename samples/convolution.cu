// Three convolutions by one kernel, which is in convolution.hpp.
#include "convolution.hpp"

#include "self_check.hpp"

namespace {

using namespace sample;

int check(int channels, const patch_window& window) {
  constexpr int images = 2, height = 9, width = 11, filters = 24;
  const auto filter = window.filter, stride = window.stride, padding = window.padding, dilation = window.dilation;
  const int out_height = (height + 2 * padding.down - dilation.down * (filter.down - 1) - 1) / stride.down + 1;
  const int out_width = (width + 2 * padding.across - dilation.across * (filter.across - 1) - 1) / stride.across + 1;
  const int taps = filter.down * filter.across;
  const device_array<__nv_bfloat16> x(images * height * width * channels);
  const device_array<__nv_bfloat16> weights(filters * taps * channels);
  const device_array<float> bias(filters);
  const device_array<__nv_bfloat16> y(images * out_height * out_width * filters);

  require(
      convolve({x.data(), images, height, width, channels}, window, weights.data(), bias.data(), filters, y.data()));

  return y.check([&](int i) {
    const int pixel = i / filters, which = i % filters;
    const int picture = pixel / (out_height * out_width);
    const int top = pixel / out_width % out_height * stride.down - padding.down;
    const int left = pixel % out_width * stride.across - padding.across;
    const double total = sum(taps, [&](int tap) {
      const int row = top + tap / filter.across * dilation.down, col = left + tap % filter.across * dilation.across;
      if (row < 0 || row >= height || col < 0 || col >= width) return 0.0;
      return dot(x, (picture * height + row) * width + col, weights, which * taps + tap, channels);
    });
    return __double2bfloat16(fmax(total + bias[which], 0.0));
  });
}

}  // namespace

int main() {
  return check(64, {.filter = {3, 3}, .padding = {1, 1}}) |
         check(24, {.filter = {2, 3}, .stride = {2, 1}, .padding = {0, 3}, .dilation = {3, 2}}) |
         check(3, {.filter = {7, 7}, .stride = {2, 2}, .padding = {3, 3}});
}
