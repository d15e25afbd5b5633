// Uneven groups of rows, some of them empty. The kernel is in grouped.hpp.
#include "grouped.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int starts[] = {0, 3, 3, 140, 141, 190, 190};
  constexpr int count = 6, m = starts[count], n = 72, k = 96;
  const device_array<int> offsets(count + 1, [&, next = 0]() mutable { return starts[next++]; });
  const device_array<__nv_bfloat16> x(m * k);
  const device_array<__nv_bfloat16> weights(count * k * n);
  const device_array<__nv_bfloat16> y(m * n);

  require(apply_experts(x.data(), weights.data(), y.data(), {m, n, k}, count, offsets.data()));

  return y.check([&](int i) {
    int expert = 0;
    while (starts[expert + 1] <= i / n) ++expert;
    return __double2bfloat16(dot(x, i / n, weights, expert * n + i % n, k));
  });
}
