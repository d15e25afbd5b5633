// One triangle of a tile.
#include "support/triangle.hpp"

#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;
using support::in_triangle;

// Each call moves the same values to another batch of C. The functor traps on what the host put in the other triangle.
template <descriptor D, class In, class Out>
[[mathdx::matmul(mm, D)]]
__global__ void every_way(const In* a, const In* b, Out* c, float* total) {
  auto [sa, sb] = mm.shared();
  load_operands(mm, a, b, sa, sb);
  const auto out = [&](int nth) { return make_tensor(c + nth * mm.c_size, mm.get_layout_gmem_c()); };
  mm.execute(1.F, sa, sb, 1.F, out(0), unchanged, unchanged, [](Out x) {
    if (static_cast<float>(x) != 0) __trap();
    return x;
  });
  auto acc = mm.execute(sa, sb);
  acc.store(out(1));
  acc.axpby(1.F, 1.F, out(2));
  copy_fragment(acc.template as<Out>(), out(3));
  constexpr int left = 8, right = mm.n - left;
  const auto columns = [&](int nth, int first, auto dim) {
    return make_tensor(&out(nth)(0, first), make_layout<mm.m, dim(), mm.arrangement.c>(mm.leading_dimension.c));
  };
  slice_cols<0, left>(acc).store(columns(4, 0, std::integral_constant<int, left>{}));
  copy_fragment(slice_cols<left, right>(acc).get_results(), columns(4, left, std::integral_constant<int, right>{}));
  acc.for_each([&](float x, int row, int col) { out(5)(row, col) = static_cast<Out>(x); });
  const auto own = acc.partition_like_C(out(6));
#pragma unroll
  for (int i = 0; i < acc.size(); ++i) {
    if (acc.is_thread_active()) own[i] = acc[i];
    if (acc.is_index_in_bounds(i)) out(7)(acc.map_fragment_index(i).row, acc.map_fragment_index(i).col) = acc[i];
  }
  const float sum = acc.reduce([](float x, float y) { return x + y; });
  acc.clear();
  acc.load(out(8));
  float loaded = 0;
#pragma unroll
  for (int i = 0; i < acc.size(); ++i) loaded += acc[i];
  if (acc.is_thread_active() && loaded != 0) __trap();
  acc.transform([](float, int row, int col) {
    if (mm.triangle == lower ? col > row : col < row) __trap();
    return 0.F;
  });
  if (mm.thread_rank() == 0) *total = sum;
}

template <descriptor D, class In, class Out>
void check_every_way() {
  using MM = matmul_type<D>;
  constexpr matrix_part part = MM::triangle;
  constexpr int written = 8;
  const tile_problem on(D);
  device_matrix c({.type = precision_of<Out>,
                   .rows = MM::m,
                   .cols = MM::n,
                   .arrangement = MM::arrangement.c,
                   .batches = written + 1});
  c.fill(c.values().map([](number, position at) { return support::is_in(part, at) ? 0 : 999; }));
  const device_matrix total({f32, 1, 1});
  expect_ok(launch<every_way<D, In, Out>>({}, on.a.data<In>(), on.b.data<In>(), c.data<Out>(), total.data<float>()));

  const host_matrix product = on.product();
  c.expect_matches(
      in_triangle(part, c.values().map([&](number, position at) { return at.batch < written ? product[at] : 0; }), c));
  host_matrix sum(1, 1);
  product.for_each_position([&](position at) { sum[{}] = sum[{}] + (support::is_in(part, at) ? product[at] : 0); });
  total.expect_matches(sum);
}

DEVICE_TEST(triangle, lower_on_tensor_cores) {
  check_every_way<descriptor{.size = {64, 32, 16},
                             .precision = {f16, f16, f32},
                             .arrangement = {row_major, col_major, row_major},
                             .triangle = lower},
                  __half, __half>();
}

DEVICE_TEST(triangle, upper_of_an_odd_size) {
  check_every_way<
      descriptor{
          .size = {11, 13, 5}, .precision = f32, .arrangement = {row_major, col_major, col_major}, .triangle = upper},
      float, float>();
}

}  // namespace
