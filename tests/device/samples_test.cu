// The samples' kernels pass NaN on, and survive values far from 1.
#include "../../samples/gated.hpp"
#include "../../samples/linear.hpp"
#include "../../samples/mlp.hpp"
#include "../../samples/scaled_fp8.hpp"
#include "support/device_matrix.hpp"

namespace {

using namespace mathdx;
using brain = __nv_bfloat16;
using support::device_matrix;
using support::expect_ok;
using support::host_matrix;
using support::index_t;
using support::position;
using support::real;

template <class Value>
host_matrix table(index_t rows, index_t cols, Value value_at) {
  return host_matrix(rows, cols).map([&](support::number, position at) { return static_cast<real>(value_at(at)); });
}

struct filled : device_matrix {
  template <class Value>
  filled(const support::matrix_spec& spec, Value value_at) : device_matrix(spec) {
    fill(table(spec.rows, spec.cols, value_at));
  }

  template <class T>
  matrix_view<T> view() const {
    return matrix(data<T>(), spec().rows, spec().cols, spec().arrangement);
  }
};

auto everywhere(real value) {
  return [value](position) { return value; };
}
// Outputs start as this, because their usual poison is a NaN too.
const auto unwritten = everywhere(-7);

// Each row of X has one value that is not zero, so with weights of 1 that is each of its sums.
constexpr real probes[] = {NAN, 0x1p127L, -0x1p127L, 0x1p-100L, -2, 32};
constexpr index_t probe_count = std::size(probes);
real probe_at(position at) { return at.col == 0 ? probes[at.row] : 0; }
real relu(real x) { return x < 0 ? 0 : x; }

DEVICE_TEST(samples, linear) {
  const filled x({bf16, probe_count, 16}, probe_at);
  const filled w({bf16, 16, 8, col_major}, everywhere(1));
  const auto bias_at = [](position at) { return at.col == 7 ? NAN : 0; };
  const filled bias({f32, 1, 8}, bias_at);
  const filled y({bf16, probe_count, 8}, unwritten);
  expect_ok(
      launch<sample::linear>({}, make_pipeline(x.view<brain>(), w.view<brain>(), y.view<brain>()), bias.data<float>()));
  y.expect_matches(table(probe_count, 8, [&](position at) { return relu(probes[at.row] + bias_at(at)); }));
}

DEVICE_TEST(samples, mlp) {
  constexpr int width = 64;
  constexpr real inputs[] = {NAN, -60000, 1000};
  const filled x({f16, 3, width}, [&](position at) { return at.col == 0 ? inputs[at.row] : 0; });
  const filled w({f16, width, width}, everywhere(1));
  const filled y({f16, 3, width}, unwritten);
  expect_ok(launch<sample::mlp<sample::mlp_layer<width>>>({}, x.data<__half>(), w.data<__half>(), w.data<__half>(),
                                                          y.data<__half>(), 3));
  y.expect_matches(table(3, width, [&](position at) { return width * relu(inputs[at.row]); }));
}

DEVICE_TEST(samples, gated) {
  const filled x({bf16, probe_count, 16}, [](position at) { return at.col == 1 ? 1 : probe_at(at); });
  const filled gate({bf16, 16, 8, col_major}, [](position at) { return at.row == 0; });
  const filled up({bf16, 16, 8, col_major}, [](position at) { return at.row == 1; });
  const filled y({bf16, probe_count, 8}, unwritten);
  expect_ok(launch<sample::gated<sample::gated_layer>>(
      {}, make_pipeline(x.view<brain>(), gate.view<brain>(), up.view<brain>(), y.view<brain>())));
  y.expect_matches(table(probe_count, 8, [](position at) { return probes[at.row] / (1 + expl(-probes[at.row])); }));
}

DEVICE_TEST(samples, scaled_fp8) {
  const filled x({e4m3, probe_count, 16}, [](position at) { return at.col == 0; });
  const filled w({e4m3, 16, 8, col_major}, everywhere(1));
  const filled row_scales({f32, probe_count, 1}, probe_at);
  const filled ones({f32, 1, 8}, everywhere(1));
  const filled zeros({f32, 1, 8}, everywhere(0));
  const filled residual({bf16, probe_count, 8}, everywhere(0));
  const filled y({bf16, probe_count, 8}, unwritten);
  const sample::layer_terms terms{row_scales.data<float>(), ones.data<float>(), zeros.data<float>(),
                                  residual.view<const brain>()};
  expect_ok(launch<sample::scaled<sample::scaled_layer>>(
      {}, make_pipeline(x.view<__nv_fp8_e4m3>(), w.view<__nv_fp8_e4m3>(), y.view<brain>()), terms));
  host_matrix expected = table(probe_count, 8, [](position at) {
    const real v = probes[at.row];
    return v / 2 * (1 + tanhl(0.7978845608L * (v + 0.044715L * v * v * v)));
  });
  // Only at -2 is fast_tanh neither saturated nor zero. It has 11 bits.
  expected.for_each_position([&](position at) { expected.tolerance(at) = probes[at.row] == -2 ? 0x1p-11 : 0; });
  y.expect_matches(expected);
}

}  // namespace
