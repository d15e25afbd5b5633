// Every solver's descriptor has a plan that holds together, or is refused with advice that can be followed.
#include <algorithm>
#include <bit>
#include <set>

#include "unit/planner_sweep.hpp"

namespace {

using namespace planner_sweep;

constexpr solve_descriptor small{
    .size = {4, 4, 1}, .precision = f32, .method = lu, .arrangement = {row_major, col_major}};

void expect_sound_memory(const detail::solve_plan& plan) {
  const int value_bytes = plan.kind.bytes();
  const bool by_rows = plan.order == row_major;
  EXPECT_GE(plan.rows, plan.m);
  EXPECT_GE(plan.cols, plan.n);
  EXPECT_GE(plan.ld, by_rows ? plan.cols : plan.rows);
  EXPECT_GE(plan.scalars_at, plan.ld * (by_rows ? plan.rows : plan.cols) * value_bytes);
  EXPECT_GE(plan.work_at - plan.scalars_at, plan.steps() * (plan.method == qr ? value_bytes : plan.pivots ? 2 : 0));
  EXPECT_GE(plan.b_at, plan.work_at);
  EXPECT_GE(plan.generation_at - plan.b_at, plan.reserves_b ? plan.m * plan.rhs * value_bytes : 0);
  EXPECT_GT(plan.bytes, plan.generation_at);
  EXPECT_EQ(plan.bytes % 16, 0);
}

void expect_sound_plan(const solve_descriptor& d, architecture sm) {
  const detail::kernel_placement placed = detail::place_all(sm, d);
  const detail::solve_plan plan = detail::plan_solve(d, placed.block);
  const int problems = detail::problems_in_block(d, placed.block.threads);
  expect_sound_memory(plan);
  EXPECT_EQ(placed.refusal.kind, detail::conflict_kind::none);
  EXPECT_EQ(plan.m, d.size.m);
  EXPECT_EQ(plan.n, d.size.n);
  EXPECT_LE(placed.block.threads, 1024);
  EXPECT_EQ(plan.threads * problems, placed.block.threads);
  EXPECT_TRUE(plan.threads % 32 == 0 ||
              (plan.threads < 32 && std::has_single_bit(static_cast<unsigned>(plan.threads))));
  if (d.execution.value != per_block) EXPECT_EQ(plan.threads, d.execution.value == per_warp ? 32 : 1);
  if (d.block_size.given()) EXPECT_EQ(placed.block.threads, d.block_size.value);
  if (d.problems_per_block.given()) EXPECT_EQ(problems, d.problems_per_block.value);
  if (plan.is_blocked()) EXPECT_EQ(plan.cols % plan.panel, 0);
  if (plan.method != triangular) EXPECT_LE(plan.rows_per_lane() * plan.words() * plan.panel, placed.block.registers);
  EXPECT_GE(placed.shared_bytes(), number{plan.bytes} * problems);
  EXPECT_LE(placed.shared_bytes(), detail::shared_memory_limit(sm));
}

// The two extents that end a message.
std::pair<number, number> named_largest(const fault& found) {
  const std::string_view end = std::string_view(found.message).substr(std::string_view(found.message).size() - 5);
  return {found.arguments[end[1] - '0'].value, found.arguments[end[4] - '0'].value};
}

// Gives the kind of advice that it has followed, if any.
std::string follow_advice(solve_descriptor d, architecture sm, const fault& found) {
  const std::string_view message = found.message;
  if (const auto passes = argument_at(found, "% would pass")) {
    EXPECT_EQ(found.fix.value, *passes);
    if (is_at(found, "problems_per_block")) d.problems_per_block = *passes;
    if (is_at(found, "block_size")) d.block_size = *passes;
    expect_mended(found, faults_of(d, sm));
    return found.place.key;
  }
  if (message.find("'.shared = shared_a'") != std::string_view::npos) {
    d.shared = shared_a;
    EXPECT_EQ(text_of(faults_of(detail::with_extents(d, 1, 1), sm)), "");
    return "shared";
  }
  if (message.ends_with("give the block fewer")) return "fewer";
  const auto [m, n] = named_largest(found);
  EXPECT_EQ(text_of(faults_of(detail::with_extents(d, m, n), sm)), "");
  EXPECT_TRUE(m <= d.size.m && n <= d.size.n);
  return found.tag;
}

TEST(solve_plan, random_keys_give_a_sound_plan_or_advice_that_passes) {
  key_drawer draw(1);
  std::set<std::string> seen;
  for (int round = 0; round < 20000 && failures() < 8; ++round) {
    solve_descriptor d = small;
    const architecture sm = draw.draw_common_keys(d);
    draw.set(d.method, draw.any_of({cholesky, lu, qr, triangular}));
    const int m = draw.up_to(2 << draw.up_to(11));
    const bool is_square = d.method.value == cholesky || d.method.value == triangular || draw.one_in(2);
    d.size = {m, is_square ? m : draw.up_to(2 << draw.up_to(9)), draw.up_to(draw.any_of({1, 8, 200, 16384}))};
    d.arrangement.a = draw.any_of({row_major, col_major});
    draw.note("m", d.size.m);
    draw.note("n", d.size.n);
    draw.note("k", d.size.k);
    if (draw.one_in(4)) draw.set(d.shared, draw.any_of({shared_ab, shared_a, shared_b, shared_none}));
    if (draw.one_in(3)) {
      d.problems_per_block = suggested;
      draw.note("suggested", 1);
    } else if (draw.one_in(2)) {
      draw.set(d.problems_per_block, draw.up_to(d.execution.value == per_warp ? 32 : draw.any_of({16, 1024})));
    }
    const fault_list faults = faults_of(d, sm);
    SCOPED_TRACE(draw.words() + ": " + text_of(faults));
    ASSERT_LE(faults.size(), 1);
    if (faults.empty()) expect_sound_plan(d, sm);
    seen.insert(faults.empty() ? "valid" : follow_advice(d, sm, *faults.begin()));
  }
  EXPECT_EQ(seen, (std::set<std::string>{"valid", "problems_per_block", "block_size", "shared", "fewer",
                                         "shared-memory", "registers"}));
}

TEST(solve_plan, a_square_matrix_fits_up_to_the_named_largest_and_no_further) {
  for (const architecture sm : {sm_75, sm_80, sm_90a}) {
    for (const solve_method method : {cholesky, lu, qr, triangular}) {
      for (const precision part : {f32, f64}) {
        const solve_descriptor d = merge(small, {.size = {1000, 1000, 1}, .precision = part, .method = method});
        const fault_list faults = faults_of(d, sm);
        SCOPED_TRACE(std::string(detail::name_of(method)) + " " + detail::name_of(part) + ": " + text_of(faults));
        ASSERT_EQ(faults.size(), 1);
        const number largest = named_largest(*faults.begin()).first;
        for (number n = 1; n < 300; ++n)
          EXPECT_EQ(faults_of(detail::with_extents(d, n, n), sm).empty(), n <= largest) << n;
      }
    }
  }
}

TEST(solve_plan, an_absurd_value_is_one_fault_at_its_key) {
  for (const execution_scope scope : {per_block, per_warp, per_thread}) {
    for (const number value : absurd_values) {
      const auto expect_refused = [&](const char* key, const solve_descriptor& part) {
        const fault_list faults = faults_of(merge(small, {.execution = scope}, part), sm_90a);
        ASSERT_EQ(faults.size(), 1) << key << " = " << value << ": " << text_of(faults);
        EXPECT_TRUE(is_at(*faults.begin(), key)) << text_of(faults);
      };
      expect_refused("size", {.size = {value, 4, 1}});
      expect_refused("size", {.size = {4, value, 1}});
      expect_refused("size", {.size = {4, 4, value}});
      expect_refused("size", {.size = {value, value, 1}, .method = qr, .problems_per_block = suggested});
      expect_refused("size", {.size = {value, value, value}, .shared = shared_ab});
      expect_refused("leading_dimension", {.leading_dimension = {value, 4}});
      expect_refused("problems_per_block", {.problems_per_block = value});
      expect_refused("block_size", {.block_size = value});
      expect_refused("block_dim", {.block_dim = {value, value, value}});
    }
  }
}

}  // namespace
