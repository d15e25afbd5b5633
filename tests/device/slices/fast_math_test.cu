// The kernels that slice are compiled with the user's flags, here -ffast-math.
#include <cmath>

#include <mathdx/mathdx.hpp>

#include "sliced_case.hpp"

namespace slices_test {
namespace {

using namespace mathdx;

constexpr descriptor sliced{.size = {32, 32, 16},
                            .precision = f64,
                            .arrangement = {row_major, col_major, row_major},
                            .with_pipeline = true,
                            .mantissa_bits = 53};

[[mathdx::matmul(mm, sliced)]] __global__ void fast_product(device_pipeline<double> p, int* was_sliced) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.c());
    if (tile.thread_rank() == 0) *was_sliced = is_sliced(p) ? 1 : 0;
  });
}

status launch_product(const launch_config& config, const operands& on) {
  return launch<fast_product>(config, make_pipeline(on.a.as<double>(), on.b.as<double>(), on.c.as<double>()),
                              on.was_sliced);
}

DEVICE_TEST(fast_math, keeps_the_bound_at_any_scale) {
  constexpr int rows[] = {0, -460, -700, -1000};
  constexpr int cols[] = {0, 460, 700, 1000};
  sliced_case one({53, f64, sliced.arrangement, launch_product}, {12, 8, 40});
  change(one.a, [&](real x, position at) { return std::ldexp(x, rows[at.row % 4]); });
  change(one.b, [&](real x, position at) { return std::ldexp(x, cols[at.col % 4]); });
  one.expect_sliced(one.reference(53));
}

}  // namespace
}  // namespace slices_test
