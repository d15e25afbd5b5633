// What a queue asks of its kernel, and where its stages then lie.
#pragma once

#include <mathdx/abi/queue_plan.hpp>
#include <mathdx/kernel/common_keys.hpp>
#include <mathdx/queue/descriptor.hpp>

namespace mathdx::detail {

inline constexpr int usual_queue_depth = 2;
inline constexpr int loading_warps = warpgroup_threads / warp_threads - 1;
// Enough for the indices of most loops, and they leave two warpgroups 232 each.
inline constexpr int usual_queue_registers = 40;

constexpr int depth_of(const queue_descriptor& d) {
  return d.depth.given() ? static_cast<int>(d.depth.value) : usual_queue_depth;
}
constexpr int least_depth_of(const queue_descriptor& d) {
  return d.least_depth.given() ? static_cast<int>(d.least_depth.value) : depth_of(d);
}
constexpr int cluster_of(const queue_descriptor& d) {
  return d.cluster.given() ? static_cast<int>(d.cluster.value) : 1;
}

constexpr stage_format stage_of(const queue_descriptor& d) {
  const format kind = format_of_keys(d);
  return {make_swizzle(static_cast<int>(d.size.m), static_cast<int>(d.size.n), d.arrangement.value, kind.bytes()),
          kind};
}

constexpr thread_needs threads_of_queue(const queue_descriptor& d, architecture sm) {
  const bool has_tma = loader_on(sm) == loader_kind::by_tma;
  return {.block_dim = {d.block_size.given() ? d.block_size.value : warp_threads, 1, 1},
          .is_given = d.block_size.given(),
          .is_exact = d.producer.value || cluster_of(d) > 1,
          .producer = d.producer.value && has_tma,
          .leads_block = d.producer.value || cluster_of(d) > 1,
          .producer_registers =
              d.producer_registers.given() ? static_cast<int>(d.producer_registers.value) : usual_queue_registers,
          .cluster_blocks = cluster_of(d)};
}

constexpr memory_needs memory_of_queue(const queue_descriptor& d, const block_plan& block) {
  // Without TMA an output goes straight from the registers.
  if (d.output.value && queue_loader(stage_of(d), block) != loader_kind::by_tma) return {};
  return {.fixed_bytes = queue_barrier_bytes(depth_of(d)) + (cluster_of(d) > 1 ? depth_of(d) * queue_mail_bytes : 0),
          .stage_bytes = round_up(stage_of(d).layout.bytes(), pool_alignment),
          .least_stages = least_depth_of(d),
          .most_stages = depth_of(d),
          .is_pooled = true};
}

constexpr group_plan group_of_queue(const kernel_placement& placed, int index) {
  return plan_group(placed, index, per_block, 1, 1);
}

constexpr queue_plan plan_queue(const queue_descriptor& d, const kernel_placement& placed, int index) {
  const stage_format stage = stage_of(d);
  const loader_kind loader = queue_loader(stage, placed.block);
  return {.stage = stage,
          .memory = placed.slots[index],
          .block = placed.block,
          .pool = place_in_pool(placed, index),
          .cluster = loader == loader_kind::by_tma ? cluster_of(d) : 1,
          // Stores have a warp to themselves, since it waits for them.
          .warp = d.output.value ? loading_warps : index % loading_warps,
          .has_producer = d.producer.value && placed.block.has_producer,
          .is_read_only = true};
}

template <int Index, auto... Ds>
struct queue_room;

template <>
struct family<queue_descriptor> : plain_family {
  template <int Index, auto... Ds>
  using object = queue_room<Index, Ds...>;

  static constexpr thread_needs threads(const queue_descriptor& d, architecture sm) { return threads_of_queue(d, sm); }
  static constexpr memory_needs memory(const queue_descriptor& d, const block_plan& block) {
    return memory_of_queue(d, block);
  }
  static constexpr operation_plan summary(const queue_descriptor& d, const kernel_placement& placed, int index,
                                          const view_plan& views) {
    operation_plan made = plain_family::summary(d, placed, index, views);
    made.cluster = {cluster_of(d), 1};
    return made;
  }
};

}  // namespace mathdx::detail
