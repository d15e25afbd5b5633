// Which of a block's threads share an operation.
#pragma once

#include <mathdx/kernel/placement.hpp>

namespace mathdx::detail {

struct group_plan {
  execution_scope scope = per_block;
  int threads = 1;
  int count = 1;             // groups in a block: its products, or a pipeline's consumers
  int consumers = 1;         // of the block
  int block_warps = 1;       // that are launched
  int first_barrier = 0;     // of groups that divide a consumer and are more than a warp
  bool is_divided = false;   // per_block, but a consumer has several groups
  bool is_flat = false;      // the block is one-dimensional
  bool fills_block = false;  // and holds no other threads
  bool is_pipelined = false;
  bool follows_epilogue = false;  // it belongs to the first consumer, but in an epilogue to the one that runs it
  bool stores_by_tma = false;     // some operation of the kernel does
  bool has_forms = false;         // it is that of one form of a pipeline with no tile
};

// The operation divides the threads of each of its own `consumers` among `groups`.
constexpr group_plan plan_group(const kernel_placement& placed, int index, execution_scope scope, int groups,
                                int consumers) {
  const block_plan& block = placed.block;
  const int threads = greater(block.threads / greater(groups, 1), 1);
  const bool is_pipelined = placed.slots[index].pipeline >= 0;
  const bool is_flat = block.is_pipelined || (block.is_exact && block.dim.x == block.threads);
  return {.scope = scope,
          .threads = threads,
          .count = consumers * block.threads / threads,
          .consumers = block.consumers,
          .block_warps = ceil_div(block.launch_threads, warp_threads),
          .first_barrier = placed.first_barriers[index],
          .is_divided = scope == per_block && groups > 1,
          .is_flat = is_flat,
          .fills_block = is_flat && !block.has_producer,
          .is_pipelined = is_pipelined,
          .follows_epilogue = !is_pipelined && block.consumers > 1,
          .stores_by_tma = placed.has_store_buffers()};
}

// Whether values that are in the same threads of their groups are so in the block too.
constexpr bool have_same_groups(group_plan x, group_plan y) {
  return x.threads == y.threads || (!x.is_divided && !y.is_divided);
}

}  // namespace mathdx::detail
