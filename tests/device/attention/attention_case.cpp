#include "attention_case.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace attention {
namespace {

using support::host_matrix;
using support::position;

constexpr int gap = 3;  // rows of NaN after each packed sequence

// Half the distance between neighbours: relative, and absolute where values are subnormal.
double roundoff(mathdx::precision type) { return std::ldexp(1, -support::format_of(type).digits); }
double underflow(mathdx::precision type) { return static_cast<double>(support::spacing_at(type, 0)) / 2; }
// Of a sum of `terms` on tensor cores, which truncate, relative to the sum of their magnitudes.
double sum_error(mathdx::precision type, int terms) {
  return support::format_of(type).bytes == 1 ? (terms / 32.0 + 32) * 0x1p-13 : (terms + 8) * 0x1p-23;
}

support::matrix_spec spec_of(const case_spec& spec, const case_tokens& of, mathdx::precision type,
                             mathdx::arrangement order = mathdx::row_major) {
  if (!spec.is_packed) return {type, of.rows, spec.size, order, support::packed, 0, of.heads * std::ssize(of.counts)};
  if (order == mathdx::col_major) return {type, of.rows, spec.size, order, support::packed, 0, of.heads};
  return {type, of.rows, spec.size, order, index_t{of.heads} * spec.size, 0, of.heads, spec.size};
}

void fill_ints(device_matrix& matrix, const std::vector<int>& values) {
  host_matrix all(std::ssize(values), 1);
  matrix.fill(all.map([&](support::number, position at) { return support::number(values[at.row]); }));
}

// Doubles, since the reference would take minutes in long ones.
class dense {
 public:
  explicit dense(const host_matrix& from) : rows_(from.rows()), cols_(from.cols()) {
    from.for_each_position([&](position at) { values_.push_back(static_cast<double>(from[at].re)); });
  }
  const double* row(position at) const { return &values_[(at.batch * rows_ + at.row) * cols_]; }

 private:
  index_t rows_, cols_;
  std::vector<double> values_;
};

struct dot_product {
  double sum = 0, magnitude = 0;

  dot_product(const double* x, const double* y, int count) {
    for (int i = 0; i < count; ++i) {
      sum += x[i] * y[i];
      magnitude += std::abs(x[i] * y[i]);
    }
  }
};

// to[first] += by * from, along a row. Each term may be off by `error` times `from`.
void add_row(host_matrix& to, position first, const double* from, double by, double error) {
  support::number* const values = &to[first];
  double* const tolerances = &to.tolerance(first);
  for (index_t i = 0; i < to.cols(); ++i) {
    values[i].re += by * from[i];
    tolerances[i] += error * std::abs(from[i]);
  }
}

}  // namespace

case_tokens::case_tokens(const case_spec& spec, const std::vector<int>& given, int head_count)
    : heads(head_count),
      longest(std::ranges::max(given)),
      rows(longest),
      counts(given),
      firsts(given.size() + 1),
      lengths({mathdx::i32, std::ssize(given), 1}),
      starts({mathdx::i32, std::ssize(given) + 1, 1}) {
  if (spec.is_packed) {
    for (std::size_t i = 0; i < given.size(); ++i) firsts[i + 1] = firsts[i] + given[i] + (spec.has_lengths ? gap : 0);
    rows = firsts.back();
  }
  fill_ints(lengths, counts);
  fill_ints(starts, firsts);
}

struct attention_case::inputs {
  dense q, k, v;
};

struct attention_case::weighted_row {
  struct key {
    position at;
    double weight, slope;
  };

  position at;
  std::vector<key> keys{};  // that it sees
  double top = -INFINITY, lse = 0;
  double score_error = 0;
};

attention_case::attention_case(const case_spec& given, mathdx::precision type, mathdx::precision out)
    : spec(given),
      queries(spec, spec.queries, spec.heads),
      keys(spec, spec.keys, spec.key_heads),
      q(spec_of(spec, queries, type)),
      k(spec_of(spec, keys, type)),
      v(spec_of(spec, keys, type, spec.of_v)),
      o(spec_of(spec, queries, out)),
      lse({mathdx::f32, queries.rows, 1, mathdx::row_major, support::packed, 0, q.spec().batches}),
      saved({mathdx::f32, queries.rows, 1, mathdx::row_major, support::packed, 0, 2 * q.spec().batches}),
      d_o(o.spec()),
      d_q(q.spec()),
      d_k(k.spec()),
      d_v(k.spec()) {
  fill_tokens(q, queries, 1);
  fill_tokens(k, keys, 2);
  fill_tokens(v, keys, 3);
  fill_tokens(d_o, queries, 4);
}

position attention_case::place(const case_tokens& of, int sequence, int head, int token, index_t col) const {
  return {of.firsts[sequence] + token, col, spec.is_packed ? head : sequence * of.heads + head};
}

// NaN outside the sequences.
host_matrix attention_case::blank_like(const device_matrix& matrix, const case_tokens& of, double inside) const {
  host_matrix made(matrix.spec().rows, matrix.spec().cols, matrix.spec().batches);
  made.for_each_position([&](position at) { made[at] = NAN; });
  for (int nth = 0; nth < of.heads * std::ssize(of.counts); ++nth) {
    for (int token = 0; token < of.counts[nth / of.heads]; ++token)
      std::fill_n(&made[place(of, nth / of.heads, nth % of.heads, token)], made.cols(), inside);
  }
  return made;
}

void attention_case::fill_tokens(device_matrix& matrix, const case_tokens& of, int seed) const {
  matrix.fill_reals(seed, -2, 2);
  const host_matrix blank = blank_like(matrix, of, 0);
  matrix.fill(matrix.values().map([&](support::number x, position at) { return x + blank[at]; }));
}

void attention_case::for_each_row(const inputs& from, const std::function<void(const weighted_row&)>& visit) const {
  for (int nth = 0; nth < spec.heads * std::ssize(spec.queries); ++nth) {
    const int sequence = nth / spec.heads, head = nth % spec.heads, count = spec.keys[sequence];
    for (int query = 0; query < spec.queries[sequence]; ++query) {
      weighted_row row{place(queries, sequence, head, query)};
      const int own = query + count - spec.queries[sequence];
      double& top = row.top;
      for (int key = std::max(own - spec.before, 0); key < std::min(own + spec.after + 1, count); ++key) {
        const position at = place(keys, sequence, head / (spec.heads / spec.key_heads), key);
        const dot_product dot(from.q.row(row.at), from.k.row(at), spec.size);
        const double scaled = dot.sum * spec.scale;
        const double score = spec.score ? spec.score(scaled, sequence, head, query, key) : scaled;
        if (score == -INFINITY) continue;
        row.keys.push_back({at, score, spec.slope ? spec.slope(scaled, sequence, head, query, key) : 1});
        // The score functions of the tests magnify no error, and add less than 2^-18.
        row.score_error =
            std::max(row.score_error, dot.magnitude * spec.scale * sum_error(q.spec().type, spec.size) + 0x1p-18);
        top = std::max(top, score);
      }
      double total = 0;
      for (auto& each : row.keys) total += each.weight = std::exp(each.weight - top);
      for (auto& each : row.keys) each.weight /= total;
      row.lse = top + std::log(total);
      visit(row);
    }
  }
}

// A weight errs by its own score's error, by that of the total, and by its rounding. The total is at least the weight
// of the row's peak, which is 1, or in fp8 64.
std::pair<host_matrix, host_matrix> attention_case::expected_forward() const {
  const inputs from{dense(q.values()), dense(k.values()), dense(v.values())};
  const mathdx::precision type = q.spec().type;
  const double least = underflow(type) / (support::format_of(type).bytes == 1 ? 64 : 1);
  host_matrix out = blank_like(o, queries, 0), sums = blank_like(lse, queries, 0);
  for_each_row(from, [&](const weighted_row& row) {
    const double error =
        std::expm1(2 * row.score_error) + roundoff(type) + 2 * sum_error(type, static_cast<int>(row.keys.size()));
    for (const auto& key : row.keys) add_row(out, row.at, from.v.row(key.at), key.weight, key.weight * error + least);
    sums[row.at] = row.lse;
    if (!row.keys.empty())
      sums.tolerance(row.at) = row.score_error + (std::abs(row.lse) + std::ssize(row.keys)) * 0x1p-22;
  });
  return {out, sums};
}

void attention_case::check_forward(support::location where) const {
  const auto [out, sums] = expected_forward();
  o.expect_matches(out, where);
  lse.expect_matches(sums, where);
}

void attention_case::fill_forward() {
  o.fill(expected_forward().first);
  host_matrix terms = saved.values();
  for_each_row({dense(q.values()), dense(k.values()), dense(v.values())}, [&](const weighted_row& row) {
    terms[row.at] = row.keys.empty() ? 0 : row.top / (spec.score ? 1 : spec.scale);
    terms[{row.at.row, 0, row.at.batch + q.spec().batches}] =
        row.keys.empty() ? -INFINITY : (row.lse - row.top) / std::numbers::ln2;
  });
  saved.fill(terms);
}

// The mean of a row's gradients is taken from O as it was rounded, which is what the kernels are given.
void attention_case::check_backward(support::location where) const {
  const inputs from{dense(q.values()), dense(k.values()), dense(v.values())};
  const dense out(o.values()), d_out(d_o.values());
  const mathdx::precision type = q.spec().type;
  const double least = underflow(type);
  const double summing = sum_error(type, std::max(spec.heads * queries.longest, keys.longest));
  host_matrix of_q = blank_like(d_q, queries, 0), of_k = blank_like(d_k, keys, 0), of_v = of_k;
  for_each_row(from, [&](const weighted_row& row) {
    const double error = std::expm1(2 * row.score_error + std::abs(row.lse) * 0x1p-22) + roundoff(type) + summing;
    const dot_product mean(out.row(row.at), d_out.row(row.at), spec.size);
    for (const auto& key : row.keys) {
      add_row(of_v, key.at, d_out.row(row.at), key.weight, key.weight * error + least);
      const dot_product d_weight(d_out.row(row.at), from.v.row(key.at), spec.size);
      const double d_score = key.weight * (d_weight.sum - mean.sum);
      const double slip = std::abs(d_score) * (error + row.score_error) + least / spec.scale +
                          key.weight * (d_weight.magnitude + mean.magnitude) * sum_error(type, spec.size);
      add_row(of_q, row.at, from.k.row(key.at), d_score * key.slope * spec.scale, slip * spec.scale);
      add_row(of_k, key.at, from.q.row(row.at), d_score * key.slope * spec.scale, slip * spec.scale);
    }
  });
  d_q.expect_matches(of_q, where);
  d_k.expect_matches(of_k, where);
  d_v.expect_matches(of_v, where);
}

}  // namespace attention
