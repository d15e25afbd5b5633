// Where a queue's stages lie, and who fills them.
#pragma once

#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/kernel/group_plan.hpp>

namespace mathdx::detail {

// For each stage of a queue with a cluster: which tile this block and its neighbour pushed, in two laps.
inline constexpr int queue_mail_bytes = 4 * max_vector_bytes;

// A stage of the slot holds a slice for each group. Its fixed bytes are the barriers of all groups, and then the mail.
struct queue_plan {
  stage_format stage{};
  memory_slot memory{};
  block_plan block{};
  pool_place pool{};
  int alignment = 0;          // unless it is pooled
  int nth = 0, siblings = 1;  // among the queues that share the slot
  int cluster = 1;
  int warp = 0;  // of the producer, which starts its TMA
  bool has_producer = false;
  bool is_read_only = false;  // so the queue alone answers for the fences of its tiles

  constexpr bool is_by_tma() const { return queue_loader(stage, block) == loader_kind::by_tma; }
  // Or else the threads meet at barriers.
  constexpr bool can_signal() const { return has(block.sm, capability::cp_async) && block.threads % warp_threads == 0; }
};

}  // namespace mathdx::detail
