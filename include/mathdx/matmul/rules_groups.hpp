// The rules for several products in a block.
#pragma once

#include <mathdx/matmul/rules_pipeline.hpp>

namespace mathdx::detail {

// Whether a block of `threads` can be so many groups with a per_block product each.
constexpr bool can_divide(number threads, number groups) {
  if (groups == 1) return true;
  return threads % (groups * warp_threads) == 0 &&
         (groups <= max_groups_with_barriers || threads == groups * warp_threads);
}

// Of the counts that `can_divide` the block.
constexpr number nearest_group_count(number threads, number wanted) {
  for (number distance = 1;; ++distance) {
    if (can_divide(threads, wanted - distance)) return wanted - distance;
    if (can_divide(threads, wanted + distance)) return wanted + distance;
  }
}

constexpr void check_groups_of_warps(const descriptor& d, number threads, fault_list& faults) {
  const number groups = d.products_per_block.value;
  if (can_divide(threads, groups)) return;
  const number warp_each = groups * warp_threads;
  const number most = groups > max_groups_with_barriers ? warp_each : max_block_threads / warp_each * warp_each;
  const number count = nearest_group_count(threads, groups);
  faults.add({"products-per-block",
              {d.products_per_block, 0},
              threads % warp_each != 0
                  ? "products_per_block is %0, but the block's %1 threads are not %0 equal groups of whole warps; %2 "
                    "would pass, or a block of %3 threads"
                  : "products_per_block is %0, but a block has named barriers for %4 groups of more than a warp; %2 "
                    "would pass, or a block of %3 threads",
              {groups, threads, count, lesser(round_up(threads, warp_each), most), max_groups_with_barriers},
              count});
}

constexpr void check_groups(const descriptor& d, fault_list& faults) {
  if (!d.products_per_block.given()) return;
  const number groups = d.products_per_block.value;
  const key_place place{d.products_per_block, 0};
  if (d.with_pipeline.value && groups != 1) {
    faults.add({"products-per-block",
                place,
                "products_per_block is %0, but a pipeline spreads its tiles and batches over blocks by itself; 1 would "
                "pass, and queues ('pipeline_depth' with no pipeline) serve several products",
                {groups},
                1});
    return;
  }
  const int least_threads = d.execution.value == per_thread ? 1 : warp_threads;
  check_range("products-per-block", d.products_per_block, 1, max_block_threads / least_threads, faults);
  if (!faults.empty() || !gives_block_dim(d)) return;
  const xyz<number> block = block_dim_of(d);
  const number threads = block.x * block.y * block.z;
  if (d.execution.value == per_block) return check_groups_of_warps(d, threads, faults);
  if (threads == groups * least_threads) return;
  faults.add(
      {"products-per-block",
       place,
       "products_per_block is %0, but %1 the block's %2 threads have %3; %3 would pass, or a block of %4 threads",
       {groups, d.execution.value == per_warp ? "per_warp" : "per_thread", threads, threads / least_threads,
        groups * least_threads},
       threads / least_threads});
}

}  // namespace mathdx::detail
