// Two heads of Q share one of K and one of V. The kernels are in norm_qkv_rope.hpp.
#include "norm_qkv_rope.hpp"

#include "self_check.hpp"

int main() {
  using namespace sample;
  constexpr int m = 133, k = 88, rotated_heads = 3, n = (rotated_heads + 1) * head_size, longest = 50;
  constexpr float epsilon = 0.125;
  const auto angle = [](int position, int i) { return position * pow(10000.0, -double(i) / half_head); };
  const device_array<__nv_bfloat16> x(m * k);
  const device_array<__nv_bfloat16> gain(k, [] { return (5 + small_integer()) / 4; });
  const device_array<__nv_bfloat16> w(k * n);
  const device_array<int> positions(m, [] { return random_below(longest); });
  const device_array<float2> cos_sin(longest * half_head, [&, next = 0]() mutable {
    const double turn = angle(next / half_head, next % half_head);
    ++next;
    return float2{float(cos(turn)), float(sin(turn))};
  });
  const device_array<float> inverse_rms(m);
  const device_array<__nv_bfloat16> qkv(m * n);

  require(project_qkv(matrix(x.data(), m, k, row_major), gain.data(), epsilon, matrix(w.data(), k, n, col_major),
                      {positions.data(), cos_sin.data(), rotated_heads}, matrix(qkv.data(), m, n, row_major),
                      inverse_rms.data()));

  const auto projected = [&](int row, int col) {
    const double rms = sqrt(dot(x, row, x, row, k) / k + epsilon);
    return sum(k, [&](int j) { return double(x[row * k + j]) / rms * double(gain[j]) * double(w[col * k + j]); });
  };
  const auto expected = [&](int i) {
    const int row = i / n, col = i % n;
    if (col >= rotated_heads * head_size) return projected(row, col);
    const double turn = angle(positions[row], col % half_head);
    const double other =
        col % head_size < half_head ? -projected(row, col + half_head) : projected(row, col - half_head);
    return projected(row, col) * cos(turn) + other * sin(turn);
  };
  return qkv.check(expected, 0x1p-8, 0x1p-14);  // bf16's rounding, and f32's where the two terms cancel
}
