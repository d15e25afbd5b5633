// SYRK and HERK: one triangle of C, in every form, cluster and split of k.
#include "support/triangle.hpp"

#include "device/forms/kernels.hpp"

namespace pipelines {
namespace {

using support::in_triangle;
using support::number;
using support::position;

// The other triangle holds values that a product would not leave there.
template <descriptor D>
void check_ways(ways& ran, const shaped_case& c) {
  using kernel = kernel_for<D, matmul_type<pipelined<D>>, __half, __half, __half>;
  gemm_matrices on(pipelined<D>, {f16, f16, f16}, c.problem);
  on.c.fill_integers(7, 1000);
  const host_matrix expected =
      in_triangle(matmul_type<pipelined<D>>::triangle, on.expected(c.problem.alpha, c.problem.beta), on.c);
  launch_each_way<kernel::function>(ran, {.multiprocessors = c.multiprocessors}, check_of({{on.c, expected}}),
                                    pipeline_of<__half, __half, __half>(on), static_cast<float>(c.problem.alpha),
                                    static_cast<float>(c.problem.beta));
}

DEVICE_TEST(triangle, lower_in_every_form) {
  constexpr descriptor forms{.forms = {tile_form(128, 48, 64), tile_form(16, 64, 64)}, .triangle = lower};
  ways ran;
  check_ways<forms>(ran, {{.m = 270, .n = 200, .k = 16}, 4});
  check_ways<forms>(ran, {{.m = 30, .n = 72, .k = 264, .alpha = -2, .beta = 1}, 4});
  for (const unsigned traits : {shares_a, shares_b, split, joined}) ran.expect_ran(traits);
  ran.expect_ran(swapped | joined);
  ways again;
  check_ways<forms>(again, {{.m = 0, .n = 40, .k = 16}, 4});
}

DEVICE_TEST(triangle, upper_with_a_size) {
  constexpr descriptor sized{
      .size = {64, 32, 32}, .arrangement = {row_major, col_major, col_major}, .schedule = ping_pong, .triangle = upper};
  for (const gemm_case& problem : {gemm_case{.m = 136, .n = 136, .k = 24, .batches = 2},
                                   gemm_case{.m = 131, .n = 70, .k = 200, .c = odd, .alpha = 2, .beta = -1}}) {
    ways ran;
    check_ways<sized>(ran, {problem, 4});
  }
}

constexpr descriptor hermitian = pipelined<descriptor{.size = {32, 32, 16},
                                                      .precision = f32,
                                                      .data_type = data_type::complex,
                                                      .conjugate = {false, true},
                                                      .triangle = lower}>;
using value = complex<float>;

// C = A A^H + C, and a count of the tiles that ran.
[[mathdx::matmul(mm, hermitian)]] __global__ void herk(device_pipeline<value> p, int* tiles) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](value x, value c, int row, int col) { return row == col ? value((x + c).real()) : x + c; },
                  tile.c());
    acc.store(tile.c());
    if (tile.thread_rank() == 0) atomicAdd(tiles, 1);
  });
}

DEVICE_TEST(triangle, herk_has_a_real_diagonal_and_skips_tiles) {
  constexpr int n = 100, k = 20;
  device_matrix a({.type = f32, .rows = n, .cols = k, .complex = true});
  device_matrix c({.type = f32, .rows = n, .cols = n, .complex = true});
  device_matrix tiles({i32, 1, 1});
  a.fill_reals(1);
  c.fill_reals(2);
  tiles.fill(host_matrix(1, 1));
  const matrix_view<const value> rows = view_of<const value>(a);
  expect_ok(
      launch<herk>({}, make_pipeline(rows, matrix(rows.data, k, n, col_major), view_of<value>(c)), tiles.data<int>()));
  const host_matrix sums = support::axpby(1, multiply(a.values(), a.values().transposed().conjugated()), 1, c.values());
  c.expect_matches(in_triangle(lower, sums.map([](number x, position at) { return at.row == at.col ? x.re : x; }), c));
  const host_matrix result = c.read();
  for (int i = 0; i < n; ++i) expect(result[{i, i}].im == 0, "the diagonal is not real");
  tiles.expect_matches(ones(1, 1).map([](number, position) { return 4 + 3 + 2 + 1; }));

  const status grouped =
      launch<herk>({},
                   make_pipeline(rows.grouped(1, tiles.data<int>()), matrix(rows.data, k, n, col_major),
                                 view_of<value>(c).grouped(1, tiles.data<int>())),
                   nullptr);
  support::expect_contains(grouped.message(), "triangle");
}

// Each tile's values reach four matrices by other ways, the first of them after the pipeline has left the tile.
[[mathdx::matmul(mm, pipelined<descriptor{.size = {64, 32, 32}, .cluster = {2, 1}, .triangle = lower}>)]]
__global__ void own_order(device_pipeline<__half, __half, float> p, matrix_view<float> late, matrix_view<float> plain,
                          matrix_view<float> by_hand) {
  auto t = mm.get_tile(p, blockIdx.x, blockIdx.y);
  auto acc = mm.get_accumulator();
  t.execute(acc);
  copy_fragment(acc.get_results(), t.c());
  if (t.rows > 0) copy_fragment(acc.get_results(), get_tile(plain, mm.c_dim, blockIdx.x, blockIdx.y));
  __syncthreads();
  for (int i = threadIdx.x; i < mm.m * mm.n; i += blockDim.x)
    t.of(by_hand)(i / mm.n, i % mm.n) = t.c()(i / mm.n, i % mm.n);
  const bool exists = t.rows > 0;
  t.reset_tile(2, 0);
  if (exists) acc.store(get_tile(late, mm.c_dim, blockIdx.x, blockIdx.y));
}

DEVICE_TEST(triangle, in_an_order_of_the_users) {
  gemm_matrices on(pipelined<descriptor{}>, {f16, f16, f32}, {.m = 150, .n = 140, .k = 40});
  device_matrix late(on.c.spec()), plain(on.c.spec()), by_hand(on.c.spec());
  for (device_matrix* each : {&on.c, &late, &plain, &by_hand}) each->fill_integers(7, 1000);
  expect_ok(launch<own_order>({.grid = {4, 5}}, pipeline_of<__half, __half, float>(on), view_of<float>(late),
                              view_of<float>(plain), view_of<float>(by_hand)));
  for (const device_matrix* each : {&on.c, &late, &plain, &by_hand})
    each->expect_matches(in_triangle(lower, on.expected(), *each));
}

}  // namespace
}  // namespace pipelines
