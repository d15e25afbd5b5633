// The gradients of Q, K and V, from those of O. The weights are made again from the forward pass's log-sum-exp.
#pragma once

#include "problem.hpp"

namespace sample {

// A block keeps `Keys` keys and their gradients, and walks the queries `Rows` at a time.
template <class T, int Head, int Rows, int Keys>
struct backward_tiles {
  static constexpr precision kind = precision_of<T>;
  static constexpr int head = Head, rows = Rows;
  // The registers hold gradients of this many columns, so the blocks of a wider head take a part each.
  static constexpr int width = Head < 128 ? Head : 128, parts = Head / width;

  static constexpr queue_descriptor queue(int rows, int cols, precision of, int depth) {
    return {.size = {rows, cols}, .precision = of, .depth = depth, .least_depth = 1, .producer = true, .producer_registers = PREG};
  }
  static constexpr descriptor product(int m, int n, int k, arrangement of_a, arrangement of_b) {
    return {.size = {m, n, k}, .precision = {kind, kind, f32}, .arrangement = {of_a, of_b, row_major},
            .block_size = 2 * Keys, .shared = shared_none, .whole_rows = of_a == row_major};
  }
  static constexpr queue_descriptor keys = queue(Keys, Head, kind, 1), queries = queue(Rows, Head, kind, QD);
  static constexpr queue_descriptor statistics = queue(2, Rows, f32, QD);
  static constexpr queue_descriptor sums = merge(queue(Rows, width, f32, SD), queue_descriptor{.output = true});
  // Scores are transposed, so that they are an A in registers for the gradients of keys and values.
  static constexpr descriptor scoring = product(Keys, Rows, Head, row_major, col_major);
  static constexpr descriptor mixing = product(Keys, width, Rows, row_major, row_major);
  static constexpr descriptor querying = product(Rows, width, Keys, col_major, row_major);
};

// For each tile of queries, in f32: two rows of statistics, and the sum of its gradient.
struct backward_scratch {
  float* statistics;
  float* sums;
  int tiles_in_batch;

  // Packed sequences have a spare tile each, so that all start on a new one.
  __device__ long long first_tile(const tokens& queries, token_span own, int sequence, int rows) const {
    return 1LL * own.batch * tiles_in_batch + (queries.starts != nullptr ? own.first / rows + sequence : 0);
  }
};

template <class Tiles, class T, class Score, class Slope>
[[mathdx::matmul(kq, Tiles::scoring)]] [[mathdx::matmul(mix, Tiles::mixing)]] [[mathdx::matmul(sk, Tiles::querying)]]
[[mathdx::queue(for_q, Tiles::queries)]] [[mathdx::queue(for_o, Tiles::queries)]] [[mathdx::queue(for_s, Tiles::statistics)]]
[[mathdx::queue(for_k, Tiles::keys)]] [[mathdx::queue(for_v, Tiles::keys)]] [[mathdx::queue(for_sums, Tiles::sums)]]
__global__ void attention_backward(attention_problem p, queue_source<Tiles::queries> q, queue_source<Tiles::keys> k,
                                   queue_source<Tiles::keys> v, queue_source<Tiles::queries> d_o,
                                   queue_source<Tiles::statistics> statistics, queue_sink<Tiles::sums> sums, backward_scratch scratch,
                                   matrix_view<T> d_k, matrix_view<T> d_v, Score score, Slope slope) {
  constexpr bool is_plain = std::is_same_v<Score, plain_score>;
  alignas(1024) __shared__ T memory[2][sk.a_size];
  int buffer = 0;
  auto queries = for_q.open(q);
  auto d_outs = for_o.open(d_o);
  auto stats = for_s.open(statistics);
  auto keys = for_k.open(k);
  auto values = for_v.open(v);
  auto d_sums = for_sums.open(sums);
  const tile_work work = p.mask.after < p.keys.longest ? tile_work::falling : tile_work::equal;
  for (const auto [band, nth] : block_tiles((p.keys.longest + kq.m - 1) / kq.m, p.sequences * p.keys.heads * Tiles::parts, work)) {
    // The keys of this tile, and the steps of queries that see any of them, in each head of their group.
    const int part = nth % Tiles::parts, sequence = nth / Tiles::parts / p.keys.heads, key_head = nth / Tiles::parts % p.keys.heads;
    const token_span own = p.keys.of(sequence, key_head, k.rows());
    if (band * kq.m >= own.count) continue;
    keys.push(band, 0, own.batch, own.rows());
    values.push(band, 0, own.batch, own.rows());
    const auto tile_k = padded_view(keys.front()), tile_v = padded_view(values.front());
    const auto part_of = [&]<class Tile>(const Tile& tile) { return get_tile(tile, make_layout<Tile::rows, Tiles::width>(), 0, Tiles::parts > 1 ? part : 0); };
    auto d_keys = mix.get_accumulator(), d_values = mix.get_accumulator();
    for (int head = key_head * p.group(); head < (key_head + 1) * p.group(); ++head) {
      const token_span all = p.queries.of(sequence, head, q.rows());
      const long long first_tile = scratch.first_tile(p.queries, all, sequence, kq.n);
      const int shift = own.count - all.count;
      const int first = max(band * kq.m - shift - p.mask.after, 0) / kq.n;
      const int end = (min((band + 1) * kq.m - shift + p.mask.before, all.count) + kq.n - 1) / kq.n;
      const auto fetch = [&](int step) {
        if (step >= end) return;
        queries.push(step, 0, all.batch, all.rows());
        d_outs.push(step, 0, all.batch, all.rows());
        stats.push(0, 0, first_tile + step);
      };
      constexpr int ahead = std::min({for_q.depth, for_o.depth, for_s.depth});
      for (int i = 0; i < ahead; ++i) fetch(first + i);
      for (int step = first; step < end; ++step) {
        const auto tile_q = padded_view(queries.front());
        auto weights = kq.execute_async(tile_k, transpose_view(tile_q));
        const auto tile_o = padded_view(d_outs.front());
        auto d_scores = kq.execute_async(tile_v, transpose_view(tile_o));
        const auto statistic = [&](int which) {
          auto each = kq.make_col_vector(0.F);
          each.load(get_tile(stats.front(), make_layout<1, kq.n>(), which, 0));
          return each;
        };

        // The weights again. A row is a key, and a column a query.
        const auto lse = statistic(0);
        weights.template wait<1>();
        const auto at_place = [&](auto f) {
          return [&, f](float x, int row, int col) {
            const score_place at{sequence, head, step * kq.n + col, band * kq.m + row};
            return at.query < all.count && at.key < own.count ? f(x * p.scale, at) : 0;
          };
        };
        const auto scores = weights;
        if constexpr (!is_plain) weights.transform(at_place(score));
        weights.transform([scale = is_plain ? p.scale * log2_e : log2_e](float x, float top) { return fast_exp2(fminf(fmaf(x, scale, -top), 0)); }, lse);
        const int diagonal = band * kq.m - shift - step * kq.n, last_row = own.count - 1 - band * kq.m;
        const int least = diagonal - p.mask.after, most = diagonal + p.mask.before;
        if (least + kq.m > 1 || most < kq.n - 1 || last_row < kq.m - 1) {
          weights.transform([&](float x, int row, int col) { return col < least + row || col > most + row || row > last_row ? 0 : x; });
        }
#if ORD == 1
        mix.execute_async(weights, part_of(tile_o), d_values);
#endif

        // Through the softmax, and then through both products.
#ifndef LATE
        const auto delta = statistic(1);
#endif
        d_scores.template wait<ORD == 1 ? 1 : 0>();
#ifdef LATE
        const auto delta = statistic(1);
#endif
        d_scores.transform([](float x, float weight, float mean) { return weight * (x - mean); }, weights, delta);
        if constexpr (!is_plain) d_scores.transform([](float x, float by) { return x == 0 ? 0 : x * by; }, scores.map(at_place(slope)));
        const auto rounded = d_scores.template as<T>();
#if ORD != 1
        mix.execute_async(weights, part_of(tile_o), d_values);
#endif
        const auto shared = make_tensor(memory[buffer ^= 1], sk.suggest_layout_smem_a());
        copy_fragment(rounded, transpose_view(shared));
        sk.sync();
        auto d_queries = sk.execute_async(shared, part_of(tile_k));
        mix.execute_async(rounded, part_of(tile_q), d_keys);
        d_queries.template wait<1>();
        d_outs.pop();
        stats.pop();
        d_sums.push(d_queries, 0, part, first_tile + step, combine::add);
        d_queries.wait();  // and so for all before it
        queries.pop();
        fetch(step + ahead);
      }
    }
    d_keys.wait();
    d_values.wait();
    keys.pop();
    values.pop();
    d_keys.transform([&](float x) { return x * p.scale; });
    d_keys.store(get_tile(own.in(d_k), mix.c_dim, band, part));
    d_values.store(get_tile(own.in(d_v), mix.c_dim, band, part));
  }
}

}  // namespace sample
