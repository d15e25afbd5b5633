// How a kernel's operations share its threads, registers and shared memory.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include <mathdx/matmul/merge.hpp>
#include <mathdx/matmul/rules.hpp>

namespace {

using namespace mathdx;
using namespace mathdx::detail;

constexpr descriptor layer{.size = {128, 256, 64},
                           .precision = {bf16, bf16, f32},
                           .arrangement = {row_major, col_major, row_major},
                           .with_pipeline = true};
constexpr descriptor square = merge(layer, {.size = {128, 128, 64}});
constexpr descriptor plain = merge(layer, {.size = {64, 64, 64}, .with_pipeline = false});
constexpr int limit = shared_memory_limit(sm_90a);

TEST(placement, gives_a_lone_pipeline_all_that_fits) {
  const kernel_placement placed = place_all(sm_90a, layer);
  EXPECT_EQ(placed.slots[0].stages, 4);
  EXPECT_EQ(placed.slots[0].buffers, 2);
  EXPECT_EQ(placed.block.launch_threads, 384);
  EXPECT_EQ(placed.block.registers, 224);
  EXPECT_EQ(place_all(sm_80, layer).slots[0].stages, 3);
  EXPECT_EQ(place_all(sm_80, layer).block.launch_threads, 256);
}

TEST(placement, drops_buffers_and_then_stages_for_the_users_memory) {
  const auto beside = [](const descriptor& d, int bytes) {
    return fitted(place_all(sm_90a, d), limit - bytes).slots[0];
  };
  EXPECT_EQ(beside(layer, 1024).buffers, 2);
  EXPECT_EQ(beside(layer, 2048).buffers, 1);
  EXPECT_EQ(beside(layer, 2048).stages, 4);
  EXPECT_EQ(beside(layer, 20000).stages, 3);
  EXPECT_EQ(beside(layer, limit).stages, 2);
  EXPECT_EQ(beside(merge(layer, {.pipeline_depth = 4}), 20000).stages, 4);
}

TEST(placement, shares_stages_evenly) {
  const kernel_placement placed = place_all(sm_90a, square, square);
  EXPECT_EQ(placed.refusal.kind, conflict_kind::none);
  EXPECT_EQ(placed.slots[0].stages, 3);
  EXPECT_EQ(placed.slots[1].stages, 3);
}

TEST(placement, makes_one_block_for_all_roles) {
  const kernel_placement placed = place_all(sm_90a, plain, merge(square, {.schedule = ping_pong}));
  EXPECT_EQ(placed.block.consumers, 2);
  EXPECT_EQ(placed.block.launch_threads, 384);
  const group_plan guest = plan_group(placed, 0, per_block, 1, 1);
  EXPECT_TRUE(guest.follows_epilogue && !guest.fills_block && guest.count == 1);
  EXPECT_EQ(plan_group(placed, 1, per_block, 1, 2).count, 2);
}

TEST(placement, names_each_conflict) {
  const auto kind = [](const auto&... all) { return place_all(sm_90a, all...).refusal.kind; };
  EXPECT_EQ(kind(merge(plain, {.block_size = 64}), plain, merge(plain, {.block_size = 128})),
            conflict_kind::block_dims);
  EXPECT_EQ(kind(merge(square, {.cluster = {2, 1}}), merge(square, {.cluster = {2, 2}})), conflict_kind::clusters);
  EXPECT_EQ(kind(merge(square, {.cluster = {2, 1}}), merge(square, {.cluster = {1, 2}})), conflict_kind::none);
  EXPECT_EQ(kind(layer, layer, layer), conflict_kind::shared_memory);
  const auto many = [](int count, bool pipelined) {
    const auto threads = [&](int) { return thread_needs{.block_dim = {32}, .is_pipelined = pipelined}; };
    return place(sm_80, count, threads, [](int, const block_plan&) { return memory_needs{}; }).refusal.kind;
  };
  EXPECT_EQ(many(max_operations, false), conflict_kind::none);
  EXPECT_EQ(many(max_operations + 1, false), conflict_kind::operations);
  EXPECT_EQ(many(max_pipelines + 1, true), conflict_kind::pipelines);
}

void expect_apart_and_within(const kernel_placement& placed, number room) {
  std::vector<memory_slot> slots(placed.slots, placed.slots + placed.count);
  std::ranges::sort(slots, {}, &memory_slot::from_end);
  number end = 0;
  bool can_give_way = false;
  for (const memory_slot& slot : slots) {
    ASSERT_EQ(slot.from_end - slot.bytes(), end);
    ASSERT_TRUE(slot.stages >= slot.needs.least_stages && slot.stages <= slot.needs.most_stages);
    ASSERT_LE(slot.buffers, slot.needs.most_buffers);
    end = slot.from_end;
    can_give_way |= slot.stages > slot.needs.least_stages || slot.buffers > 1;
  }
  ASSERT_TRUE(end <= room || !can_give_way);
}

TEST(placement, keeps_random_needs_apart_and_moves_only_pipelines) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  const auto below = [&](int end) { return static_cast<int>(engine() % end); };
  for (int round = 0; round < 2000; ++round) {
    std::vector<memory_needs> needs(1 + below(5));
    for (memory_needs& each : needs) {
      each = {16LL * (1 + below(1000))};
      if (below(2) == 0) each = {each.fixed_bytes, 1024LL * (1 + below(40)), 2, 2 + below(7), 8192, below(5)};
    }
    const auto threads = [&](int i) {
      return thread_needs{.block_dim = {128}, .is_pipelined = needs[i].stage_bytes > 0};
    };
    const kernel_placement placed =
        place(sm_90a, static_cast<int>(needs.size()), threads, [&](int i, const block_plan&) { return needs[i]; });
    ASSERT_EQ(placed.refusal.kind == conflict_kind::none, placed.shared_bytes() <= limit);
    expect_apart_and_within(placed, limit);
    const number room = limit - below(60000);
    const kernel_placement smaller = fitted(placed, room);
    expect_apart_and_within(smaller, room);
    for (int i = 0; i < placed.count; ++i) {
      if (placed.slots[i].pipeline < 0) ASSERT_EQ(smaller.slots[i].from_end, placed.slots[i].from_end);
    }
  }
}

}  // namespace
