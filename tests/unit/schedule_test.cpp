// Schedules, their estimated times, and the choice among them, for a GPU of 132 multiprocessors.
#include <gtest/gtest.h>

#include <mathdx/matmul/merge.hpp>
#include <mathdx/matmul/plan.hpp>

#include "../../runtime/schedule/choose.hpp"
#include "../../runtime/schedule/estimate.hpp"

namespace {

using namespace mathdx;
using detail::make_schedule;
using detail::open_choices;
using detail::operation_plan;
using detail::pipeline_choices;
using detail::problem_size;
using detail::schedule;

constexpr int multiprocessors = 132;
constexpr mn<int> single{1, 1};
constexpr mn<int> sharing_a{1, 2};
constexpr mn<int> sharing_b{2, 1};
constexpr open_choices all_open{.may_split = true,
                                .multiprocessors = multiprocessors,
                                .resident_blocks = multiprocessors,
                                .paired_blocks = multiprocessors};

operation_plan plan_of(const descriptor& variant = {}, architecture sm = sm_90a) {
  const descriptor usual{.size = {128, 128, 64},
                         .precision = bf16,
                         .arrangement = {row_major, col_major, row_major},
                         .with_pipeline = true};
  return detail::make_plan(merge(usual, variant), sm).detail.operation;
}

double microseconds(const operation_plan& op, const problem_size& size, const pipeline_choices& choices = {}) {
  const schedule work = make_schedule(op, size, choices, multiprocessors);
  return detail::time_model(op, size, work, multiprocessors).microseconds(work);
}

schedule chosen(const problem_size& size, const open_choices& open = all_open, const descriptor& variant = {}) {
  return choose_schedule(plan_of(variant), size, open);
}

TEST(schedule, counts_the_tiles_of_clusters_in_all_batches) {
  const schedule work = make_schedule(plan_of(), {257, 129, 65, 3}, {.cluster = sharing_b}, multiprocessors);
  EXPECT_EQ(work.tiles, (mn<long long>{2, 2}));
  EXPECT_EQ(work.units(), 12);
  EXPECT_EQ(work.steps, 2);
  EXPECT_EQ(work.workers, 66);
  EXPECT_EQ(work.blocks(), 24);
}

TEST(schedule, leaves_room_for_a_partial_tile_in_each_group) {
  EXPECT_EQ(count_tiles(plan_of(), {.m = 1280, .n = 1, .groups = 8}, single).m, 18);
  EXPECT_EQ(count_tiles(plan_of(), {.m = 3, .n = 1, .groups = 8}, single).m, 3);
}

TEST(schedule, splits_the_last_wave_or_every_tile) {
  const problem_size size{128, 140LL * 128, 640};
  const schedule last = make_schedule(plan_of(), size, {.splits = 4}, multiprocessors);
  EXPECT_EQ(last.whole_tiles(), 132);
  EXPECT_EQ(last.units(), 132 + 8 * 4);
  EXPECT_EQ(last.split_steps(), 3);
  const schedule every = make_schedule(plan_of(), size, {.splits = 64, .splits_every_tile = true}, multiprocessors);
  EXPECT_EQ(every.splits, 10) << "a part has at least one step";
  EXPECT_EQ(every.units(), 1400);
}

TEST(schedule, has_no_worker_if_no_cluster_fits) {
  EXPECT_EQ(make_schedule(plan_of(), {512, 512, 512}, {.cluster = {2, 2}, .splits = 2}, 3).workers, 0);
}

TEST(schedule, rasterises_a_square_unless_told_otherwise) {
  const operation_plan op = plan_of();
  const schedule work = make_schedule(op, {96LL * 128, 8192, 64}, {}, 144);
  EXPECT_EQ(raster_rows(op, work, {}), 12);
  EXPECT_EQ(raster_rows(op, work, {.raster_rows = 5}), 5);
  EXPECT_EQ(raster_rows(op, work, {.raster_rows = 500}), 96);
}

// The library's page shows these, beside the measured times.
TEST(estimate, gives_the_fitted_times) {
  const problem_size size{512, 4096, 4096};
  const operation_plan op = plan_of({.schedule = ping_pong});
  EXPECT_NEAR(microseconds(op, size), 28.17, 0.005);
  EXPECT_NEAR(microseconds(op, size, {.cluster = sharing_b}), 28.23, 0.005);
  EXPECT_NEAR(microseconds(plan_of({.size = {128, 160, 64}}), size), 32.90, 0.005);
}

TEST(estimate, counts_a_second_b_like_twice_the_columns) {
  const double wide = microseconds(plan_of({.size = {128, 256, 64}}), {4096, 8192, 4096});
  EXPECT_NEAR(microseconds(plan_of({.b_operands = 2}), {4096, 4096, 4096}) / wide, 1, 0.05);
}

TEST(estimate, reads_a_b_for_each_batch_or_group_unless_one_serves_all) {
  const operation_plan op = plan_of({.size = {64, 128, 128}});
  EXPECT_LT(microseconds(op, {.m = 64, .n = 4096, .k = 4096, .batches = 32, .is_broadcast = {false, true}}),
            0.8 * microseconds(op, {.m = 64, .n = 4096, .k = 4096, .batches = 32}));
  EXPECT_LT(microseconds(op, {.m = 64, .n = 4096, .k = 4096, .groups = 32, .is_broadcast = {false, true}}),
            0.8 * microseconds(op, {.m = 64, .n = 4096, .k = 4096, .groups = 32}));
}

TEST(estimate, orders_the_instructions_by_their_rates) {
  const auto time_on = [](architecture sm, descriptor variant) {
    return microseconds(plan_of(merge(variant, descriptor{.size = {64, 64, 16}}), sm), {4096, 4096, 4096});
  };
  EXPECT_LT(time_on(sm_90a, {}), time_on(sm_80, {}));
  EXPECT_LT(time_on(sm_80, {}), time_on(sm_80, {.precision = f32}));
  EXPECT_LT(1.5 * time_on(sm_80, {.precision = f64}), time_on(sm_75, {.precision = f64}));
  EXPECT_NEAR(time_on(sm_80, {.precision = f32, .data_type = data_type::complex}) / time_on(sm_80, {.precision = f32}),
              4, 0.2);
}

TEST(choose, shares_the_larger_operand) {
  EXPECT_EQ(chosen({4096, 4096, 4096}, all_open, {.size = {128, 256, 64}}).cluster, sharing_b);
  EXPECT_EQ(chosen({4096, 4096, 4096}, all_open, {.size = {256, 128, 64}}).cluster, sharing_a);
  EXPECT_EQ(chosen({4096, 4096, 4096}, all_open, {.b_operands = 2}).cluster, sharing_b);
  EXPECT_EQ(chosen({4096, 4096, 4096}).cluster, sharing_a);
  EXPECT_EQ(chosen({256, 4096, 4096}).cluster, sharing_b);
}

TEST(choose, never_shares_b_between_groups) {
  EXPECT_EQ(chosen({.m = 8192, .n = 256, .k = 512, .groups = 8}, all_open, {.size = {128, 256, 64}}).cluster, single);
}

TEST(choose, keeps_single_blocks_where_pairs_waste_tiles_or_a_wave) {
  EXPECT_EQ(chosen({384, 384, 512}).cluster, single);
  open_choices open = all_open;
  open.paired_blocks = 120;
  EXPECT_EQ(chosen({1536, 1408, 1024}, open).cluster, single);
  EXPECT_EQ(chosen({1536, 1280, 1024}, open).cluster, sharing_a);
  open.paired_blocks = 0;
  EXPECT_EQ(chosen({1536, 1280, 1024}, open).cluster, single);
}

TEST(choose, splits_only_where_it_gains) {
  const problem_size deep{512, 512, 16384};
  EXPECT_GT(chosen(deep).splits, 1);
  EXPECT_LT(microseconds(plan_of(), deep, {.splits = chosen(deep).splits}), 0.5 * microseconds(plan_of(), deep));
  EXPECT_EQ(chosen({512, 512, 256}).splits, 1);
  EXPECT_EQ(chosen({1536, 1408, 16384}).splits, 1) << "its one wave is full";

  const problem_size vast{128, (132LL * 1000 + 2) * 128, 16384};
  ASSERT_LT(microseconds(plan_of(), vast, {.splits = 4}), microseconds(plan_of(), vast));
  EXPECT_EQ(chosen(vast).splits, 1) << "the gain is too small a share";
}

TEST(choose, keeps_what_is_given) {
  const open_choices given{.given = {.cluster = {2, 2}, .splits = 3, .splits_every_tile = true},
                           .multiprocessors = multiprocessors,
                           .resident_blocks = 10};
  const schedule work = chosen({512, 512, 16384}, given);
  EXPECT_EQ(work.cluster, (mn<int>{2, 2}));
  EXPECT_EQ(work.units(), 12);
  EXPECT_EQ(work.blocks(), 8);
}

TEST(choose, gives_an_empty_product_one_idle_cluster) {
  const schedule work = chosen({0, 512, 512});
  EXPECT_EQ(work.units(), 0);
  EXPECT_EQ(work.blocks(), work.cluster_blocks());
}

}  // namespace
