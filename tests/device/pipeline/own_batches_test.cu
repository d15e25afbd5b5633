// get_tile with a batch of each matrix.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr descriptor small = pipelined<descriptor{.size = {64, 32, 32}, .pipeline_depth = 3}>;

gemm_matrices matrices_for(const gemm_case& c) { return {small, {f16, f16, f32}, c}; }

// Every batch of A meets every batch of B. The blocks of a cluster have batches that agree for one input at most.
[[mathdx::matmul(mm, small, {.cluster = {2, 2}})]] __global__ void all_pairs(pipeline p, int batches_of_b) {
  auto t = mm.get_tile(p, {0, blockIdx.x}, {0, blockIdx.y}, blockIdx.x * batches_of_b + blockIdx.y);
  for (int j = 0; j * mm.n < p.n(); ++j) {
    if (j > 0) t.reset_tile({0, blockIdx.x}, {j, blockIdx.y}, blockIdx.x * batches_of_b + blockIdx.y);
    auto acc = t.get_accumulator();
    t.execute(acc);
    acc.store(t.c());
  }
}

DEVICE_TEST(own_batches, of_all_three_matrices) {
  for (const placement& place : {placement{}, odd}) {
    const gemm_matrices two = matrices_for({.m = 50, .n = 40, .k = 72, .batches = 2, .a = place});
    const gemm_matrices three = matrices_for({.m = 50, .n = 40, .k = 72, .batches = 3, .seed = 5});
    const device_matrix c({.type = f32, .rows = 50, .cols = 40, .batches = 6});
    auto p = make_pipeline(view_of<__half>(two.a), view_of<__half>(three.b), view_of<float>(c));
    // The last blocks ask for a batch that B lacks. After `prepare`, the odd A is gathered.
    const launch_config config{.grid = {2, 4}};
    if (place.aligned) {
      expect_ok(launch<all_pairs>(config, p, 3));
    } else if (expect_ok(prepare<all_pairs>(p, config))) {
      all_pairs<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, 3);
    }
    std::vector<host_matrix> products;
    products.reserve(6);
    for (int i = 0; i < 6; ++i) {
      products.push_back(
          multiply(two.a.values().window({0, 0, i / 3}, 50, 72), three.b.values().window({0, 0, i % 3}, 72, 40)));
    }
    c.expect_matches(host_matrix(50, 40, 6).map([&](number, position at) { return products[at.batch][at]; }));
  }
}

// Group g meets the other batch of B, and takes its own rows of C.
[[mathdx::matmul(mm, small)]] __global__ void crossed(pipeline p) {
  auto t = mm.get_tile(p, {0, blockIdx.x}, {0, 1 - blockIdx.x % 2});
  auto acc = t.get_accumulator();
  t.execute(acc);
  acc.store(t.c());
}

DEVICE_TEST(own_batches, with_groups) {
  const gemm_matrices one = matrices_for({.m = 50, .n = 24, .k = 40});
  const gemm_matrices two = matrices_for({.m = 50, .n = 24, .k = 40, .batches = 2});
  constexpr int starts[] = {0, 9, 30, 50};
  device_matrix offsets({i32, 1, 4});
  offsets.fill(host_matrix(1, 4).map([&](number, position at) { return starts[at.col]; }));
  const int* const rows = offsets.data<int>();
  expect_ok(launch<crossed>({.grid = 4}, make_pipeline(view_of<__half>(one.a).grouped(3, rows), view_of<__half>(two.b),
                                                       view_of<float>(one.c).grouped(3, rows))));
  const host_matrix both = multiply(one.a.values(), two.b.values());
  one.c.expect_matches(host_matrix(50, 24).map(
      [&](number, position at) { return both[{at.row, at.col, at.row >= starts[1] && at.row < starts[2] ? 0 : 1}]; }));
}

}  // namespace
}  // namespace pipelines
