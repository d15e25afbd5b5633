// Every FFT's descriptor has a plan that holds together, or is refused with advice that can be followed.
#include <algorithm>
#include <set>

#include "unit/planner_sweep.hpp"

namespace {

using namespace planner_sweep;
using detail::fft_algorithm;
using detail::fft_plan;

void expect_sound_passes(const fft_plan& plan) {
  const detail::fft_passes passes = plan.passes();
  const int inner = plan.method.inner;
  int product = 1;
  for (int nth = 0; nth < passes.count; ++nth) {
    const int radix = passes.radices[nth];
    product *= radix;
    EXPECT_GE(passes.held * plan.lanes / radix, inner / radix) << "a pass has butterflies that no thread holds";
  }
  EXPECT_EQ(product, inner);
  switch (plan.method.algorithm) {
    case fft_algorithm::radices: EXPECT_EQ(inner, plan.length); break;
    case fft_algorithm::rader:
      EXPECT_EQ(inner, plan.length - 1);
      for (int factor = 2; factor * factor <= plan.length; ++factor) EXPECT_NE(plan.length % factor, 0);
      break;
    case fft_algorithm::bluestein: EXPECT_GE(inner, (2 * plan.length) - 1);
  }
}

void expect_sound_plan(const fft_descriptor& d, architecture sm) {
  const detail::kernel_placement placed = detail::place_all(sm, d);
  const fft_plan plan = detail::plan_fft(d, placed.block.threads);
  const int tiles = detail::fft_tiles(d, placed.block.threads);
  expect_sound_passes(plan);
  EXPECT_EQ(plan.length * plan.run(), d.size.value);
  EXPECT_LE(placed.block.threads, 1024);
  EXPECT_EQ(plan.threads * tiles, placed.block.threads);
  EXPECT_LE(plan.lanes * plan.signals, plan.threads);
  EXPECT_LE(plan.passes().held * plan.words(), placed.block.registers);
  if (d.block_size.given()) EXPECT_EQ(placed.block.threads, d.block_size.value);
  if (d.signals_per_block.given()) EXPECT_EQ(plan.signals * tiles, d.signals_per_block.value);
  if (d.elements_per_thread.given()) EXPECT_LT(plan.values() * plan.run(), d.elements_per_thread.value + plan.run());

  const int filter = plan.method.algorithm == fft_algorithm::bluestein ? plan.method.inner : 0;
  const number exchanged = std::max(plan.method.inner, plan.bins()) + filter;
  if (!plan.is_local()) EXPECT_GE(placed.shared_bytes(), exchanged * plan.signals * tiles * plan.value_bytes());
  EXPECT_LE(placed.shared_bytes(), detail::shared_memory_limit(sm));
}

// Gives the kind of advice that it has followed, if any.
std::string follow_advice(fft_descriptor d, architecture sm, const fault& found) {
  if (const auto passes = argument_at(found, "% would pass")) {
    EXPECT_EQ(found.fix.value, *passes);
    if (is_at(found, "signals_per_block")) d.signals_per_block = *passes;
    if (is_at(found, "elements_per_thread")) d.elements_per_thread = *passes;
    if (is_at(found, "block_size")) d.block_size = *passes;
    expect_mended(found, faults_of(d, sm));
    if (is_at(found, "elements_per_thread")) EXPECT_EQ(text_of(faults_of(d, sm)), "");
    return found.place.key;
  }
  if (std::string_view(found.message).ends_with("give the block fewer")) return "fewer";
  std::string followed;
  for (const char* phrase : {" has %", "and the largest %", " is %"}) {
    const auto size = is_at(found, "size") ? argument_at(found, phrase) : std::nullopt;
    if (!size) continue;
    EXPECT_EQ(text_of(faults_of(detail::with_size(d, *size), sm)), "") << "of " << *size << " points";
    followed = phrase;
  }
  return followed;
}

TEST(fft_plan, every_size_up_to_2100_fits_with_no_other_keys) {
  key_drawer draw(1);
  for (int size = 1; size <= 2100 && failures() < 8; ++size) {
    for (const data_type type : {data_type::real, data_type::complex}) {
      const fft_descriptor d{.size = size,
                             .precision = draw.any_of({f32, f64}),
                             .data_type = type,
                             .arrangement = draw.any_of({row_major, col_major})};
      SCOPED_TRACE(size);
      EXPECT_EQ(text_of(faults_of(d, sm_90a)), "");
      expect_sound_plan(d, sm_90a);
    }
  }
}

TEST(fft_plan, random_keys_give_a_sound_plan_or_advice_that_passes) {
  key_drawer draw(2);
  std::set<std::string> seen;
  for (int round = 0; round < 1200 && failures() < 8; ++round) {
    fft_descriptor d;
    const architecture sm = draw.draw_common_keys(d);
    const int size = draw.one_in(2) ? draw.up_to(4 << draw.up_to(12)) : draw.up_to(9) << (draw.up_to(13) - 1);
    draw.set(d.size, size);
    if (draw.one_in(3)) draw.set(d.arrangement, col_major);
    if (draw.one_in(3)) draw.set(d.signals_per_block, draw.up_to(draw.any_of({8, 100, 1024})));
    if (draw.one_in(3)) draw.set(d.elements_per_thread, draw.up_to(std::min(size, draw.any_of({32, 200}))));
    const fault_list faults = faults_of(d, sm);
    SCOPED_TRACE(draw.words() + ": " + text_of(faults));
    ASSERT_LE(faults.size(), 1);
    if (faults.empty()) expect_sound_plan(d, sm);
    seen.insert(faults.empty() ? "valid" : follow_advice(d, sm, *faults.begin()));
  }
  EXPECT_EQ(seen, (std::set<std::string>{"valid", "signals_per_block", "elements_per_thread", "block_size", "fewer",
                                         " has %", " is %"}));
}

TEST(fft_plan, no_size_beyond_the_named_largest_fits) {
  for (const architecture sm : {sm_75, sm_90a}) {
    for (const precision part : {f32, f64}) {
      const fault_list faults = faults_of(fft_descriptor{.size = 1 << 20, .precision = part}, sm);
      SCOPED_TRACE(text_of(faults));
      ASSERT_EQ(faults.size(), 1);
      const number largest = argument_at(*faults.begin(), " has %").value_or(0);
      for (number size = largest; size <= 2 * largest; ++size)
        EXPECT_EQ(detail::fft_fits({.size = size, .precision = part}, sm), size == largest) << size;
    }
  }
}

TEST(fft_plan, an_absurd_value_is_one_fault_at_its_key) {
  for (const execution_scope scope : {per_block, per_warp, per_thread}) {
    for (const number value : absurd_values) {
      const auto expect_refused = [&]<class Key>(Key fft_descriptor::* key, fft_descriptor d) {
        d.*key = value;
        const fault_list faults = faults_of(d, sm_90a);
        ASSERT_EQ(faults.size(), 1) << Key::name << " = " << value << ": " << text_of(faults);
        EXPECT_TRUE(is_at(*faults.begin(), Key::name)) << text_of(faults);
      };
      const fft_descriptor sane{.size = 16, .precision = f32, .execution = scope};
      expect_refused(&fft_descriptor::size, sane);
      expect_refused(&fft_descriptor::size, merge(sane, {.signals_per_block = 2, .elements_per_thread = 16}));
      expect_refused(&fft_descriptor::signals_per_block, sane);
      expect_refused(&fft_descriptor::elements_per_thread, sane);
      expect_refused(&fft_descriptor::block_size, sane);
    }
  }
}

}  // namespace
