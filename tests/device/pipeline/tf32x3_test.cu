// tf32x3 in pipelines and tiles: as accurate as f32, also at the ends of its range.
#include <cfloat>
#include <cmath>

#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;

constexpr descriptor split_tile{.size = {64, 32, 32}, .precision = tf32x3};

[[mathdx::matmul(mm, split_tile, {.arrangement = {row_major, col_major, row_major}})]]
__global__ void by_tiles(matrix_view<const float> a, matrix_view<const float> b, matrix_view<float> c) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols; ++step) {
    copy(get_tile(a, mm.a_dim, blockIdx.x, step), sa);
    copy(get_tile(b, mm.b_dim, step, blockIdx.y), sb);
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  acc.store(get_tile(c, mm.c_dim, blockIdx.x, blockIdx.y));
}

// Calls judge(result) for a pipeline that streams, one that gathers, and a loop over tiles.
template <class Fill, class Judge>
void run_each_way(index_t k, Fill fill, Judge judge) {
  const gemm_kernel kernel = kernel_for<split_tile>();
  for (int way = 0; way < 3; ++way) {
    const gemm_case c{.m = 40, .n = 24, .k = k, .reals = true, .chevrons = way == 1};
    gemm_matrices on(kernel.product, kernel.stored, c);
    fill(on);
    expect_ok(way < 2
                  ? kernel.launch(on, c)
                  : launch<by_tiles>({}, view_of<const float>(on.a), view_of<const float>(on.b), view_of<float>(on.c)));
    judge(on);
  }
}

// By fused multiply-adds in the order of k.
host_matrix in_f32(const host_matrix& a, const host_matrix& b) {
  return host_matrix(a.rows(), b.cols()).map([&](number, position at) {
    float sum = 0;
    for (index_t k = 0; k < a.cols(); ++k)
      sum = std::fma(static_cast<float>(a[{at.row, k}].re), static_cast<float>(b[{k, at.col}].re), sum);
    return sum;
  });
}

// Each error counts against the sum of its terms' magnitudes.
void expect_as_accurate_as_f32(const gemm_matrices& on) {
  const auto magnitudes = [](const host_matrix& x) {
    return x.map([](number y, position) { return std::fabs(y.re); });
  };
  const host_matrix exact = multiply(on.a.values(), on.b.values(), support::f64_sums);
  const host_matrix scale = multiply(magnitudes(on.a.values()), magnitudes(on.b.values()), support::f64_sums);
  const auto total_error = [&](const host_matrix& result) {
    support::real sum = 0;
    result.for_each_position([&](position at) { sum += std::pow((result[at].re - exact[at].re) / scale[at].re, 2); });
    return std::sqrt(sum);
  };
  const support::real ratio = total_error(on.c.read()) / total_error(in_f32(on.a.values(), on.b.values()));
  expect(ratio <= 1, "the error is " + std::to_string(ratio) + " times that of f32");
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(tf32x3, is_as_accurate_as_f32) {
  for (const index_t k : {128, 500}) {
    run_each_way(k, [](gemm_matrices&) {}, expect_as_accurate_as_f32);
    const auto positive = [](gemm_matrices& on) {
      on.a.fill_reals(1, 0, 1);
      on.b.fill_reals(2, 0, 1);
    };
    run_each_way(k, positive, expect_as_accurate_as_f32);
  }
}

DEVICE_TEST(tf32x3, rows_of_very_different_scale) {
  const auto scaled = [](gemm_matrices& on) {
    const auto exponent = [](index_t k) { return static_cast<int>(k % 5 * 60 - 120); };
    on.a.fill_reals(1, 0.5, 1);
    on.b.fill_reals(2, 0.5, 1);
    on.a.fill(on.a.values().map([&](number x, position at) { return std::ldexp(x.re, exponent(at.col)); }));
    on.b.fill(on.b.values().map([&](number x, position at) { return std::ldexp(x.re, -exponent(at.row)); }));
  };
  run_each_way(256, scaled, expect_as_accurate_as_f32);
}

// Each pair of these meets in one element, beside terms of zero.
DEVICE_TEST(tf32x3, special_values_give_what_f32_gives) {
  const float values[] = {0,       1,        -1.0001F,     3,     INFINITY, -INFINITY, NAN,
                          FLT_MAX, -FLT_MIN, FLT_TRUE_MIN, 1e20F, 1e22F,    -3e30F};
  const auto fill = [&](gemm_matrices& on) {
    on.a.fill(on.a.values().map([&](number, position at) { return at.col == 5 ? values[at.row % 13] : 0; }));
    on.b.fill(on.b.values().map([&](number, position at) { return at.row == 5 ? values[at.col % 13] : 0; }));
  };
  run_each_way(9, fill, [](const gemm_matrices& on) {
    const host_matrix got = on.c.read();
    const host_matrix wanted = in_f32(on.a.values(), on.b.values());
    wanted.for_each_position([&](position at) {
      const support::real x = got[at].re;
      const support::real y = wanted[at].re;
      // The last bits of the least subnormals are lost.
      const support::real slack = 0x1p-21 * std::fabs(y) + 0x1p-145 * std::fabs(on.a.values()[{at.row, 5}].re) +
                                  0x1p-145 * std::fabs(on.b.values()[{5, at.col}].re);
      expect(std::isnan(y) ? std::isnan(x) : x == y || (std::isfinite(y) && std::fabs(x - y) <= slack),
             "at " + std::to_string(at.row) + ", " + std::to_string(at.col) + " it is " + std::to_string(x) +
                 " and not " + std::to_string(y));
    });
  });
}

DEVICE_TEST(tf32x3, any_shape) {
  check_any_shape(kernel_for<split_tile>());
  check_any_shape(kernel_for<descriptor{.size = {64, 16, 24},
                                        .precision = tf32x3,
                                        .data_type = data_type::complex,
                                        .arrangement = {col_major, row_major, col_major},
                                        .conjugate = {true, true}}>());
}

}  // namespace
}  // namespace pipelines
