// What the attention kernels have in common: where sequences lie, and which keys a query sees.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cfloat>
#include <cmath>
#include <string>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

// One head of one sequence, in a matrix with a row for each token.
struct token_span {
  int batch, first, count;

  __device__ row_range rows() const { return {first, count}; }
  template <class T>
  __device__ matrix_view<T> in(matrix_view<T> all) const {
    return matrix(&all(first, 0) + batch * all.batch_stride, count, all.cols, all.arrangement, all.ld);
  }
};

// The queries, or the keys, of all sequences. Their matrices have a row for each token, and a batch for each head of
// each sequence. With `starts` the sequences are packed: they share the rows, and a batch is a head.
struct tokens {
  int heads = 1;
  int longest = -1;              // must be given
  const int* lengths = nullptr;  // on the device; without them, all have the longest or reach to the next start
  const int* starts = nullptr;   // on the device; one for each sequence, and then the end of the last

  __device__ token_span of(int sequence, int head, long long rows) const {
    const int first = starts != nullptr ? min(max(starts[sequence], 0), static_cast<int>(rows)) : 0;
    const int end = starts != nullptr ? min(starts[sequence + 1], static_cast<int>(rows)) : longest;
    const int count = lengths != nullptr ? min(lengths[sequence], end - first) : end - first;
    return {starts != nullptr ? head : sequence * heads + head, first, min(max(count, 0), longest)};
  }
};

// A query sees the keys from `before` places before its own to `after` places after it. The last query has the place
// of the last key.
struct window {
  static constexpr int endless = 1 << 29;
  int before = endless, after = endless;
};
constexpr window causal{.after = 0};
constexpr window sliding(int keys) { return {.before = keys - 1, .after = 0}; }

struct attention_problem {
  int sequences = 1;
  tokens queries, keys;  // several query heads may share each head of keys
  window mask{};
  float scale = 0;  // of the scores; zero stands for 1 / sqrt(head size)

  __device__ int group() const { return queries.heads / keys.heads; }
};

template <class T, class Out = T>
struct attention_tensors {
  matrix_view<const T> q, k, v;
  matrix_view<Out> o;
  float* lse = nullptr;  // the log-sum-exp of each row of q, batch after batch
  // For the backward pass, twice as many: the same in two terms, which stay exact however large the scores are.
  float* saved = nullptr;
};

// Where a score lies. A score function is f(scaled score, score_place), and masks a key by giving -INFINITY.
struct score_place {
  int sequence, head;
  int query, key;  // from the start of their sequence
  int place;       // of the query among the keys
};

struct plain_score {
  __device__ float operator()(float score, score_place /*at*/) const { return score; }
};

// Its arguments are for the device, so only device code can ask.
template <class F>
__device__ void require_score_function(const F& f) {
  static_assert(std::is_floating_point_v<decltype(f(0.F, score_place{}))>,
                "a score function gives the new score, or -INFINITY to mask the key, and not a bool or an integer");
}

// f for a tile of scores that starts at `first`, or else `masked` for one that is. With `ByKeys` a row is a key. So
// that no branch is needed, a place beyond the last query or key is moved there.
template <bool ByKeys = false, class F>
__device__ auto placed(const F& f, float scale, score_place first, int queries, int keys, float masked = -INFINITY) {
  require_score_function(f);
  return [=, &f](float x, int row, int col) -> float {
    const int query = min(first.query + (ByKeys ? col : row), queries - 1);
    const int key = min(first.key + (ByKeys ? row : col), keys - 1);
    const float result = f(x * scale, score_place{first.sequence, first.head, query, key, query + keys - queries});
    return x == -INFINITY ? masked : result;
  };
}

constexpr float log2_e = 1.44269504F, ln_2 = 0.69314718F;

// The factor from a score to an exponent of 2. What a score function gives is scaled already.
template <class Score>
constexpr float exponent_factor(float scale) {
  return std::is_same_v<Score, plain_score> ? scale * log2_e : log2_e;
}

// Softmax takes exp2(x * scale - top * scale) in one FMA, for which top * scale must round by less than 1. Scores
// beyond that have no fraction left, so they take a power of two, which does not round.
struct exponent_scale {
  float usual;

  __device__ float at(float top) const {
    if (fabsf(top) * usual < 0x1p23F) return usual;
    return fabsf(top) < 0x1p60F ? __int_as_float(__float_as_int(usual) & 0x7f800000) : 1;
  }
  // Never fused with a sum, so that a peak rounds alike wherever it is used.
  __device__ float scaled(float x, float top) const { return __fmul_rn(x, at(top)); }
  // What that rounding adds to the exponent of each weight in the row.
  __device__ float excess(float top) const { return fmaf(top, at(top), -scaled(top, top)); }
  __device__ float weight(float x, float top, float boost = 0) const {
    return fast_exp2(fmaf(x, at(top), boost - scaled(top, top)));
  }
  // By which weights shrink when their row's peak rises.
  __device__ float fade(float old, float top) const { return fast_exp2(scaled(old, top) - scaled(top, top)); }
};

// What a forward pass leaves of each row, from its peak and the sum of its weights, which are 2^boost too large.
struct row_results {
  float *lse, *saved;
  long long rows;  // of all batches

  template <class Vector>
  __device__ void store(long long first, int count, const Vector& peak, Vector sums, float scale, float boost) const {
    sums.transform([&](float sum) { return __log2f(sum) - boost; });
    const auto joined = [&](float rest, float top) {
      return rest == -INFINITY ? rest : top * (scale * ln_2) + rest * ln_2;
    };
    if (lse != nullptr) sums.map(joined, peak).store(lse + first, count);
    if (saved == nullptr) return;
    peak.store(saved + first, count);
    sums.store(saved + rows + first, count);
  }
};

// Not lambdas, which nvcc's device code could not take by reference.
struct maximum_of {
  __host__ __device__ float operator()(float x, float y) const { return fmaxf(x, y); }
};
struct sum_of {
  __host__ __device__ float operator()(float x, float y) const { return x + y; }
};
struct product_of {
  __host__ __device__ float operator()(float x, float y) const { return x * y; }
};
[[maybe_unused]] __device__ constexpr maximum_of maximum;
[[maybe_unused]] __device__ constexpr sum_of add;
[[maybe_unused]] __device__ constexpr product_of times;

}  // namespace sample
