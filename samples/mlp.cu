// Two layers in one kernel, chained through registers. The kernel is in mlp.hpp.
#include "mlp.hpp"
#include "self_check.hpp"

template <int Width>
int check_mlp(int rows) {
  const sample::device_array<__half> x(rows * Width);
  const sample::device_array<__half> w1(Width * Width);
  const sample::device_array<__half> w2(Width * Width);
  const sample::device_array<__half> y(rows * Width);

  sample::require(mathdx::launch<sample::mlp<sample::mlp_layer<Width>>>({.grid = 2}, x.data(), w1.data(), w2.data(),
                                                                        y.data(), rows));

  // Element i of a layer's result. The weights are column-major.
  const auto layer = [](const auto& in, const auto& weights, int i) {
    const auto term = [&](int j) { return double(in[i / Width * Width + j]) * double(weights[i % Width * Width + j]); };
    return sample::sum(Width, term);
  };
  std::vector<double> hidden(rows * Width);
  for (int i = 0; i < rows * Width; ++i) hidden[i] = fmax(layer(x, w1, i), 0.0);
  return y.check([&](int i) { return __double2half(layer(hidden, w2, i)); });
}

int main() { return check_mlp<64>(300) | check_mlp<128>(260); }
