// O = softmax(Q K^T scale) V in one pass over the keys. The scores never leave the registers.
#pragma once

#include "shared_memory.hpp"
#include "validate.hpp"

namespace sample {

// A block takes `Rows` queries, and `Keys` keys at a time. A `Cluster` of blocks shares its keys and values.
template <class T, int Head, int Rows, int Keys, int Depth = 2, int Cluster = 1>
struct forward_tiles {
  static constexpr precision kind = precision_of<T>;
  static constexpr int cluster = Cluster;
  // Weights may reach 2^slack times their peak's, which is 2^boost. That keeps small ones within fp8.
  static constexpr float boost = sizeof(T) == 1 ? 6 : 0, slack = sizeof(T) == 1 ? 2 : 8;
  // Tensor cores read fp8 only along the sum.
  static constexpr arrangement of_values = sizeof(T) == 1 ? col_major : row_major;

  static constexpr queue_descriptor queue(int rows, arrangement order, int depth, int blocks) {
    return {.size = {rows, Head},
            .precision = kind,
            .arrangement = order,
            .depth = depth,
            .least_depth = 1,
            .producer = true,
            .producer_registers = Rows > 128 ? 32 : 40,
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
  static constexpr queue_descriptor q = queue(Rows, row_major, 1, 1);
  static constexpr queue_descriptor k = queue(Keys, row_major, Depth, Cluster);
  static constexpr queue_descriptor v = queue(Keys, of_values, Depth, Cluster);
  static constexpr descriptor qk = product(Keys, Head, col_major), pv = product(Head, Keys, of_values);
};

template <class Tiles, class T, class Out, class Score>
[[mathdx::matmul(qk, Tiles::qk), mathdx::matmul(pv, Tiles::pv)]]  // the scores, and the values that they weigh
[[mathdx::queue(for_q, Tiles::q), mathdx::queue(for_k, Tiles::k), mathdx::queue(for_v, Tiles::v)]]
__global__ void attention_forward(attention_problem p, queue_source<Tiles::q> q, queue_source<Tiles::k> k,
                                  queue_source<Tiles::v> v, matrix_view<Out> o, row_results results, Score score) {
  constexpr bool is_plain = std::is_same_v<Score, plain_score>;
  const exponent_scale scale{exponent_factor<Score>(p.scale)};
  auto queries = for_q.open(q);
  auto keys = for_k.open(k);
  auto values = for_v.open(v);
  auto turns = qk.turns();
  const int bands = (p.queries.longest + qk.m - 1) / qk.m, heads = p.queries.heads;
  const tile_work work = p.mask.after < p.keys.longest ? tile_work::rising : tile_work::equal;
  for (const auto [band, nth] : block_tiles(bands, p.sequences * heads, work)) {
    // This tile's queries, and the steps of keys that any query of its cluster sees.
    const int sequence = nth / heads, head = nth % heads, row0 = band * qk.m;
    const token_span own = p.queries.of(sequence, head, q.rows());
    const token_span all = p.keys.of(sequence, head / p.group(), k.rows());
    const int together = Tiles::cluster * qk.m, shift = all.count - own.count, place = row0 - row0 % together + shift;
    if (place >= all.count) continue;
    const int first = max(place - p.mask.before, 0) / qk.n;
    const int last = max(max(min(place + together + p.mask.after, all.count) - 1, 0) / qk.n, first);
    const auto fetch = [&](auto& queue, int step) {
      if (step <= last) queue.push(step, 0, all.batch, all.rows());
    };
    queries.push(band, 0, own.batch, own.rows());
    for (int i = 0; i < for_k.depth; ++i) fetch(keys, first + i);
    for (int i = 0; i < for_v.depth; ++i) fetch(values, first + i);

    // A weight is exp2(score * factor + offset), relative to its row's peak. That rises only for a score far above it.
    auto peak = qk.make_row_vector(-FLT_MAX), fade = peak, offset = peak, factor = qk.make_row_vector(1.F);
    auto total = qk.make_row_parts(0.F);
    const auto raises_peak = [&](auto& scores, int step) {
      const int diagonal = row0 + shift - step * qk.n, end = all.count - 1 - step * qk.n;
      const int least = diagonal - p.mask.before, most = diagonal + p.mask.after;
      if (least + qk.m > 1 || min(most, end) < qk.n - 1) [[unlikely]] {
        if (least + qk.m > 1) scores.transform([&](float x, int i, int j) { return j < least + i ? -INFINITY : x; });
        scores.transform([&](float x, int i, int j) { return j > min(most + i, end) ? -INFINITY : x; });
      }
      if (const score_place at{sequence, head, row0, step * qk.n, 0}; !is_plain && all.count > 0)
        scores.transform(placed(score, p.scale, at, own.count, all.count));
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
      return rises;
    };
    const auto weigh = [&](auto& scores) {
      scores.transform([](float x, float by, float more) { return fast_exp2(fmaf(x, by, more)); }, factor, offset);
      scores.reduce_into(total, add);
    };

    const auto tile_q = padded_view(queries.front());
    auto scores = qk.execute(tile_q, transpose_view(padded_view(keys.front())));
    keys.pop();
    fetch(keys, first + for_k.depth);
    raises_peak(scores, first);
    weigh(scores);
    auto weights = scores.template as<T>();
    auto out = pv.get_accumulator();
    for (int step = first + 1; step <= last; ++step) {
      // A warpgroup starts two products in its turn. Its softmax overlaps the second and the others' turns.
      const auto tile_k = transpose_view(padded_view(keys.front()));
      turns.take();
      scores = qk.execute_async(tile_q, tile_k);
      pv.execute_async(weights, padded_view(values.front()), out);
      turns.pass();
      scores.template wait<1>();
      keys.pop();
      fetch(keys, step + for_k.depth);
      const bool rises = raises_peak(scores, step);
      out.wait();
      values.pop();
      fetch(values, step - 1 + for_v.depth);
      if (rises) [[unlikely]]
        out.transform(times, fade);
      weigh(scores);
      weights = scores.template as<T>();
    }
    queries.pop();
    pv.execute(weights, padded_view(values.front()), out);
    values.pop();

    const auto sums = total.reduce(add);
    out.transform(times, sums.map([](float sum) { return sum == 0 ? 0 : __fdividef(1, sum); }));
    out.store(get_tile(own.in(o), pv.c_dim, band, 0));
    results.store(own.batch * q.rows() + own.first + row0, own.count - row0, peak, sums, scale.usual, Tiles::boost);
  }
}

// Blocks are persistent, unless lengths differ. Then the GPU, which starts a block whenever one ends, evens them out.
template <class Tiles, class T, class Out, class Score>
status launch_forward(launch_config config, const attention_problem& p, const attention_tensors<T, Out>& t,
                      Score score) {
  constexpr int together = Tiles::cluster * Tiles::qk.size.m;
  const int tiles = (p.queries.longest + together - 1) / together * Tiles::cluster * p.sequences * p.queries.heads;
  const auto is_even = [](const tokens& of) { return of.lengths == nullptr && of.starts == nullptr; };
  config.grid = resident;
  if (tiles == 0 || !((is_even(p.queries) && is_even(p.keys)) || config.multiprocessors.given)) config.grid = tiles;
  const row_results results{t.lse, t.saved, t.q.rows * t.q.batch_count};
  return with_names(launch<attention_forward<Tiles, T, Out, Score>>(config, p, t.q, t.k, t.v, t.o, results, score),
                    {"", "q", "k", "v", "o"});
}

// The narrower the head or its type, the more of the time is the softmax, which more warpgroups hide better.
template <class T, int Head>
using usual_forward_tiles =
    std::conditional_t<Head == 64, forward_tiles<T, 64, 256, 64, 3>,
                       std::conditional_t<Head == 256, forward_tiles<T, 256, 128, 64>,
                                          std::conditional_t<sizeof(T) == 1, forward_tiles<T, 128, 192, 96>,
                                                             forward_tiles<T, 128, 128, 128>>>>;

// T is __nv_bfloat16, __half or, from sm_89, __nv_fp8_e4m3. Of fp8, a v that is not col_major is copied first.
template <int Head, class T, class Out, class Score = plain_score>
status attend(const launch_config& config, attention_problem p, const attention_tensors<T, Out>& t, Score score = {}) {
  if constexpr (sizeof(T) > 2) {
    static_assert(sizeof(T) <= 2, "q, k and v are of __nv_bfloat16, __half or __nv_fp8_e4m3");
    return {};
  } else {
    if (status checked = check_attention<Head>(p, t); !checked.ok()) return checked;
    if constexpr (Head * sizeof(T) > 128) {
      if (has_little_shared_memory())
        return launch_forward<forward_tiles<T, Head, 64, 8192 / Head>>(config, p, t, score);
    }
    if constexpr (Head * sizeof(T) <= 128 || compiles_usual_tiles)
      return launch_forward<usual_forward_tiles<T, Head>>(config, p, t, score);
    return {};  // only in a device pass
  }
}

}  // namespace sample
