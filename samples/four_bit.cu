// The same weights, packed as GPTQ and as AWQ do. The kernels are in four_bit.hpp.
#include "four_bit.hpp"

#include "self_check.hpp"

namespace {

using namespace sample;

constexpr int n = 136, k = 384, groups = k / weights_per_group;

// Word i holds value_at(i, 0) in its lowest four bits, and so on.
template <class Value>
device_array<std::uint32_t> packed(int values, Value value_at) {
  return device_array<std::uint32_t>(values / 8, [&, i = 0]() mutable {
    std::uint32_t word = 0;
    for (int place = 0; place < 8; ++place) word |= (value_at(i, place) & 15U) << 4 * place;
    ++i;
    return word;
  });
}

}  // namespace

int main() {
  std::vector<int> weights(k * n), zeros(groups * n);  // row-major
  for (int& weight : weights) weight = random_below(16);
  for (int& zero : zeros) zero = random_below(16);
  const device_array<__half> scales(groups * n, [] { return (5 + small_integer()) / 32; });

  const auto check = [&](const auto& checkpoint, int m) {
    const auto unset = [] { return uint4x2{0}; };
    const device_array<uint4x2> loaded_values(k * n / 2, unset), loaded_zeros(groups * n / 2, unset);
    const four_bit_weights w{loaded_values.data(), loaded_zeros.data(), scales.data(), k, n};
    require(load_weights(checkpoint, w));

    const device_array<__half> x(m * k), y(m * n);
    require(apply_four_bit(x.data(), w, y.data(), m));
    return y.check([&](int i) {
      const int row = i / n, col = i % n;
      return __double2half(sum(k, [&](int j) {
        const int group = j / weights_per_group * n + col;
        return double(x[row * k + j]) * (weights[j * n + col] - zeros[group]) * double(scales[group]);
      }));
    });
  };

  const auto gptq_weights = packed(k * n, [&](int i, int place) { return weights[(i / n * 8 + place) * n + i % n]; });
  const auto gptq_zeros = packed(groups * n, [&](int i, int place) { return zeros[8 * i + place] - 1; });
  if (check(gptq_checkpoint{gptq_weights.data(), gptq_zeros.data(), n}, 3) != 0) return EXIT_FAILURE;

  static constexpr int order[] = {0, 2, 4, 6, 1, 3, 5, 7};
  const auto awq_weights = packed(k * n, [&](int i, int place) { return weights[8 * i + order[place]]; });
  const auto awq_zeros = packed(groups * n, [&](int i, int place) { return zeros[8 * i + order[place]]; });
  return check(awq_checkpoint{awq_weights.data(), awq_zeros.data(), n}, 70);
}
