// O = softmax(Q K^T scale) V in one pass over the keys. The scores never leave the registers.
#pragma once

#include "problem.hpp"

namespace sample {

// A block takes `Rows` queries, and `Keys` keys at a time. A `Cluster` of blocks shares its keys and values.
template <class T, int Head, int Rows, int Keys, int Cluster = 1, int Depth = 2, int QDepth = 1>
struct forward_tiles {
  static constexpr precision kind = precision_of<T>;
  static constexpr bool is_fp8 = sizeof(T) == 1;
  // Tensor cores read fp8 only along the sum, and need small weights raised by 2^8.
  static constexpr arrangement of_values = is_fp8 ? col_major : row_major;
  static constexpr float boost = is_fp8 ? 6 : 0, slack = is_fp8 ? 2 : 8;
  static constexpr int cluster = Cluster;

  static constexpr queue_descriptor queue(int rows, arrangement order, int depth, int blocks) {
    return {.size = {rows, Head},
            .precision = kind,
            .arrangement = order,
            .depth = depth,
            .least_depth = 1,
            .producer = true,
            .producer_registers = PREG,
            .cluster = blocks};
  }
  // Whole rows in each warp let both products share row vectors, and let the scores be the next A.
  static constexpr descriptor product(int n, int k, arrangement of_b) {
    return {.size = {Rows, n, k},
            .precision = {kind, kind, f32},
            .arrangement = {row_major, of_b, row_major},
            .block_size = 2 * Rows,
            .shared = shared_none,
            .fast_accumulation = true,
            .whole_rows = true};
  }
  static constexpr queue_descriptor queries = queue(Rows, row_major, QDepth, 1);
  static constexpr queue_descriptor keys = queue(Keys, row_major, Depth, Cluster);
  static constexpr queue_descriptor values = queue(Keys, of_values, Depth, Cluster);
  static constexpr descriptor scoring = product(Keys, Head, col_major);
  static constexpr descriptor mixing = product(Head, Keys, of_values);
};

template <class Tiles, class T, class Out, class Score>
[[mathdx::matmul(qk, Tiles::scoring)]] [[mathdx::matmul(pv, Tiles::mixing)]] [[mathdx::queue(
    for_q, Tiles::queries)]] [[mathdx::queue(for_k, Tiles::keys)]] [[mathdx::queue(for_v, Tiles::values)]]
__global__ void attention_forward(attention_problem p, queue_source<Tiles::queries> q, queue_source<Tiles::keys> k,
                                  queue_source<Tiles::values> v, matrix_view<Out> o, float* lse, Score score) {
  constexpr bool is_plain = std::is_same_v<Score, plain_score>;
  const exponent_scale scale{is_plain ? p.scale * log2_e : log2_e};
  auto queries = for_q.open(q);
  auto keys = for_k.open(k);
  auto values = for_v.open(v);
  auto turns = qk.turns();
  const tile_work work = p.mask.after < p.keys.longest ? tile_work::rising : tile_work::equal;
  for (const auto [band, nth] :
       block_tiles((p.queries.longest + qk.m - 1) / qk.m, p.sequences * p.queries.heads, work)) {
    // The queries of this tile, and the steps of keys that any query of its cluster sees.
    const int sequence = nth / p.queries.heads, head = nth % p.queries.heads;
    const token_span own = p.queries.of(sequence, head, q.rows()),
                     all = p.keys.of(sequence, head / p.group(), k.rows());
    const int first_row = band / Tiles::cluster * Tiles::cluster * qk.m, shift = all.count - own.count;
    if (first_row >= own.count) continue;
    const int first = max(first_row + shift - p.mask.before, 0) / qk.n;
    const int last = max(min(first_row + Tiles::cluster * qk.m + shift + p.mask.after, all.count) - 1, 0) / qk.n;
    const auto fetch = [&](auto& queue, int step) {
      if (step <= last) queue.push(step, 0, all.batch, all.rows());
    };
    queries.push(band, 0, own.batch, own.rows());
    for (int i = 0; i < for_k.depth; ++i) fetch(keys, first + i);
    for (int i = 0; i < for_v.depth; ++i) fetch(values, first + i);

    // Weights are relative to a peak of their row. That rises, and the earlier weights fade, only when a score is far above.
    auto peak = qk.make_row_vector(-FLT_MAX), fade = peak, offset = peak, factor = qk.make_row_vector(1.F);
    auto total = qk.make_row_parts(0.F);
    const auto softmax = [&](auto& scores, int step) {
      if constexpr (!is_plain) {
        scores.transform([&](float x, int row, int col) {
          const score_place at{sequence, head, band * qk.m + row, step * qk.n + col};
          return at.query < own.count && at.key < all.count ? score(x * p.scale, at) : 0;
        });
      }
      const int diagonal = band * qk.m + shift - step * qk.n, end = all.count - 1 - step * qk.n;
      const int least = diagonal - p.mask.before, most = diagonal + p.mask.after;
      if (least + qk.m > 1 || min(most, end) < qk.n - 1) [[unlikely]] {
        if (least + qk.m > 1) scores.transform([&](float x, int row, int col) { return col < least + row ? -INFINITY : x; });
        scores.transform([&](float x, int row, int col) { return col > min(most + row, end) ? -INFINITY : x; });
      }
      auto tops = qk.make_row_parts(-FLT_MAX);
      scores.reduce_into(tops, maximum);
      const bool rises = tops.any([&](float x, float top) { return (x - top) * scale.usual > Tiles::slack; }, peak);
      if (rises) [[unlikely]] {
        fade = peak;
        peak.transform(maximum, tops.reduce(maximum));
        fade.transform([&](float old, float top) { return scale.fade(old, top); }, peak);
        total.transform(times, fade);
        factor = peak.map([&](float top) { return scale.at(top); });
        offset = peak.map([&](float top) { return Tiles::boost - scale.scaled(top, top); });
      }
#ifdef POLY
      slice_cols<POLY, qk.n - POLY>(scores).transform([](float x, float by, float less) { return fast_exp2(fmaf(x, by, less)); }, factor, offset);
      slice_cols<0, POLY>(scores).transform([](float x, float by, float less) { float y = fmaxf(fmaf(x, by, less), -126.f); float r = y + 12582912.f; float f = y - (r - 12582912.f);
         return __int_as_float(__float_as_int(fmaf(fmaf(f, 0.2384f, 0.7034f), f, 1.0004f)) + (__float_as_int(r) << 23)); }, factor, offset);
#else
      scores.transform([](float x, float by, float less) { return fast_exp2(fmaf(x, by, less)); }, factor, offset);
#endif
      scores.reduce_into(total, add);
      return rises;
    };

    const auto tile_q = padded_view(queries.front());
    const auto next_keys = [&] { return transpose_view(padded_view(keys.front())); };
    auto out = pv.get_accumulator();
    auto scores = qk.execute(tile_q, next_keys());
    keys.pop();
    fetch(keys, first + for_k.depth);
    softmax(scores, first);
    auto weights = scores.template as<T>();
    for (int step = first + 1; step <= last; ++step) {
      // A warpgroup starts two products in its turn, and its softmax overlaps the second and the others' turns.
      const auto tile_k = next_keys();
#ifndef NOT
      turns.take();
#endif
      scores = qk.execute_async(tile_q, tile_k);
      pv.execute_async(weights, padded_view(values.front()), out);
#ifndef NOT
      turns.pass();
#endif
      scores.template wait<1>();
      keys.pop();
      fetch(keys, step + for_k.depth);
      const bool rises = softmax(scores, step);
      out.wait();
      values.pop();
      fetch(values, step - 1 + for_v.depth);
      weights = scores.template as<T>();
      if (rises) [[unlikely]] out.transform(times, fade);
    }
    queries.pop();
    pv.execute(weights, padded_view(values.front()), out);
    values.pop();

    const auto sums = total.reduce(add);
    out.transform(times, sums.map([](float sum) { return sum == 0 ? 0 : __fdividef(1, sum); }));
    out.store(get_tile(own.in(o), pv.c_dim, band, 0));
    peak.transform([&](float top, float sum) { return (top * scale.usual + (__log2f(sum) - Tiles::boost)) * ln_2; },
                   sums);
    if (lse != nullptr) peak.store(lse + (own.batch * q.rows() + own.first + band * qk.m), own.count - band * qk.m);
  }
}

}  // namespace sample
