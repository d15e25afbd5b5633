// The rest of what a pipeline can be given, when it has no tile.
#include "kernels.hpp"
#include "support/graphs.hpp"
#include "support/watched_cuda.hpp"

namespace pipelines {
namespace {

using support::expect_contains;
using support::expect_equal;
using support::number;
using support::position;
using pipeline = device_pipeline<__half>;

struct problem : gemm_matrices {
  explicit problem(const gemm_case& c)
      : gemm_matrices(two_forms, {f16, f16, f16}, c), p(pipeline_of<__half, __half, __half>(*this)) {}

  pipeline p;
};

[[mathdx::matmul(mm, two_forms)]] __global__ void plain(pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

DEVICE_TEST(forms_launch, of_groups_in_a_column_major_a_says_that_it_gathers) {
  constexpr descriptor by_columns =
      pipelined<descriptor{.arrangement = {col_major, col_major, row_major}, .forms = {tile_form(64, 32, 32)}}>;
  const gemm_matrices on(by_columns, {f16, f16, f32}, {.m = 16, .n = 24, .k = 40});
  device_matrix offsets({i32, 1, 2});
  offsets.fill(host_matrix(1, 2).map([](number, position at) { return 16 * at.col; }));
  const auto p = make_pipeline(view_of<__half>(on.a).grouped(1, offsets.data<int>()), view_of<__half>(on.b),
                               view_of<float>(on.c).grouped(1, offsets.data<int>()));
  const status launched = launch<kernel_for<by_columns>::function>({}, p, 1.0F, 0.0F);
  expect_ok(launched);
  expect_contains(launched.message(), "groups stream only from an A that is row_major");
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(forms_launch, in_place_takes_the_forms_that_are_wide_enough) {
  for (const auto [n, wide_forms] : {std::pair{48, 2}, {64, 1}}) {
    const problem on({.m = 139, .n = n, .k = n});
    ways ran;
    launch_each_way<plain>(ran, {.multiprocessors = 8}, check_of({{on.a, on.expected()}}),
                           make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b), view_of<__half>(on.a)));
    expect_equal(ran.forms(), wide_forms, "the number of forms");
  }
  const problem on({.m = 20, .n = 72, .k = 72});
  const status refused =
      launch<plain>({}, make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b), view_of<__half>(on.a)));
  expect(refused.code() == status_code::invalid_argument, "no form holds a row");
  on.a.expect_untouched();
}

DEVICE_TEST(forms_launch, beside_much_shared_memory_takes_the_forms_that_fit) {
  int limit = 0;
  cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
  const problem on(few_tiles.problem);
  ways ran;
  launch_each_way<plain>(ran, {.extra_shared_bytes = limit - 32 * 1024, .multiprocessors = 8},
                         check_of({{on.c, on.expected()}}), on.p);
  expect_equal(ran.forms(), 1, "the number of forms");
  expect_contains(launch<plain>({.extra_shared_bytes = limit - 8 * 1024}, on.p).message(), "a smaller form");

  const problem with_no_k({.m = 27, .n = 72});
  launch_each_way<plain>(ran, {.extra_shared_bytes = limit - 32 * 1024, .multiprocessors = 8},
                         check_of({{with_no_k.c, with_no_k.expected()}}), with_no_k.p);
}

DEVICE_TEST(forms_launch, with_no_k_takes_any_form) {
  const problem on({.m = 139, .n = 104});
  ways ran;
  launch_each_way<plain>(ran, {.multiprocessors = 8}, check_of({{on.c, on.expected()}}), on.p);
  expect_equal(ran.forms(), 2, "the number of forms");
}

DEVICE_TEST(forms_launch, keeps_to_its_multiprocessors_and_its_workspace) {
  const problem on({.m = 13, .n = 72, .k = 1031, .a = odd});
  const auto check = check_of({{on.c, on.expected()}});
  const std::size_t bytes = workspace_bytes<plain>({.multiprocessors = 3}, on.p);
  expect(bytes > 0, "A must be repacked");
  const device_matrix memory({u8, 1, static_cast<index_t>(bytes)});
  for (const std::size_t given : {bytes, std::size_t{0}}) {
    const support::watched_cuda cuda;
    const status launched = launch<plain>({.workspace = {memory.untyped_data(), given}, .multiprocessors = 3}, on.p);
    expect_ok(launched);
    expect(launched.message().empty() == (given > 0), "the status says \"" + launched.message() + '"');
    expect(cuda.allocations.empty(), "it allocates");
    for (const support::seen_launch& each : cuda.launches) expect(each.blocks <= 3, "it has too many blocks");
    check();
  }
}

DEVICE_TEST(forms_launch, on_a_device_that_refuses_clusters) {
  const problem on({.m = 5, .n = 40, .k = 2056});
  support::watched_cuda cuda;
  cuda.takes_attributes = false;
  expect_ok(launch<plain>({}, on.p));
  on.c.expect_matches(on.expected());
}

DEVICE_TEST(forms_launch, in_graphs) {
  const problem on({.m = 5, .n = 40, .k = 519, .a = odd});
  support::run_in_every_form(
      [&](cudaStream_t stream) { expect(launch<plain>({.stream = stream}, on.p).ok(), "the launch failed"); },
      check_of({{on.c, on.expected()}}));
}

[[mathdx::matmul(mm, two_forms, {.b_operands = 2})]] __global__ void gated(pipeline p) {
  mm.for_each_tile(p, [](auto& gate, auto& up, auto tile) {
    up.transform([](float u, float g) { return u - 2 * g; }, gate);
    up.store(tile.c());
  });
}

DEVICE_TEST(forms_launch, of_two_b_operands) {
  ways ran;
  for (const shaped_case& c : {many_tiles, few_tiles}) {
    const problem on(c.problem);
    device_matrix second(on.b.spec());
    second.fill_integers(9);
    launch_each_way<gated>(
        ran, {.multiprocessors = c.multiprocessors},
        check_of({{on.c, axpby(-2, on.expected(), 1, multiply(on.a.values(), second.values()))}}),
        make_pipeline(view_of<__half>(on.a), view_of<__half>(on.b), view_of<__half>(second), view_of<__half>(on.c)));
  }
  ran.expect_ran(swapped | joined | shares_a);
  ran.expect_ran(split);
}

[[mathdx::matmul(mm, two_forms)]] __global__ void with_functors(pipeline p) {
  mm.for_each_tile(
      p, [](auto& acc, auto tile) { acc.store(tile.c()); }, [](__half a) { return a + __half(1); },
      [](__half b) { return -b; });
}

DEVICE_TEST(forms_launch, with_load_functors) {
  const problem on(few_tiles.problem);
  const host_matrix a = on.a.values().map([](number x, position) { return x + 1; });
  const host_matrix b = on.b.values().map([](number x, position) { return x * -1; });
  ways ran;
  launch_each_way<with_functors>(ran, {.multiprocessors = 8}, check_of({{on.c, multiply(a, b)}}), on.p);
  ran.expect_ran(joined);
}

[[mathdx::matmul(mm, two_forms)]] __global__ void in_turn(pipeline first, pipeline second, int rounds) {
  for (int i = 0; i < 2 * rounds; ++i)
    mm.for_each_tile(i % 2 == 0 ? first : second, [](auto& acc, auto tile) { acc.axpby(1.0F, 1.0F, tile.c()); });
}

DEVICE_TEST(forms_launch, of_two_pipelines_in_forms_of_their_own) {
  const problem tall({.m = 256, .n = 48, .k = 24, .beta = 1});
  const problem flat({.m = 3, .n = 128, .k = 40, .beta = 1});
  expect_ok(launch<in_turn>({.multiprocessors = 2}, tall.p, flat.p, 2));
  tall.c.expect_matches(tall.expected(2, 1));
  flat.c.expect_matches(flat.expected(2, 1));
}

}  // namespace
}  // namespace pipelines
