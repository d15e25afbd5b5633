// Attention's forward and backward pass: queues, row reductions, and products chained through registers. The kernels
// are in the folder attention.
#include <array>

#include "attention/backward.hpp"
#include "attention/forward.hpp"
#include "self_check.hpp"

using namespace sample;
using brain = __nv_bfloat16;

constexpr int length = 150, head = 64, size = length * head;

// A sum in f64. Each term is rounded to bf16 at most twice on the way, and so is the sum.
struct expected {
  double value = 0, magnitude = 0;

  void add(double term, double bound) { value += term, magnitude += bound; }
  bool allows(brain actual) const {
    return std::abs(double(actual) - value) <= 0x1.1p-8 * (2 * magnitude + std::abs(value));
  }
};

int main() {
  const auto draw = [] { return random_below(256) / 64.0 - 2; };
  const auto unwritten = [] { return NAN; };
  const device_array<brain> q(size, draw), k(size, draw), v(size, draw), d_o(size, draw);
  const device_array<brain> o(size, unwritten), d_q(size, unwritten), d_k(size, unwritten), d_v(size, unwritten);
  const device_array<float> saved(2 * length, unwritten);
  const auto rows = [](const device_array<brain>& of) { return matrix(of.data(), length, head, row_major); };

  const attention_problem p{.queries = {.longest = length}, .keys = {.longest = length}, .mask = causal};
  const attention_tensors<brain> t{.q = rows(q), .k = rows(k), .v = rows(v), .o = rows(o), .saved = saved.data()};
  require(attend<head>({}, p, t));
  const device_array<float> scratch(backward_scratch_floats<head>(p, t.q), unwritten);
  require(attend_backward<head>({}, p, t, {rows(d_o), rows(d_q), rows(d_k), rows(d_v), scratch.data()}));

  std::vector<expected> want_o(size), want_q(size), want_k(size), want_v(size);
  const double scale = 1 / std::sqrt(head);
  const auto dot = [](const device_array<brain>& x, int i, const device_array<brain>& y, int j) {
    return sum(head, [&](int col) { return double(x[i * head + col]) * double(y[j * head + col]); });
  };
  const auto add_row = [](std::vector<expected>& to, int i, double by, double bound, const device_array<brain>& x,
                          int j) {
    for (int col = 0; col < head; ++col)
      to[i * head + col].add(by * double(x[j * head + col]), bound * std::abs(double(x[j * head + col])));
  };
  for (int i = 0; i < length; ++i) {
    std::array<double, length> weights{};
    double total = 0;
    for (int j = 0; j <= i; ++j) total += weights[j] = std::exp(dot(q, i, k, j) * scale);
    for (double& each : weights) each /= total;
    for (int j = 0; j <= i; ++j) add_row(want_o, i, weights[j], weights[j], v, j);
    const double mean = sum(head, [&](int col) { return want_o[i * head + col].value * double(d_o[i * head + col]); });
    const double spread =
        sum(head, [&](int col) { return want_o[i * head + col].magnitude * std::abs(double(d_o[i * head + col])); });
    for (int j = 0; j <= i; ++j) {
      const double d_score = weights[j] * (dot(d_o, i, v, j) - mean) * scale;
      const double bound = std::abs(d_score) + weights[j] * spread * scale;
      add_row(want_q, i, d_score, bound, k, j);
      add_row(want_k, j, d_score, bound, q, i);
      add_row(want_v, j, weights[j], weights[j], d_o, i);
    }
  }
  const auto check = [](const device_array<brain>& found, const std::vector<expected>& want) {
    return found.check_that([&](int i, brain actual) { return want[i].allows(actual); });
  };
  return check(o, want_o) | check(d_q, want_q) | check(d_k, want_k) | check(d_v, want_v);
}
