#include <mathdx/mathdx.hpp>

#include "kernels.hpp"

namespace slices_test {

using namespace mathdx;

constexpr descriptor full_tile{.size = {64, 32, 64},
                               .precision = f64,
                               .arrangement = {row_major, col_major, row_major},
                               .block_size = 64,
                               .mantissa_bits = 53};
constexpr descriptor short_tile{
    .size = {19, 11, 45}, .precision = f64, .arrangement = {col_major, row_major, col_major}, .mantissa_bits = 20};

template <descriptor D>
[[mathdx::matmul(mm, D)]] __global__ void by_tiles(matrix_view<const double> a, matrix_view<const double> b,
                                                   matrix_view<double> c) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols; ++step) {
    mm.copy(get_tile(a, mm.a_dim, blockIdx.x, step), sa);
    mm.copy(get_tile(b, mm.b_dim, step, blockIdx.y), sb);
    mm.copy_wait();
    if constexpr (mm.mantissa_bits == 53) {
      mm.execute(sa, sb, acc);
    } else {
      const auto negated = [](double x) { return -x; };
      mm.execute(sa, sb, acc, negated, negated);
    }
    mm.sync();
  }
  acc.store(get_tile(c, mm.c_dim, blockIdx.x, blockIdx.y));
}

template <descriptor D>
kernel tile_kernel() {
  static constexpr descriptor d = D;
  const auto run = [](const launch_config& /*config*/, const operands& on) {
    return launch<by_tiles<D>>(
        {.grid = {detail::ceil_div(on.c.view.rows, d.size.m), detail::ceil_div(on.c.view.cols, d.size.n)}},
        on.a.as<const double>(), on.b.as<const double>(), on.c.as<double>());
  };
  return {static_cast<int>(d.mantissa_bits.value), f64, d.arrangement, run};
}

kernel full_tile_kernel() { return tile_kernel<full_tile>(); }
kernel short_tile_kernel() { return tile_kernel<short_tile>(); }

}  // namespace slices_test
