// The problems that the kernels for every head and type are given, in the samples' own terms.
#pragma once

#include "../../../samples/attention/problem.hpp"
#include "attention_case.hpp"

namespace attention {

// A GPU also gets more tiles than it has multiprocessors, and long sequences.
inline std::vector<case_spec> cases_for(int size) {
  std::vector<case_spec> all{
      {.queries = {131}, .keys = {200}, .size = size, .has_lengths = false},
      {.queries = {70, 0, 1, 140}, .keys = {9, 5, 0, 140}, .heads = 2, .size = size, .after = 0},
      {.queries = {5, 270, 0, 3},
       .keys = {20, 275, 2, 1},
       .heads = 2,
       .key_heads = 2,
       .size = size - 16,
       .is_packed = true,
       .before = 40,
       .after = 2},
      {.queries = {2, 3}, .keys = {3, 2}, .size = size, .is_packed = true, .has_lengths = false, .after = -1},
  };
  if (support::on_simulator()) return all;
  all.push_back(
      {.queries = std::vector(140, 3), .keys = std::vector(140, 3), .size = size, .has_lengths = false, .after = 0});
  all.push_back({.queries = {700, 300}, .keys = {700, 900}, .size = size, .is_packed = true, .after = 0});
  return all;
}

// Scores are capped softly, and a query skips every third key.
struct capped_score {
  __device__ float operator()(float x, sample::score_place at) const {
    return (at.query + at.key + at.head + at.sequence) % 3 == 0 ? -INFINITY : __fdividef(x, 1 + fabsf(x) / 4);
  }
};
struct capped_slope {
  __device__ float operator()(float x, sample::score_place /*at*/) const {
    return __fdividef(16, (4 + fabsf(x)) * (4 + fabsf(x)));
  }
};

inline case_spec capped(case_spec spec) {
  spec.score = [](double x, int sequence, int head, int query, int key) {
    return (query + key + head + sequence) % 3 == 0 ? -INFINITY : x / (1 + std::abs(x) / 4);
  };
  spec.slope = [](double x, int, int, int, int) { return std::pow(1 + std::abs(x) / 4, -2); };
  return spec;
}

template <class T>
mathdx::matrix_view<T> view_of(const device_matrix& m) {
  const support::matrix_spec& s = m.spec();
  return mathdx::matrix(m.data<T>(), s.rows, s.cols, s.arrangement, s.ld).batched(s.batches, s.batch_stride);
}

inline sample::attention_problem problem_of(const attention_case& c) {
  const auto tokens_of = [&](const case_tokens& of) {
    return sample::tokens{of.heads, of.longest, c.spec.has_lengths ? of.lengths.data<int>() : nullptr,
                          c.spec.is_packed ? of.starts.data<int>() : nullptr};
  };
  return {static_cast<int>(c.spec.queries.size()),
          tokens_of(c.queries),
          tokens_of(c.keys),
          {c.spec.before, c.spec.after},
          c.spec.scale};
}

template <class T, class Out = T>
sample::attention_tensors<T, Out> tensors_of(const attention_case& c) {
  return {view_of<T>(c.q),   view_of<T>(c.k),     view_of<T>(c.v),
          view_of<Out>(c.o), c.lse.data<float>(), c.saved.data<float>()};
}

}  // namespace attention
