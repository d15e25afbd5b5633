// Tiles, arrangements, clusters, teams and split k, on f16 and bf16.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr descriptor wide{.size = {128, 256, 64}, .precision = bf16};
constexpr descriptor paired{.size = {64, 64, 32}, .precision = f16, .pipeline_depth = 3, .cluster = {2, 1}};

DEVICE_TEST(pipeline_schedule, wide_tile) { check_any_shape(kernel_for<wide>()); }

DEVICE_TEST(pipeline_schedule, narrow_sums_are_rounded_once) {
  check(kernel_for<wide>(), {.m = 9, .n = 24, .k = 4096});
}

DEVICE_TEST(pipeline_schedule, short_k_loops) {
  for (const index_t steps : {0, 1, 2, 3, 4}) {
    check(kernel_for<paired>(), {.m = 200, .n = 72, .k = 32 * steps, .beta = 1, .grid = 2});
  }
}

DEVICE_TEST(pipeline_schedule, empty_matrices) {
  check(kernel_for<paired>(), {.m = 0, .n = 72, .k = 32});
  check(kernel_for<paired>(), {.m = 64, .n = 0, .k = 32});
  check(kernel_for<paired>(), {.m = 64, .n = 8, .k = 32, .batches = 0});
  check(kernel_for<paired>(), {.m = 64, .n = 8, .k = 0});
}

DEVICE_TEST(pipeline_schedule, odd_tiles_for_a_cluster_of_two) {
  check(kernel_for<paired>(), {.m = 3 * 64, .n = 3 * 64, .k = 96});
  check_any_shape(kernel_for<paired>());
}

DEVICE_TEST(pipeline_schedule, a_sub_matrix_keeps_its_neighbours) {
  check(kernel_for<paired>(), {.m = 70, .n = 100, .k = 64, .c = {.padding = 4, .offset = 2}});
}

DEVICE_TEST(pipeline_schedule, a_square_cluster_on_transposed_matrices) {
  check_any_shape(kernel_for<descriptor{.size = {64, 128, 32},
                                        .precision = f16,
                                        .arrangement = {col_major, row_major, col_major},
                                        .cluster = {2, 2}}>());
}

DEVICE_TEST(pipeline_schedule, two_teams) {
  const gemm_kernel kernel = kernel_for<descriptor{.size = {64, 64, 32},
                                                   .arrangement = {row_major, row_major, col_major},
                                                   .pipeline_depth = 3,
                                                   .cluster = {1, 2},
                                                   .schedule = ping_pong,
                                                   .split_k = 2}>();
  check_any_shape(kernel);
  check(kernel, {.m = 200, .n = 140, .k = 250, .grid = 2});
}

DEVICE_TEST(pipeline_schedule, a_tile_that_is_no_whole_instruction) {
  check_any_shape(kernel_for<descriptor{
                      .size = {50, 21, 24}, .precision = f16, .arrangement = {col_major, row_major, row_major}}>());
}

DEVICE_TEST(pipeline_schedule, more_threads_than_the_tile_needs) {
  check_any_shape(kernel_for<descriptor{.size = {64, 8, 16}, .precision = bf16, .block_size = 256}>());
}

DEVICE_TEST(pipeline_schedule, split_k_gives_the_same_bits_every_time) {
  const gemm_kernel kernel = kernel_for<descriptor{.size = {64, 32, 32}, .split_k = 5}>();
  const gemm_case c{.m = 100, .n = 40, .k = 700, .reals = true};
  gemm_matrices on(kernel.product, kernel.stored, c);
  expect_ok(kernel.launch(on, c));
  on.c.expect_matches(on.expected());
  const host_matrix first = on.c.read();
  for (const int grid : {1, 3, 0}) {
    on.c.poison();
    expect_ok(kernel.launch(on, {.grid = grid}));
    on.c.expect_matches(first);
  }
}

template <descriptor D>
[[mathdx::matmul(mm, D)]]
__global__ void __launch_bounds__(384) bounded(device_pipeline<__half, __half, float> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

DEVICE_TEST(pipeline_schedule, a_tall_tile_under_the_users_launch_bounds) {
  constexpr descriptor tall = pipelined<descriptor{.size = {192, 128, 32}}>;
  const gemm_matrices on(tall, {f16, f16, f32}, {.m = 200, .n = 130, .k = 70});
  expect_ok(launch<bounded<tall>>({}, pipeline_of<__half, __half, float>(on)));
  on.c.expect_matches(on.expected());
}

}  // namespace
}  // namespace pipelines
