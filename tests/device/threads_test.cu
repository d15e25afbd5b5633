// Blocks of any shape, and products shared by a warp or owned by a thread.
#include "device/harness/product.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{
    .size = {24, 16, 16}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor tiny_tile{.size = {3, 4, 5}, .precision = f32, .arrangement = {col_major, row_major, row_major}};

DEVICE_TEST(block_dim, one_thread) { check_product<merge(tiny_tile, descriptor{.block_size = 1})>(); }

DEVICE_TEST(block_dim, a_warp_and_a_half) {
  check_product<merge(half_tile, descriptor{.block_size = 48}), recipe{form::tensors}>();
}

DEVICE_TEST(block_dim, three_dimensions) {
  check_product<merge(half_tile, descriptor{.size = {64, 16, 16}, .block_dim = {8, 4, 4}})>();
  check_product<merge(half_tile, descriptor{.block_dim = {5, 3, 7}, .static_block_dim = true})>();
}

DEVICE_TEST(block_dim, far_more_threads_than_elements) {
  check_product<merge(tiny_tile, descriptor{.block_size = 1024})>();
}

DEVICE_TEST(block_dim, the_thread_count_does_not_change_the_result) {
  check_product<merge(half_tile, descriptor{.size = {128, 48, 64}, .block_size = 128})>();
  check_product<merge(half_tile, descriptor{.size = {128, 48, 64}, .block_size = 256})>();
}

DEVICE_TEST(per_warp, in_its_slice_of_shared_memory) {
  check_product<merge(half_tile, descriptor{.execution = per_warp})>();
  check_product<merge(half_tile, descriptor{.block_dim = {16, 6, 1}, .execution = per_warp, .shared = shared_abc}),
                recipe{form::tensors}>();
}

DEVICE_TEST(per_warp, straight_from_global_memory) {
  check_product<merge(half_tile, descriptor{.alignment = 16, .execution = per_warp, .shared = shared_none}),
                recipe{form::pointers}>();
}

DEVICE_TEST(per_thread, in_its_slice_of_shared_memory) {
  check_product<merge(tiny_tile, descriptor{.block_size = 48, .execution = per_thread}), recipe{form::fragment}>();
}

DEVICE_TEST(per_thread, straight_from_global_memory) {
  check_product<merge(tiny_tile, descriptor{.execution = per_thread, .shared = shared_none}),
                recipe{.call = form::run_time_ld, .global_padding = 1}>();
}

}  // namespace
