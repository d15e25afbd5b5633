// The count and the order of the tiles that meet a triangle, and the estimate of their time. This needs no device.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include <mathdx/abi/triangle_order.hpp>
#include <mathdx/matmul/merge.hpp>
#include <mathdx/matmul/plan.hpp>

#include "schedule/choose.hpp"

namespace {

using namespace mathdx;
using namespace mathdx::detail;
using tile_set = std::set<std::pair<unsigned, unsigned>>;

// By the corner of each that lies deepest in the triangle.
tile_set tiles_that_meet(matrix_part part, mn<int> size, mn<int> tile) {
  tile_set found;
  for (int row = 0; row < size.m; row += tile.m) {
    for (int col = 0; col < size.n; col += tile.n) {
      if (part == lower ? col < std::min(row + tile.m, size.m) : row < std::min(col + tile.n, size.n))
        found.emplace(row / tile.m, col / tile.n);
    }
  }
  return found;
}

TEST(triangle_order, finds_each_tile_once_from_wherever_the_last_search_ended) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int round = 0; round < 2000; ++round) {
    const matrix_part part = round % 2 == 0 ? lower : upper;
    work_order work;
    work.size = {up_to(200), up_to(200)};
    work.tile = {up_to(40), up_to(40)};
    work.cluster = {1 << (up_to(3) - 1), 1 << (up_to(2) - 1)};
    work.goes_across = round % 4 < 2;
    const mn<int> tile{work.tile.m * work.cluster.m, work.tile.n * work.cluster.n};
    work.tiles = {ceil_div(work.size.m, tile.m), ceil_div(work.size.n, tile.n)};
    work.swath_lines = divisor(up_to(6));
    work.last_swath_lines = divisor((work.goes_across ? work.tiles.n : work.tiles.m) % work.swath_lines.value());

    const tile_set expected = tiles_that_meet(part, work.size, tile);
    ASSERT_EQ(count_tiles_in(part, {work.size.m, work.size.n}, {tile.m, tile.n}), std::ssize(expected)) << round;
    tile_set found;
    triangle_order::swath_start start;
    constexpr unsigned stride = 7;
    for (unsigned first = 0; first < stride; ++first) {
      for (unsigned index = first; index < expected.size(); index += stride) {
        const mn<unsigned> at = triangle_order(work, part, work.tile).find(index, start);
        found.emplace(at.m, at.n);
      }
    }
    ASSERT_EQ(found, expected) << round;
  }
}

TEST(triangle_order, a_large_one_is_expected_to_take_about_half_the_time) {
  const auto microseconds = [](matrix_part part) {
    const descriptor d{.size = {128, 256, 64},
                       .precision = bf16,
                       .arrangement = {row_major, col_major, row_major},
                       .with_pipeline = true,
                       .triangle = part};
    const operation_plan op = make_plan(d, sm_90a).detail.operation;
    const gpu_share h100{132, 3.35e6, 50 << 20, {0, 132, 132}};
    return choose_candidate({&op, 1}, {16384, 16384, 4096}, {.may_pair = true, .may_split = true}, h100)
        .value_or(candidate{})
        .microseconds;
  };
  for (const matrix_part part : {lower, upper})
    EXPECT_NEAR(microseconds(part) / microseconds(matrix_part::whole), 0.52, 0.03);
}

}  // namespace
