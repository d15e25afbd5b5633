// What the planner chooses on each architecture, and the laws of its fragment maps.
#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include <mathdx/matmul/merge.hpp>
#include <mathdx/matmul/plan_text.hpp>
#include <mathdx/matmul/rules.hpp>

namespace {

using namespace mathdx;
using detail::all_architectures;
using detail::make_plan;
using detail::operand;
using enum instruction_family;

descriptor tile_of(abc<precision> types, mnk<int> size = {64, 64, 64}) {
  return {.size = size, .precision = types, .arrangement = {row_major, col_major, row_major}};
}

instruction_family family(const descriptor& d, architecture sm) { return make_plan(d, sm).instruction.family; }

TEST(plan, prints_as_one_line) {
  const plan p{.sm = sm_80,
               .instruction = {mma, f16, f16, f32, 16, 8, 16},
               .warps = {2, 1},
               .launch_threads = 64,
               .stages = 1,
               .shared_bytes = 4096,
               .accumulator_registers = 8};
  EXPECT_EQ(to_string(p),
            "sm_80: mma.sync.m16n8k16.f32.f16.f16, 2x1 warps, 64 threads, 1 stage, 4096 shared bytes, 8 accumulator "
            "registers");
}

TEST(plan, uses_tensor_cores_wherever_the_architecture_has_them) {
  const struct {
    abc<precision> types;
    architecture since;
  } rows[] = {{{f16, f16, f32}, sm_75},   {{f16, f16, f16}, sm_75},   {{bf16, bf16, f32}, sm_80},
              {{tf32, tf32, f32}, sm_80}, {{f64, f64, f64}, sm_80},   {{e4m3, e4m3, f32}, sm_89},
              {{e4m3, e5m2, f16}, sm_89}, {{e5m2, e4m3, f32}, sm_89}, {{e5m2, e5m2, bf16}, sm_89},
              {{i8, i8, i32}, sm_75},     {{i8, u8, i32}, sm_75},     {{u8, i8, i8}, sm_75},
              {{u8, u8, u32}, sm_75}};
  for (const auto& [types, since] : rows) {
    for (const auto& target : all_architectures) {
      const instruction_family best = target.sm == sm_90a && types.a != f64 ? wgmma : mma;
      const instruction chosen = make_plan(tile_of(types), target.sm).instruction;
      EXPECT_EQ(chosen.family, target.sm >= since ? best : fma) << detail::name_of(types.a) << " on " << target.name;
      EXPECT_TRUE(chosen.a == types.a && chosen.b == types.b && chosen.since <= target.sm);
    }
  }
}

void expect_usual_forms_fit(const descriptor& d, architecture sm) {
  const detail::form_list forms = detail::forms_on(d, sm);
  EXPECT_GE(forms.count, 3);
  for (int i = 0; i < forms.count; ++i) {
    const plan p = detail::plan_form(d, forms.all[i], sm);
    detail::fault_list faults;
    detail::check_fit(detail::in_form(d, forms.all[i], sm), p, faults);
    const auto [m, n, k] = forms.all[i].size;
    SCOPED_TRACE(testing::Message() << m << "x" << n << "x" << k << " on " << to_string(p));
    EXPECT_TRUE(faults.empty());
    EXPECT_EQ(p.launch_threads, make_plan(d, sm).launch_threads);
    EXPECT_EQ(p.instruction.family == wgmma, detail::runs_on_wgmma(d, sm));
  }
}

TEST(plan, the_usual_forms_fit_everywhere) {
  const abc<precision> all[] = {{f16, f16, f32}, {bf16, bf16, bf16}, {tf32, tf32, f32}, {e4m3, e5m2, f32},
                                {i8, u8, i32},   {f32, f32, f32},    {f64, f64, f64},   {i16, i16, i32},
                                {i64, i64, i64}, {e4m3, f16, f32},   {f16, f16, f64},   {i8, i64, i64}};
  for (const abc<precision> types : all) {
    for (int keys = 0; keys < 16; ++keys) {
      const descriptor d{.precision = types,
                         .data_type = (keys & 1) != 0 ? data_type::complex : data_type::real,
                         .arrangement = {(keys & 2) != 0 ? col_major : row_major, row_major, row_major},
                         .with_pipeline = true,
                         .whole_rows = (keys & 4) != 0,
                         .b_operands = 1 + (keys >> 3)};
      SCOPED_TRACE(testing::Message() << detail::name_of(types.a) << " " << detail::name_of(types.b) << " "
                                      << detail::name_of(types.c) << " with keys " << keys);
      for (const auto& target : all_architectures) expect_usual_forms_fit(d, target.sm);
    }
  }
}

TEST(plan, runs_the_rest_on_fma) {
  for (const auto& target : all_architectures) {
    EXPECT_EQ(family(tile_of({f32, f32, f32}), target.sm), fma) << "f32 must not become tf32";
    EXPECT_EQ(family(tile_of({f16, bf16, f32}), target.sm), fma);
    EXPECT_EQ(family(tile_of({f16, f16, f64}), target.sm), fma);
    EXPECT_EQ(family(tile_of({i16, i16, i32}), target.sm), fma);
    EXPECT_EQ(family(merge(tile_of({f16, f16, f32}, {4, 4, 4}), descriptor{.execution = per_thread}), target.sm), fma);
  }
}

TEST(plan, keeps_complex_and_per_warp_products_on_tensor_cores) {
  const descriptor half = tile_of({f16, f16, f32}, {32, 32, 32});
  for (const architecture sm : {sm_75, sm_80, sm_90a, sm_120}) {
    EXPECT_EQ(family(merge(half, descriptor{.data_type = data_type::complex}), sm), mma);
    EXPECT_EQ(family(merge(half, descriptor{.execution = per_warp}), sm), mma);
    EXPECT_EQ(family(merge(half, descriptor{.block_size = 48}), sm), mma);
  }
}

TEST(is_valid, follows_each_architectures_shared_memory) {
  // Each step of k takes 1 KiB, and aligning the tiles takes some of one more.
  const auto with_kib = [](int kib) { return tile_of({f64, f64, f64}, {64, 64, kib}); };
  const std::pair<architecture, int> limits[] = {{sm_75, 64},  {sm_80, 163},  {sm_86, 99},   {sm_89, 99},
                                                 {sm_90, 227}, {sm_90a, 227}, {sm_100, 227}, {sm_120, 99}};
  for (const auto& [sm, kib] : limits) {
    EXPECT_TRUE(is_valid(with_kib(kib - 3), sm)) << detail::name_of(sm);
    EXPECT_FALSE(is_valid(with_kib(kib + 1), sm)) << detail::name_of(sm);
  }
}

TEST(is_valid, refuses_incomplete_and_absurd_descriptors) {
  const descriptor good = tile_of({f16, f16, f32});
  EXPECT_TRUE(is_valid(good, sm_80));
  const descriptor bad[] = {{},
                            {.size = {8, 8, 8}, .precision = f32},
                            merge(good, descriptor{.size = {0, 8, 8}}),
                            merge(good, descriptor{.size = {2000000000, 2000000000, 2000000000}}),
                            merge(good, descriptor{.precision = {f16, i8, f32}}),
                            merge(good, descriptor{.conjugate = {true, false}}),
                            merge(good, descriptor{.leading_dimension = {63, 64, 64}}),
                            merge(good, descriptor{.alignment = 2}),
                            merge(good, descriptor{.alignment = 32}),
                            merge(good, descriptor{.block_size = 1025}),
                            merge(good, descriptor{.block_size = 1})};
  for (const descriptor& d : bad) EXPECT_FALSE(is_valid(d, sm_80)) << "descriptor " << &d - bad;
}

TEST(valid_block_dims, lists_only_valid_ones_and_the_suggestion) {
  for (const descriptor& d : {tile_of({f16, f16, f32}, {128, 128, 64}), tile_of({f64, f64, f64}, {9, 9, 9})}) {
    for (const architecture sm : {sm_75, sm_90a}) {
      bool has_suggestion = false;
      for (const auto& block : valid_block_dims(d, sm)) {
        EXPECT_TRUE(is_valid(merge(d, descriptor{.block_dim = {block.x, block.y, block.z}}), sm)) << block.x;
        has_suggestion = has_suggestion || static_cast<int>(block.x * block.y * block.z) == make_plan(d, sm).threads;
      }
      EXPECT_TRUE(has_suggestion);
    }
  }
}

std::vector<descriptor> random_descriptors() {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  const auto up_to = [&](int most) { return 1 + static_cast<int>(engine() % most); };
  const auto extent = [&] { return up_to(2) == 1 ? up_to(130) : 8 << (up_to(5) - 1); };
  const auto order = [&] { return up_to(2) == 1 ? row_major : col_major; };
  const abc<precision> types[] = {{f16, f16, f32}, {tf32, tf32, f32}, {e4m3, e5m2, f16}, {i8, u8, i32},
                                  {f64, f64, f64}, {f32, f32, f32},   {i16, u8, i64}};
  std::vector<descriptor> all;
  while (all.size() < 1000) {
    descriptor d = tile_of(types[all.size() % std::size(types)], {extent(), extent(), extent()});
    d.arrangement = {order(), order(), order()};
    if (detail::is_floating(d.precision.a) && up_to(4) == 1) d.data_type = data_type::complex;
    if (up_to(2) == 1) d.block_size = up_to(2) == 1 ? up_to(1024) : 32 * up_to(16);
    if (up_to(8) == 1) d.execution = up_to(2) == 1 ? per_warp : per_thread;
    if (up_to(4) == 1) d.leading_dimension = suggested;
    d.shared = static_cast<shared_tensors>(up_to(5) - 1);
    if (is_valid(d, sm_90a)) all.push_back(d);
  }
  return all;
}

std::string summary(const descriptor& d, architecture sm) {
  return std::to_string(d.size.m) + 'x' + std::to_string(d.size.n) + 'x' + std::to_string(d.size.k) + ' ' +
         detail::name_of(d.precision.a) + " with " + std::to_string(make_plan(d, sm).threads) + " threads on " +
         detail::name_of(sm);
}

TEST(fragment_map, gives_each_element_one_owner) {
  for (const descriptor& d : random_descriptors()) {
    for (const architecture sm : {sm_70, sm_80, sm_90a}) {
      const plan chosen = make_plan(d, sm);
      const detail::tiling& tiles = chosen.detail.math.tiles;
      ASSERT_LE(tiles.threads(), chosen.threads) << summary(d, sm);
      std::vector<int> owners(d.size.m * d.size.n);
      bool overhangs = false;
      for (int i = 0; i < tiles.threads() * tiles.values(); ++i) {
        const detail::position origin = tiles.origin(i / tiles.values());
        const detail::position offset = tiles.offset(i % tiles.values());
        const int row = origin.row + offset.row;
        const int col = origin.col + offset.col;
        if (row < d.size.m && col < d.size.n) {
          ++owners[(row * d.size.n) + col];
        } else {
          overhangs = true;
        }
      }
      ASSERT_EQ(std::ranges::count(owners, 1), d.size.m * d.size.n) << summary(d, sm);
      ASSERT_EQ(tiles.overhangs(), overhangs) << summary(d, sm);
    }
  }
}

// The PTX ISA's figure for the accumulator of wgmma.mma_async, for one warpgroup.
TEST(fragment_map, is_that_of_wgmma) {
  const detail::tiling tiles = make_plan(tile_of({f16, f16, f32}, {64, 48, 16}), sm_90a).detail.math.tiles;
  ASSERT_EQ(tiles.threads(), 128);
  ASSERT_EQ(tiles.values(), 24);
  for (int thread = 0; thread < 128; ++thread) {
    for (int i = 0; i < 24; ++i) {
      EXPECT_EQ(tiles.origin(thread).row + tiles.offset(i).row,
                (thread / 32 * 16) + (thread % 32 / 4) + (i / 2 % 2 * 8));
      EXPECT_EQ(tiles.origin(thread).col + tiles.offset(i).col, (i / 4 * 8) + (thread % 4 * 2) + (i % 2));
    }
  }
}

TEST(plan, launches_the_same_way_on_every_architecture) {
  for (const descriptor& d : random_descriptors()) {
    const plan first = make_plan(d, sm_90a);
    for (const architecture sm : {sm_70, sm_75, sm_80, sm_89, sm_90, sm_120}) {
      const plan other = make_plan(d, sm);
      ASSERT_EQ(other.launch_threads, first.launch_threads) << summary(d, sm);
      ASSERT_EQ(other.shared_bytes, first.shared_bytes) << summary(d, sm);
    }
  }
}

TEST(plan, keeps_shared_tensors_apart_and_within_the_total) {
  for (const descriptor& d : random_descriptors()) {
    const plan chosen = make_plan(d, sm_90a);
    const detail::shared_plan shared = chosen.detail.shared;
    long long end = 0;
    for (const operand which : {operand::a, operand::b, operand::c}) {
      if (shared.bytes[which] == 0) continue;
      const detail::extents shape = detail::extents_of(detail::tile_of(d), which);
      ASSERT_GE(shared.bytes[which], shape.rows * shape.cols * detail::format_of(d, which).bytes());
      ASSERT_GE(shared.offset[which], end) << summary(d, sm_90a);
      end = shared.offset[which] + shared.bytes[which];
    }
    ASSERT_LE(end, shared.slice_bytes);
    // Dynamic shared memory starts on 16 bytes only.
    const long long most_skipped = end == 0 ? 0 : shared.alignment - 16;
    ASSERT_LE(most_skipped + ((chosen.detail.group.count - 1) * shared.slice_bytes) + end, chosen.shared_bytes)
        << summary(d, sm_90a);
  }
}

}  // namespace
