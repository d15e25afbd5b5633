// Attention's forward pass, against f64.
#include "forward_cases.hpp"

namespace {

using namespace attention;
using brain = __nv_bfloat16;
using sample::usual_forward_tiles;
using support::expect_contains;
using support::position;
using support::real;

DEVICE_TEST(attention, forward_128) {
  for (const case_spec& spec : cases_for(128)) check_forward<usual_forward_tiles<brain, 128>, brain>(spec);
}

DEVICE_TEST(attention, forward_256) {
  for (const case_spec& spec : cases_for(256)) check_forward<usual_forward_tiles<__half, 256>, __half>(spec);
}

DEVICE_TEST(attention, forward_with_a_score_function_in_a_cluster) {
  for (const case_spec& spec : cases_for(64))
    check_forward<sample::forward_tiles<__half, 64, 64, 32, 3, 2>, __half>(capped(spec), capped_score{});
}

DEVICE_TEST(attention, forward_64) {
  for (const case_spec& spec : cases_for(64)) check_forward<usual_forward_tiles<brain, 64>, brain>(spec);
}

// Every query is `query`, and each key is constant. Two keys share all the weight, and hold values of 5.
template <class Key>
void check_extreme(real query, Key key_of, real expected, float scale = 0,
                   support::location where = support::location::current()) {
  attention_case c({.queries = {3}, .keys = {130}, .size = 64, .has_lengths = false, .scale = scale}, mathdx::bf16,
                   mathdx::bf16);
  const auto filled = [](const device_matrix& like, auto value_at) {
    return like.values().map([&](support::number, position at) { return support::number(value_at(at.row)); });
  };
  const auto wins = [](index_t key) { return key == 70 || key == 129; };
  c.q.fill(filled(c.q, [&](index_t) { return query; }));
  c.k.fill(filled(c.k, [&](index_t key) { return key_of(wins(key), key); }));
  c.v.fill(filled(c.v, [&](index_t key) { return wins(key) ? 5 : 100; }));
  support::expect_ok(sample::attend<64>({}, problem_of(c), tensors_of<brain>(c)), where);
  // The weights are rounded to bf16, within 2^-8.
  support::host_matrix right = filled(c.o, [&](index_t) { return expected; });
  right.for_each_position([&](position at) { right.tolerance(at) = 5 * 0x1p-8; });
  c.o.expect_matches(right, where);
}

DEVICE_TEST(attention, huge_scores) {
  for (const real x : {16.L, 2400.L, 2416.L, 4096.L, 6016.L, 8256.L, 29952.L, 133120.L, 0x1.4p59L}) {
    const support::trace about("queries of " + std::to_string(x));
    check_extreme(x, [&](bool wins, index_t) { return wins ? x : x / 2; }, 5);
    check_extreme(x, [&](bool wins, index_t) { return wins ? -x : -2 * x; }, 5);
  }
  // The scaled peak passes 2^23, from below and from above, after the first 64 keys.
  check_extreme(1024, [](bool wins, index_t) { return wins ? 712 : 708; }, 5);
  check_extreme(1024, [](bool wins, index_t) { return wins ? -708 : -712; }, 5);
  check_extreme(0.125, [](bool wins, index_t) { return wins ? 0.125 : 0; }, 5, 1e7F);
  check_extreme(0x1p59L, [](bool wins, index_t) { return wins ? 0x1p59L : 0; }, 5, 0x1p64F);
  check_extreme(1, [](bool wins, index_t) { return wins ? 1 : -INFINITY; }, 5);
  check_extreme(1, [](bool, index_t key) { return key == 3 ? NAN : 1; }, NAN);
}

DEVICE_TEST(attention, forward_refusals) {
  const auto message_for = [](int size, auto change) {
    const attention_case c({.queries = {4}, .keys = {6}, .heads = 4, .key_heads = 2, .size = size}, mathdx::bf16,
                           mathdx::bf16);
    auto p = problem_of(c);
    auto t = tensors_of<brain>(c);
    change(p, t);
    std::string message = sample::attend<64>({}, p, t).message();
    c.o.expect_untouched();
    return message;
  };
  expect_contains(message_for(96, [](auto&, auto&) {}), "serves 1 to 64; use Head = 128");
  expect_contains(message_for(64, [](auto& p, auto&) { p.keys.heads = 3; }), "the heads of keys must divide");
  expect_contains(message_for(64, [](auto& p, auto&) { p.sequences = 2; }), "q has 4 batches, but needs 8");
  expect_contains(message_for(64, [](auto& p, auto&) { p.keys.longest = 7; }), "k has 6 rows, but its longest");
  expect_contains(message_for(64, [](auto& p, auto&) { p.scale = NAN; }), "the scale");
  expect_contains(message_for(64, [](auto&, auto& t) { t.v.rows = 5; }), "v is 2 batches of 5 x 64");
  expect_contains(message_for(64, [](auto&, auto& t) { t.q = t.o; }), "o may be written and overlaps q");
  expect_contains(message_for(64, [](auto& p, auto&) { p.queries.longest = -1; }), "need their `longest`");
}

}  // namespace
