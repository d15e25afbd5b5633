// Blocks split k by hand, and join their accumulators and vectors.
#include <cuda_fp16.h>

#include <climits>
#include <string>

#include <mathdx/mathdx.hpp>

#include "support/device_matrix.hpp"
#include "support/graphs.hpp"

namespace {

using namespace mathdx;
using namespace support;

constexpr descriptor base{.precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor pairs = merge(base, {.size = {64, 16, 16}, .block_size = 256, .products_per_block = 2});
constexpr descriptor ragged = merge(base, {.size = {13, 7, 16}, .block_size = 40});
constexpr descriptor single = merge(base, {.size = {2, 3, 16}, .block_size = 8, .execution = per_thread});

struct halves {
  matrix_view<const __half> a, b;
};

// Each product takes one step of k for one band of rows. `last` gets the number of the part that comes last in order.
template <descriptor D>
[[mathdx::matmul(mm, D)]] __global__ void split_product(halves in, matrix_view<float> c, float* last,
                                                        partial_results<D, 1> partials, int parts, bool reversed) {
  const int nth = (reversed ? gridDim.x - 1 - blockIdx.x : blockIdx.x) * mm.products_per_block + mm.product_index();
  const int band = nth / parts, part = nth % parts;
  if (band * mm.m >= c.rows) return;
  auto [sa, sb] = mm.shared();
  mm.copy(get_tile(in.a, mm.a_dim, band, part), sa);
  mm.copy(get_tile(in.b, mm.b_dim, part, 0), sb);
  mm.copy_wait();
  auto acc = mm.execute(sa, sb);
  auto latest = mm.make_row_vector(static_cast<float>(part));
  const auto merge = [&](const auto& other, const auto& later) {
    acc.transform([](float x, float y) { return x + y; }, other);
    latest.transform([](float x, float y) { return y > x ? y : NAN; }, later);
  };
  if (!mm.join(partials, {band, part, parts}, merge, acc, latest)) return;
  acc.store(get_tile(c, mm.c_dim, band, 0));
  latest.store(last + band * mm.m, c.rows - band * mm.m);
}

template <descriptor D>
struct split_problem {
  using product = matmul_of<split_product<D>>;

  split_problem(int rows, int part_count)
      : parts(part_count),
        a({f16, rows, parts * product::k}),
        b({f16, parts * product::k, product::n - 1, col_major}),
        c({f32, rows, product::n - 1}),
        last({f32, rows, 1}) {
    a.fill_reals(1);
    b.fill_reals(2);
  }

  template <class Call>
  auto with_arguments(launch_config config, bool reversed, Call call) const {
    const index_t rows = a.spec().rows, k = a.spec().cols, cols = b.spec().cols,
                  bands = (rows + product::m - 1) / product::m;
    config.grid = (bands * parts + product::products_per_block - 1) / product::products_per_block;
    return call(
        config,
        halves{matrix(a.data<const __half>(), rows, k, row_major), matrix(b.data<const __half>(), k, cols, col_major)},
        matrix(c.data<float>(), rows, cols, row_major), last.data<float>(), join_counts{bands, parts + spare_parts},
        parts, reversed);
  }
  status run(const launch_config& config = {}, bool reversed = false) const {
    return with_arguments(config, reversed, [](auto... args) { return launch<split_product<D>>(args...); });
  }
  std::size_t bytes() const {
    return with_arguments({}, false, [](auto... args) { return workspace_bytes<split_product<D>>(args...); });
  }

  void check_and_reset() const {
    c.expect_matches(multiply(a.values(), b.values()));
    last.expect_matches(host_matrix(a.spec().rows, 1).map([&](auto... /*unused*/) { return parts - 1; }));
    c.restore();
    last.restore();
  }

  int parts, spare_parts = 0;
  device_matrix a, b, c, last;
};

template <descriptor D>
void check_parts(int rows, std::initializer_list<int> counts) {
  for (const int parts : counts) {
    const trace about(std::to_string(parts) + " parts");
    split_problem<D> problem(rows, parts);
    problem.spare_parts = parts % 3;
    expect_ok(problem.run());
    problem.check_and_reset();
  }
}

DEVICE_TEST(join, of_two_warpgroups_in_a_block) { check_parts<pairs>(131, {1, 2, 9, 17}); }
DEVICE_TEST(join, of_a_tile_and_a_block_that_fill_no_warps) { check_parts<ragged>(15, {2, 8, 16}); }
DEVICE_TEST(join, of_single_threads_on_many_levels) { check_parts<single>(3, {5, 64, 65, 273}); }

DEVICE_TEST(join, gives_the_same_bits_in_any_order_of_blocks) {
  const split_problem<ragged> problem(13, 21);
  expect_ok(problem.run());
  const host_matrix forwards = problem.c.read();
  problem.c.restore();
  expect_ok(problem.run({}, true));
  problem.c.expect_matches(forwards);
}

DEVICE_TEST(join, works_in_every_form_of_graph) {
  const split_problem<ragged> problem(15, 10);
  run_in_every_form([&](cudaStream_t stream) { expect(problem.run({.stream = stream}).ok(), "the launch"); },
                    [&] { problem.check_and_reset(); });
}

DEVICE_TEST(join, takes_a_workspace_that_was_not_cleared) {
  const split_problem<ragged> problem(15, 10);
  const std::size_t bytes = problem.bytes();
  device_matrix memory({u8, 1, static_cast<index_t>(bytes)});
  memory.fill_integers(3, 255);
  for (int run = 0; run < 2; ++run) {
    expect_ok(problem.run({.workspace = {memory.untyped_data(), bytes}}));
    problem.check_and_reset();
  }
  cudaGraph_t graph = capture([&](cudaStream_t stream) {
    expect(problem.run({.stream = stream, .workspace = {memory.untyped_data(), bytes}}).ok(), "the launch");
  });
  for (int run = 0; run < 2; ++run) {
    run_graph(graph);
    problem.check_and_reset();
  }
  cudaGraphDestroy(graph);

  const status refused = problem.run({.workspace = {memory.untyped_data(), bytes - 1}});
  expect(refused.code() == status_code::out_of_memory, "a small workspace is refused");
  expect_contains(refused.message(), "the parts of argument 4 meet in a workspace");
  expect_equal(static_cast<long long>(split_problem<ragged>(15, 1).bytes()), 0, "the workspace of single parts");
}

[[mathdx::matmul(mm, ragged)]] __global__ void takes_two(partial_results<ragged> /*x*/, partial_results<ragged> /*y*/) {
}

DEVICE_TEST(join, launch_refuses_wrong_counts) {
  const auto message = [](join_counts counts) { return launch<takes_two>({}, counts, join_counts{1, 1}).message(); };
  expect_contains(message({-1, 2}), "argument 1 has -1 results of 2 parts");
  expect_contains(message({1, 0}), "argument 1 has 1 results of 0 parts");
  expect_contains(message({INT_MAX, 2}), "2147483647 parts in all");
  expect_contains(message({0, 2}), "argument 2 is a second partial_results");
}

}  // namespace
