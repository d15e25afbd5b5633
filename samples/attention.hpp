// O = softmax(Q K^T / sqrt(d)) V for each head, in one pass over the keys. The scores never leave the registers.
#pragma once

#include <cuda_bf16.h>

#include <cfloat>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;
using brain = __nv_bfloat16;

// Whole rows in each warp let both products share row vectors, and let the scores be the next A.
constexpr descriptor attention_step{.precision = bf16,
                                    .block_size = 256,
                                    .static_block_dim = true,
                                    .shared = shared_b,
                                    .pipeline_depth = 3,
                                    .whole_rows = true};
template <int Head, int Keys>
constexpr descriptor scoring =
    merge(attention_step, descriptor{.size = {128, Keys, Head}, .arrangement = {row_major, col_major, row_major}});
template <int Head, int Keys>
constexpr descriptor mixing =
    merge(attention_step, descriptor{.size = {128, Head, Keys}, .arrangement = {row_major, row_major, row_major}});

// A block takes 128 queries of head blockIdx.y. Every matrix has a batch for each head, and `k` is transposed.
template <int Head, int Keys, bool Causal>
[[mathdx::matmul(qk, scoring<Head, Keys>)]] [[mathdx::matmul(pv, mixing<Head, Keys>)]]
__global__ void attention(matrix_view<const brain> q, b_source<scoring<Head, Keys>> k, b_source<mixing<Head, Keys>> v,
                          matrix_view<brain> o) {
  const int head = blockIdx.y;
  const int band = gridDim.x - 1 - blockIdx.x;  // under a causal mask the last bands take longest, so they go first
  const int length = static_cast<int>(k.cols());
  const int steps = ((Causal ? min(length, (band + 1) * qk.m) : length) + Keys - 1) / Keys;
  // In powers of two. Scaling a peak beyond 2^32 would round it by more than an exponent can take, and any lower score
  // is by then too far below it to count, so those rows stay unscaled.
  const auto scale_at = [usual = 1.442695F * rsqrtf(Head)](float top) { return fabsf(top) > 0x1p32F ? 1 : usual; };
  // Never fused with a sum, so that a peak rounds alike wherever it is used.
  const auto scaled = [&](float x, float top) { return __fmul_rn(x, scale_at(top)); };

  auto keys = qk.queue_b(k);
  auto values = pv.queue_b(v);
  for (int step = 0; step < min(steps, 3); ++step) keys.push(0, step, head);
  for (int step = 0; step < min(steps, 2); ++step) values.push(step, 0, head);
  alignas(1024) __shared__ brain query_memory[qk.a_size];
  // The loop masks keys past the end itself, so padding may count as data, which spares every step its tests.
  const auto queries = make_tensor(query_memory, qk.suggest_layout_smem_a());
  qk.copy(get_tile(q.batch(head), qk.a_dim, band, 0), padded_view(queries));
  qk.copy_wait();

  auto out = pv.get_accumulator();
  auto peak = qk.make_row_vector(-FLT_MAX);
  auto total = qk.make_row_vector(0.F);
  auto turns = qk.turns();
  auto scores = qk.execute(queries, padded_view(keys.front()));
  for (int step = 0;; ++step) {
    keys.pop();
    const int last_key = length - 1 - step * Keys;
    const int diagonal = Causal ? band * qk.m - step * Keys : Keys;
    if (min(last_key, diagonal) < Keys - 1) {
      scores.transform([&](float x, int row, int col) { return col > min(last_key, diagonal + row) ? -INFINITY : x; });
    }
    // A row's weights are relative to its highest score so far, so the earlier ones fade when that rises.
    auto fade = peak;
    peak.transform([](float old, float x) { return fmaxf(old, x); },
                   scores.reduce_rows([](float x, float y) { return fmaxf(x, y); }));
    fade.transform([&](float old, float top) { return fast_exp2(scaled(old, top) - scaled(top, top)); }, peak);
    out.transform([](float x, float by) { return x * by; }, fade);
    scores.transform([&](float x, float top) { return fast_exp2(fmaf(x, scale_at(top), -scaled(top, top))); }, peak);
    total.transform([](float sum, float by, float more) { return sum * by + more; }, fade,
                    scores.reduce_rows([](float x, float y) { return x + y; }));
    if (step + 1 == steps) break;

    // While this warpgroup's two products run, the other one does its softmax. A turn holds nothing else.
    const auto next_values = padded_view(values.front());
    const auto next_keys = padded_view(keys.front());
    const auto weights = scores.template as<brain>();
    turns.take();
    pv.execute_async(weights, next_values, out);
    scores = qk.execute_async(queries, next_keys);
    turns.pass();
    if (step + 3 < steps) keys.push(0, step + 3, head);
    if (step + 2 < steps) values.push(step + 2, 0, head);
    out.template wait<1>();
    values.pop();
    scores.wait();
  }
  pv.execute(scores, padded_view(values.front()), out);

  total.transform([](float sum) { return 1 / sum; });
  out.transform([](float x, float by) { return x * by; }, total);
  out.store(get_tile(o.batch(head), pv.c_dim, band, 0));
}

// Each of q, k, v and o is `heads` row-major matrices of `length` rows and Head columns, one after the other.
template <int Head, bool Causal, int Keys = 128>
status attend(const brain* q, const brain* k, const brain* v, brain* o, int heads, int length,
              cudaStream_t stream = nullptr) {
  const long long stride = 1LL * length * Head;
  const auto rows_of = [&](auto* data) { return matrix(data, length, Head, row_major).batched(heads, stride); };
  return launch<attention<Head, Keys, Causal>>({.grid = {(length + 127) / 128, heads}, .stream = stream}, rows_of(q),
                                               matrix(k, Head, length, col_major).batched(heads, stride), rows_of(v),
                                               rows_of(o));
}

}  // namespace sample
