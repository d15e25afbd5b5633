// Experts with many tokens, few and none. The kernels are in experts.hpp.
#include "experts.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int tokens = 139, top_k = 2, choices = tokens * top_k, count = 5, width = 72, hidden_width = 40;
  constexpr int size = width * hidden_width;
  // Every token takes expert 3, none takes 1 or 4, and some second choices are dropped.
  constexpr int second_choices[] = {0, 0, 0, 0, 0, 2, -1};
  const device_array<int> chosen(
      choices, [&, next = 0]() mutable { return next++ % top_k == 0 ? 3 : second_choices[random_below(7)]; });
  const device_array<float> weights(choices, [] { return (4 + small_integer()) / 8; });
  const device_array<__nv_bfloat16> x(tokens * width, [] { return small_integer() / 16; });
  const device_array<__nv_bfloat16> gate(count * size), up(count * size), down(count * size);
  const device_array<float> y(tokens * width);
  const device_array<int> offsets(count + 1), sorted_tokens(choices);
  const device_array<float> sorted_weights(choices);
  const device_array<__nv_bfloat16> hidden(choices * hidden_width);

  require(add_experts(x.data(), {chosen.data(), weights.data(), tokens, top_k},
                      {gate.data(), up.data(), down.data(), count, width, hidden_width}, y.data(),
                      {offsets.data(), sorted_tokens.data(), sorted_weights.data()}, hidden.data()));

  std::vector<double> expected(tokens * width), tolerance(tokens * width, 0x1p-16);
  for (int i = 0; i < tokens * width; ++i) expected[i] = y[i];
  for (int choice = 0; choice < choices; ++choice) {
    const int token = choice / top_k, expert = chosen[choice];
    if (expert < 0) continue;
    for (int j = 0; j < hidden_width; ++j) {
      const double g = dot(x, token, gate, expert * hidden_width + j, width);
      const double h = dot(x, token, up, expert * hidden_width + j, width) * g / (1 + exp(-g));
      // The fast exponential can change the rounding to bf16 only of a value that is close to a tie.
      const double less = __double2bfloat16(h * (1 - 0x1p-18)), more = __double2bfloat16(h * (1 + 0x1p-18));
      for (int col = 0; col < width; ++col) {
        const double factor = weights[choice] * double(down[expert * size + col * hidden_width + j]);
        expected[token * width + col] += factor * less;
        tolerance[token * width + col] += fabs(factor * (more - less)) + 0x1p-20 * fabs(factor * h);
      }
    }
  }
  return y.check_that([&](int i, float actual) { return fabs(actual - expected[i]) <= tolerance[i]; });
}
