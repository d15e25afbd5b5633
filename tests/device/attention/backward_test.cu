// Attention's backward pass, against f64.
#include "../../../samples/attention/forward.hpp"
#include "backward_cases.hpp"

namespace {

using namespace attention;
using brain = __nv_bfloat16;
using sample::backward_tiles;
using sample::plain_score;

template <class Tiles, class T, class Score = plain_score, class Slope = plain_score>
void run_backward(const attention_case& c, Score score = {}, Slope slope = {}) {
  const device_matrix scratch = scratch_for<Tiles::head, T>(c);
  support::expect_ok(
      sample::launch_backward<Tiles>({}, problem_of(c), tensors_of<T>(c), gradients_of<T>(c, scratch), score, slope));
  support::expect_finished();
}

template <class Tiles, class T, class... Functions>
void check_backward(const case_spec& spec, Functions... functions) {
  const support::trace about("the problem whose first sequence has " + std::to_string(spec.queries[0]) + " queries");
  attention_case c(spec, mathdx::precision_of<T>, mathdx::precision_of<T>);
  c.fill_forward();
  run_backward<Tiles, T>(c, functions...);
  c.check_backward();
}

DEVICE_TEST(attention, backward_128) {
  for (const case_spec& spec : cases_for(128)) check_backward<backward_tiles<brain, 128, 128>, brain>(spec);
}

DEVICE_TEST(attention, backward_256) {
  for (const case_spec& spec : cases_for(256)) check_backward<backward_tiles<brain, 256, 64>, brain>(spec);
}

DEVICE_TEST(attention, backward_with_a_score_function) {
  for (const case_spec& spec : cases_for(64))
    check_backward<backward_tiles<__half, 64, 128>, __half>(capped(spec), capped_score{}, capped_slope{});
}

// After our own forward pass, in which query 100 has huge scores. All 64 keys are equal, so each gets a 64th of the
// gradient of the one query that has any.
void check_equal_shares(float scale, index_t query) {
  attention_case c({.queries = {110}, .keys = {64}, .size = 128, .scale = scale}, mathdx::bf16, mathdx::bf16);
  const auto fill = [](device_matrix& matrix, auto of_row) {
    matrix.fill(
        matrix.values().map([&](support::number, support::position at) { return support::number(of_row(at.row)); }));
  };
  fill(c.q, [](index_t row) { return row == 100 ? -96.0 : 0.0; });
  fill(c.k, [](index_t) { return 160.0; });
  fill(c.v, [](index_t) { return 1.0; });
  fill(c.d_o, [&](index_t row) { return row == query ? 3.0 : 0.0; });
  support::expect_ok(sample::launch_forward<sample::usual_forward_tiles<brain, 128>>(
      {}, problem_of(c), tensors_of<brain>(c), plain_score{}));
  run_backward<backward_tiles<brain, 128, 128>, brain>(c);
  support::host_matrix shares =
      c.v.values().map([](support::number, support::position) { return support::number(3.0 / 64); });
  shares.for_each_position([&](support::position at) { shares.tolerance(at) = 3 * 0x1p-13; });
  c.d_v.expect_matches(shares);
}

// The first two scales lie on either side of `most_included_peak`, and with those near 1 a scaled peak rounds coarsely.
// Query 70 shares the huge one's tile, and 5 does not.
DEVICE_TEST(attention, backward_of_huge_scores) {
  for (const float scale : {0x1.6p-14F, 0x1.9p-14F, 0x1p-3F, 0x1.3p0F, 0x1.7p0F, 0x1.dp0F, 0x1.3p20F, 0x1.3p60F}) {
    for (const index_t query : {5, 70, 100}) check_equal_shares(scale, query);
  }
}

DEVICE_TEST(attention, backward_refusals) {
  const attention_case c({.queries = {4}, .keys = {6}, .size = 64}, mathdx::bf16, mathdx::bf16);
  const auto message_for = [&](auto change) {
    auto p = problem_of(c);
    auto t = tensors_of<brain>(c);
    auto d = gradients_of<brain>(c, c.lse);
    change(t, d);
    return sample::check_backward<64>(p, t, d).message();
  };
  support::expect_contains(message_for([](auto& t, auto&) { t.saved = nullptr; }), "saved is null");
  support::expect_contains(message_for([](auto&, auto& d) { d.k = d.v; }), "memory of their own");
  support::expect_contains(message_for([](auto&, auto& d) { d.scratch = nullptr; }), "scratch is null");
  support::expect_contains(message_for([](auto&, auto& d) { d.k = d.q; }), "the gradient of k is 1 batches of 4 x 64");
}

}  // namespace
