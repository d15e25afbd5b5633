// Groups of rows, each with a B of its own, in kernels with and without a tile.
#include <algorithm>
#include <numeric>

#include "kernels.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;

struct grouped_case {
  index_t groups = 0;
  std::vector<std::pair<index_t, index_t>> sizes{};  // of the groups that have rows
  index_t n = 72, k = 16;
  int multiprocessors = 4;
};

std::vector<index_t> offsets_of(const grouped_case& c) {
  std::vector<index_t> offsets(c.groups + 1);
  for (const auto& [group, rows] : c.sizes) offsets[group + 1] = rows;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

host_matrix product_by_groups(const host_matrix& a, const host_matrix& b, const grouped_case& c) {
  const std::vector<index_t> offsets = offsets_of(c);
  return host_matrix(offsets.back(), c.n).map([&](number sum, position at) {
    const index_t group = std::ranges::upper_bound(offsets, at.row) - offsets.begin() - 1;
    for (index_t i = 0; i < c.k; ++i) sum = sum + a[{at.row, i}] * b[{i, at.col, group}];
    return sum;
  });
}

template <descriptor D>
void check_groups(ways& ran, const grouped_case& c) {
  const support::trace about(std::to_string(c.groups) + " groups");
  const std::vector<index_t> offsets = offsets_of(c);
  device_matrix on_device({i32, 1, c.groups + 1});
  on_device.fill(host_matrix(1, c.groups + 1).map([&](number, position at) { return offsets[at.col]; }));
  const gemm_matrices rows(pipelined<D>, {f16, f16, f16}, {.m = offsets.back(), .n = c.n, .k = c.k});
  device_matrix b({.type = f16, .rows = c.k, .cols = c.n, .arrangement = col_major, .batches = c.groups});
  b.fill_integers(5);
  const auto grouped = [&](const device_matrix& m) {
    return view_of<__half>(m).grouped(c.groups, on_device.data<int>());
  };
  launch_each_way<kernel_storing<D, __half, __half, __half>::function>(
      ran, {.multiprocessors = c.multiprocessors},
      check_of({{rows.c, product_by_groups(rows.a.values(), b.values(), c)}}),
      make_pipeline(grouped(rows.a), view_of<__half>(b), grouped(rows.c)), 1.0F, 0.0F);
}

grouped_case all_occupied(index_t groups) {
  grouped_case c{.groups = groups, .n = 8, .multiprocessors = 3};
  for (index_t group = 0; group < groups; ++group) c.sizes.emplace_back(group, 1 + group % 3);
  return c;
}

// A warp searches 32 groups at a time, and counts 128.
template <descriptor D>
void check_any_groups(ways& ran) {
  check_groups<D>(ran, {.groups = 4, .sizes = {{0, 3}, {2, 137}, {3, 17}}, .k = 72});
  check_groups<D>(ran, all_occupied(35));
  check_groups<D>(ran, {.groups = 128, .sizes = {{31, 2}, {32, 1}, {127, 3}}, .n = 8});
  check_groups<D>(ran, {.groups = 1100,
                        .sizes = {{127, 1}, {128, 130}, {500, 2}, {1023, 1}, {1024, 20}, {1099, 1}},
                        .n = 8,
                        .multiprocessors = 5});
  check_groups<D>(ran, {.groups = 40, .n = 8});
  check_groups<D>(ran, {.groups = 2, .sizes = {{0, 261}, {1, 9}}, .n = 8});
  // So few tiles that k is split. In the second case some clusters get none.
  check_groups<D>(ran, {.groups = 150, .sizes = {{149, 1}}, .n = 16, .k = 264});
  check_groups<D>(ran, {.groups = 3, .sizes = {{1, 2}}, .n = 8, .k = 4104, .multiprocessors = 8});
  ran.expect_ran(split);
}

DEVICE_TEST(grouped, in_forms) {
  ways ran;
  check_any_groups<two_forms>(ran);
  ran.expect_ran(swapped | shares_a);
  ran.expect_ran(swapped | joined);
  ran.expect_ran(stacked | joined);
}

DEVICE_TEST(grouped, with_a_tile_for_each_of_two_consumers) {
  ways ran;
  check_any_groups<descriptor{.size = {64, 64, 32}, .schedule = ping_pong}>(ran);
  ran.expect_ran(shares_a);
}

DEVICE_TEST(grouped, in_a_given_cluster_of_two_rows) {
  ways ran;
  check_any_groups<descriptor{.size = {64, 32, 32}, .cluster = {2, 1}}>(ran);
  ran.expect_ran(shares_b);
}

DEVICE_TEST(grouped, in_a_block_that_ends_within_a_warp) {
  ways ran;
  check_any_groups<descriptor{.size = {32, 16, 32}, .block_size = 48}>(ran);
}

}  // namespace
}  // namespace pipelines
