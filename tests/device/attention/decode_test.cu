// The sample of paged decoding. Whatever no query may see is NaN, in the cache, or junk, in the table.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "../../../samples/attention/decode.hpp"
#include "support/device_matrix.hpp"
#include "support/graphs.hpp"

namespace {

using namespace mathdx;
using namespace support;
using brain = __nv_bfloat16;

struct shape {
  std::vector<int> lengths;
  int kv_heads = 1, group = 4, head = 128, page = 16;
  int window = sample::window::endless;
  int splits = 0;
  float scale = 0;
  double magnitude = 2;  // of queries and keys
};

// It depends on all of its place, and hides some keys, and all from the second head.
struct biased {
  __host__ __device__ float operator()(float score, sample::score_place at) const {
    if (at.head == 1 || at.key % 7 == 3 || at.query != 0) return -INFINITY;
    return score + static_cast<float>((at.key + 3 * at.head + at.sequence + 2 * at.place) % 5) / 4;
  }
};

template <class T, class Score = sample::plain_score>
class decoding {
 public:
  explicit decoding(const shape& given) : s_(given) {
    q_.fill_reals(1, -s_.magnitude, s_.magnitude);
    k_.fill_reals(2, -s_.magnitude, s_.magnitude);
    v_.fill_reals(3);
    host_matrix table(sequences_, table_cols_);
    std::vector<bool> is_seen(pages_ * s_.page);
    table.for_each_position([&](position at) { table[at] = at.col % 2 == 0 ? -7 : INT_MAX; });
    for (int sequence = 0; sequence < sequences_; ++sequence) {
      for (int key = oldest(sequence); key < s_.lengths[sequence]; ++key) {
        const int page = token(sequence, key) / s_.page;
        table[{sequence, key / s_.page}] = page;
        is_seen[token(sequence, key)] = true;
      }
    }
    table_.fill(table);
    lengths_.fill(host_matrix(sequences_, 1).map([&](number /*zero*/, position at) { return s_.lengths[at.row]; }));
    for (device_matrix* const cache : {&k_, &v_})
      cache->fill(cache->values().map([&](number x, position at) { return is_seen[at.row] ? x : NAN; }));
    const host_matrix q = q_.values(), k = k_.values(), v = v_.values();
    for (int row = 0; row < sequences_ * heads_; ++row) expect_row(row, q, k, v);
  }

  sample::decode_problem<T> problem() const {
    return {.sequences = sequences_,
            .heads = heads_,
            .kv_heads = s_.kv_heads,
            .head_size = s_.head,
            .pages = pages_,
            .page_size = s_.page,
            .q = q_.data<T>(),
            .k = k_.data<T>(),
            .v = v_.data<T>(),
            .table = matrix(table_.data<int>(), sequences_, table_cols_, row_major),
            .lengths = lengths_.data<int>(),
            .o = o_.data<T>(),
            .lse = lse_.data<float>(),
            .mask = sample::sliding(s_.window),
            .scale = s_.scale,
            .splits = s_.splits};
  }
  void check_and_reset() const {
    o_.expect_matches(expected_o_);
    lse_.expect_matches(expected_lse_);
    o_.restore();
    lse_.restore();
  }

 private:
  static constexpr precision kind = precision_of<T>;

  int oldest(int sequence) const { return std::max(s_.lengths[sequence] - s_.window, 0); }
  // Sequences take pages in turns, from the last.
  int token(int sequence, int key) const {
    return (pages_ - 1 - key / s_.page * sequences_ - sequence) * s_.page + key % s_.page;
  }

  void expect_row(int row, const host_matrix& q, const host_matrix& k, const host_matrix& v) {
    const int sequence = row / heads_, head = row % heads_, first_col = head / s_.group * s_.head;
    const double scale = s_.scale != 0 ? s_.scale : 1 / std::sqrt(s_.head);
    std::vector<double> scores;
    double top = -INFINITY, score_error = 0;
    for (int key = oldest(sequence); key < s_.lengths[sequence]; ++key) {
      double sum = 0, size = 0;
      for (int i = 0; i < s_.head; ++i) {
        const auto term = static_cast<double>(q[{row, i}].re * k[{token(sequence, key), first_col + i}].re) * scale;
        sum += term;
        size += std::abs(term);
      }
      if constexpr (std::is_same_v<Score, biased>)
        sum += Score{}(0, {sequence, head, 0, key, s_.lengths[sequence] - 1});
      scores.push_back(sum);
      top = std::max(top, sum);
      // A truncating sum in f32, and a few roundings on the way to the exponent.
      score_error = std::max(score_error, (s_.head + 8) * 0x1p-23 * (size + 1));
    }
    expected_lse_[{row, 0}] = -INFINITY;
    if (top == -INFINITY) return;

    double total = 0;
    for (const double score : scores) total += std::exp(score - top);
    const auto keys = static_cast<double>(scores.size());
    const double sum_error = (keys + 64) * 0x1p-22;
    expected_lse_[{row, 0}] = top + std::log(total);
    expected_lse_.tolerance({row, 0}) = score_error + sum_error;
    // Weights are rounded to T, in which the smallest are subnormal.
    const double rounding = kind == f16 ? 0x1p-11 : 0x1p-8, underflow = kind == f16 ? keys * 0x1p-24 : 0;
    for (int col = 0; col < s_.head; ++col) {
      double sum = 0, size = 0;
      for (int key = oldest(sequence); key < s_.lengths[sequence]; ++key) {
        const double term = std::exp(scores[key - oldest(sequence)] - top) / total *
                            static_cast<double>(v[{token(sequence, key), first_col + col}].re);
        sum += term;
        size += std::abs(term);
      }
      expected_o_[{row, col}] = sum;
      // Where scores are too large to be close, the result is still a mean of values from -1 to 1.
      expected_o_.tolerance({row, col}) =
          std::min(size * (rounding + std::expm1(2 * score_error) + sum_error) + underflow, 2.0);
    }
  }

  shape s_;
  int sequences_ = static_cast<int>(s_.lengths.size()), heads_ = s_.kv_heads * s_.group;
  int table_cols_ = *std::ranges::max_element(s_.lengths) / s_.page + 2, pages_ = sequences_ * table_cols_;
  device_matrix q_{{kind, sequences_ * heads_, s_.head}}, o_{q_.spec()};
  device_matrix k_{{kind, pages_ * s_.page, s_.kv_heads * s_.head}}, v_{k_.spec()};
  device_matrix table_{{i32, sequences_, table_cols_}}, lengths_{{i32, sequences_, 1}},
      lse_{{f32, sequences_ * heads_, 1}};
  host_matrix expected_o_{sequences_ * heads_, s_.head}, expected_lse_{sequences_ * heads_, 1};
};

template <class T, int Head, class Score = sample::plain_score>
void check(shape given) {
  given.head = Head;
  const decoding<T, Score> test(given);
  expect_ok(sample::decode<Head>({}, test.problem(), Score{}));
  test.check_and_reset();
}

DEVICE_TEST(decode, unequal_lengths) {
  check<brain, 128>({.lengths = {0, 1, 128, 391, -3}, .kv_heads = 2, .splits = 3});
}
DEVICE_TEST(decode, heads_of_64_in_large_groups) { check<__half, 64>({.lengths = {520, 5}, .group = 19, .page = 7}); }
DEVICE_TEST(decode, many_splits) { check<brain, 128>({.lengths = {1300}, .group = 1, .page = 256, .splits = 10}); }
DEVICE_TEST(decode, sliding_window) {
  check<brain, 128>({.lengths = {470, 400, 9}, .group = 3, .page = 1, .window = 400});
  check<brain, 128>({.lengths = {40}, .window = 1});
}
DEVICE_TEST(decode, heads_of_256_with_a_score_function) {
  check<__half, 256, biased>(
      {.lengths = {230, 33}, .kv_heads = 2, .group = 2, .window = 200, .splits = 2, .scale = 0.05F});
}
DEVICE_TEST(decode, huge_scores) {
  for (const double magnitude : {12.0, 1e4, 1e15})
    check<brain, 128>({.lengths = {390}, .splits = 2, .magnitude = magnitude});
}

DEVICE_TEST(decode, a_table_with_no_pages) {
  const decoding<brain> test({.lengths = {0, 0}});
  sample::decode_problem<brain> problem = test.problem();
  problem.table.cols = 0;
  expect_ok(sample::decode<128>({}, problem));
  test.check_and_reset();
}

DEVICE_TEST(decode, in_a_graph) {
  const decoding<brain> test({.lengths = {390, 3}, .splits = 2});
  cudaGraph_t graph = capture(
      [&](cudaStream_t stream) { expect(sample::decode<128>({.stream = stream}, test.problem()).ok(), "the launch"); });
  for (int run = 0; run < 2; ++run) {
    run_graph(graph);
    test.check_and_reset();
  }
  cudaGraphDestroy(graph);
}

DEVICE_TEST(decode, refusals) {
  const decoding<brain> test({.lengths = {1}});
  const auto message = [&](auto change) {
    sample::decode_problem<brain> problem = test.problem();
    change(problem);
    return sample::decode<128>({}, problem).message();
  };
  expect_contains(message([](auto& p) { p.head_size = 96; }), "must be one of 128");
  expect_contains(message([](auto& p) { p.page_size = 0; }), "at least 1 token");
  expect_contains(message([](auto& p) { p.kv_heads = 3; }), "a multiple of kv_heads");
  expect_contains(message([](auto& p) { p.sequences = 2; }), "a row for each sequence");
  expect_contains(message([](auto& p) { p.mask = sample::sliding(0); }), "at least 1 key");
  expect_contains(message([](auto& p) { p.lengths = nullptr; }), "null");
}

}  // namespace
