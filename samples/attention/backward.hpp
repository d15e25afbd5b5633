// The gradients of Q, K and V, from that of O. The weights are made again from what the forward pass saved.
#pragma once

#include "backward_passes.hpp"
#include "shared_memory.hpp"

namespace sample {

// A block keeps `Keys` keys with their gradients, and walks the queries.
template <class T, int Head, int Keys, int Depth = 2, int Width = 128>
struct backward_tiles {
  static constexpr precision kind = precision_of<T>;
  static constexpr int head = Head, rows = scratch_rows;
  // The registers hold gradients of this many columns, so the blocks of a wider head take a part each.
  static constexpr int width = std::min(Head, Width), parts = Head / width;

  static constexpr queue_descriptor queue(int m, int n, precision of, int depth) {
    return {
        .size = {m, n}, .precision = of, .depth = depth, .least_depth = 1, .producer = true, .producer_registers = 24};
  }
  static constexpr queue_descriptor k = queue(Keys, Head, kind, 1), q = queue(rows, Head, kind, Depth);
  static constexpr queue_descriptor stats = queue(statistics, rows, f32, Depth);
  static constexpr queue_descriptor sums =
      merge(queue(rows, width, f32, 1), {.arrangement = col_major, .output = true});

  static constexpr descriptor product(int m, int n, int depth, arrangement of_a, arrangement of_b) {
    return {.size = {m, n, depth},
            .precision = {kind, kind, f32},
            .arrangement = {of_a, of_b, row_major},
            .block_size = 2 * Keys,
            .shared = of_a == row_major ? shared_none : shared_a,
            .whole_rows = of_a == row_major};
  }
  // Scores are transposed, so that they are an A in registers for the gradients of keys and values.
  static constexpr descriptor kq = product(Keys, rows, Head, row_major, col_major);
  static constexpr descriptor mix = product(Keys, width, rows, row_major, row_major);
  static constexpr descriptor sk = product(rows, width, Keys, col_major, row_major);
};

template <class Tiles, class T, class Score, class Slope>
[[mathdx::matmul(kq, Tiles::kq), mathdx::matmul(mix, Tiles::mix)]]           // scores; gradients of keys and values
[[mathdx::matmul(sk, Tiles::sk), mathdx::matmul(second_buffer, Tiles::sk)]]  // gradients of queries
[[mathdx::queue(for_k, Tiles::k), mathdx::queue(for_v, Tiles::k), mathdx::queue(for_sums, Tiles::sums)]]  // one stage
[[mathdx::queue(for_q, Tiles::q), mathdx::queue(for_o, Tiles::q), mathdx::queue(for_stats, Tiles::stats)]]
__global__ void attention_backward(attention_problem p, queue_source<Tiles::q> q, queue_source<Tiles::k> k,
                                   queue_source<Tiles::k> v, queue_source<Tiles::q> d_o,
                                   queue_source<Tiles::stats> of_rows, queue_sink<Tiles::sums> sums, int tiles_in_batch,
                                   matrix_view<T> d_k, matrix_view<T> d_v, Score score, Slope slope) {
  constexpr bool is_plain = std::is_same_v<Score, plain_score>;
  const unsigned bands = (p.keys.longest + kq.m - 1) / kq.m, nth = blockIdx.x / Tiles::parts / bands;
  const int part = blockIdx.x % Tiles::parts, band = blockIdx.x / Tiles::parts % bands, row0 = band * kq.m;
  const int sequence = nth / p.keys.heads, key_head = nth % p.keys.heads;
  const token_span own = p.keys.of(sequence, key_head, k.rows());
  if (row0 >= own.count) return;
  auto keys = for_k.open(k);
  auto values = for_v.open(v);
  keys.push(band, 0, own.batch, own.rows());
  values.push(band, 0, own.batch, own.rows());
  auto queries = for_q.open(q);
  auto d_outs = for_o.open(d_o);
  auto stats = for_stats.open(of_rows);
  auto d_sums = for_sums.open(sums);
  const auto part_of = [&]<class Tile>(const Tile& tile) {
    return get_tile(tile, make_layout<Tile::rows, Tiles::width>(), 0, part);
  };
  const auto statistic = [&](row_statistic which) {
    auto each = kq.make_col_vector(0.F);
    each.load(get_tile(stats.front(), make_layout<1, kq.n>(), which, 0));
    return each;
  };

  const auto tile_k = padded_view(keys.front()), tile_v = padded_view(values.front());
  auto d_keys = mix.get_accumulator(), d_values = mix.get_accumulator();
  const auto odd_buffer = sk.shared(), even_buffer = second_buffer.shared();
  bool is_odd = false;
  for (int head = key_head * p.group(); head < (key_head + 1) * p.group(); ++head) {
    // The steps of queries that see any of the block's keys.
    const token_span all = p.queries.of(sequence, head, q.rows());
    const int place = row0 - own.count + all.count, first_tile = scratch_tile(p.queries, all, sequence, tiles_in_batch);
    const int first = max(place - p.mask.after, 0) / kq.n;
    const int end = (min(place + kq.m + p.mask.before, all.count) + kq.n - 1) / kq.n;
    constexpr int ahead = std::min({for_q.depth, for_o.depth, for_stats.depth});
    for (int step = first - ahead; step < end; ++step) {
      if (step >= first) {
        // The weights again, and the gradients of the weights. A row is a key, and a column a query.
        const auto log_sum = statistic(log_sum_of_row);
        const auto of_step = stats.front();
        const bool is_huge = kq.thread_rank() < kq.block_size && of_step(has_huge_peak, 0) != 0;
        const auto tile_q = padded_view(queries.front());
        auto weights = kq.execute_async(tile_k, transpose_view(tile_q));
        const auto tile_o = padded_view(d_outs.front());
        auto d_scores = kq.execute_async(tile_v, transpose_view(tile_o));
        weights.template wait<1>();
        const int least = place - step * kq.n - p.mask.after, most = place - step * kq.n + p.mask.before;
        if (least + kq.m > 1 || most < kq.n - 1 || own.count - row0 < kq.m) [[unlikely]] {
          weights.transform([&](float x, int i, int j) {
            return j < least + i || j > most + i || row0 + i >= own.count ? -INFINITY : x;
          });
        }
        const score_place at{sequence, head, step * kq.n, row0, 0};
        [[maybe_unused]] const auto slopes = weights.map(placed<true>(slope, p.scale, at, all.count, own.count, 0));
        if constexpr (!is_plain) weights.transform(placed<true>(score, p.scale, at, all.count, own.count));
        if (is_huge) [[unlikely]]
          weights.transform([](float x, float top) { return x - top; }, statistic(peak_of_row));
        // A huge score may round otherwise than it did then, so the exponent is held at 0.
        const float by = exponent_factor<Score>(p.scale);
        weights.transform([&](float x, float less) { return fast_exp2(fminf(fmaf(x, by, -less), 0)); }, log_sum);
        const auto rounded_weights = weights.template as<T>();
        if constexpr (!is_plain) weights.transform([](float x, float rate) { return x == 0 ? 0 : x * rate; }, slopes);

        // Back through the product with the values, and the softmax.
        const auto mean = statistic(mean_of_row);
        mix.execute_async(rounded_weights, part_of(tile_o), d_values);
        d_scores.template wait<1>();
        d_scores.transform([&](float x, float weight, float less) { return weight * fmaf(x, p.scale, -less); }, weights,
                           mean);
        const auto rounded = d_scores.template as<T>();

        // Back through the scores. A query's gradient needs the scores of all warps, and the sums of all blocks.
        is_odd = !is_odd;
        const auto of_all = is_odd ? odd_buffer : even_buffer;
        copy_fragment(rounded, transpose_view(of_all));
        sk.sync();
        auto d_queries = sk.execute_async(of_all, part_of(tile_k));
        mix.execute_async(rounded, part_of(tile_q), d_keys);
        stats.pop();
        d_queries.template wait<1>();
        d_outs.pop();
        d_sums.push(d_queries, 0, part, first_tile + step, combine::add);
        d_queries.wait();  // and with it all products
        queries.pop();
      }
      if (step + ahead < end) {
        queries.push(step + ahead, 0, all.batch, all.rows());
        d_outs.push(step + ahead, 0, all.batch, all.rows());
        stats.push(0, 0, first_tile + step + ahead);
      }
    }
  }
  d_keys.wait();
  d_values.wait();
  d_keys.store(get_tile(own.in(d_k), mix.c_dim, band, part));
  d_values.store(get_tile(own.in(d_v), mix.c_dim, band, part));
}

template <class Tiles, class T, class Score, class Slope>
status launch_backward(launch_config config, const attention_problem& p, const attention_tensors<T>& t,
                       const attention_gradients<T>& d, Score score, Slope slope) {
  constexpr int head = Tiles::head, keys = Tiles::kq.size.m;
  const backward_scratch<head> scratch(p, t.q.rows, d.scratch);
  const int query_blocks = (p.queries.longest + scratch_rows - 1) / scratch_rows * p.sequences * p.queries.heads;
  const matrix_view<const T> o = t.o;
  config.grid = query_blocks;
  status done = with_names(launch<begin_backward<T, head>>(config, p, o, d.o, t.saved, scratch.stats, scratch.sums,
                                                           scratch.tiles_in_batch, exponent_factor<Score>(p.scale)),
                           {"", "o", "the gradient of o", "saved", "scratch", "scratch"});
  if (!done.ok()) return done;
  config.grid = (p.keys.longest + keys - 1) / keys * Tiles::parts * p.sequences * p.keys.heads;
  done = with_names(
      launch<attention_backward<Tiles, T, Score, Slope>>(config, p, t.q, t.k, t.v, d.o, scratch.stats, scratch.sums,
                                                         scratch.tiles_in_batch, d.k, d.v, score, slope),
      {"", "q", "k", "v", "the gradient of o", "scratch", "scratch", "", "the gradient of k", "the gradient of v"});
  if (!done.ok()) return done;
  config.grid = query_blocks;
  const status ended = with_names(launch<end_backward<T, head>>(config, p, scratch.sums, scratch.tiles_in_batch, d.q),
                                  {"", "scratch", "", "the gradient of q"});
  return ended.ok() ? done : ended;
}

// After `attend` with the same problem, tensors and score function. Its derivative is `slope`, with the same arguments.
template <int Head, class T, class Score = plain_score, class Slope = plain_score>
status attend_backward(const launch_config& config, attention_problem p, const attention_tensors<T>& t,
                       const attention_gradients<T>& d, Score score = {}, Slope slope = {}) {
  static_assert(sizeof(T) == 2, "gradients are of __nv_bfloat16 or __half");
  static_assert(std::is_same_v<Score, plain_score> == std::is_same_v<Slope, plain_score>,
                "a score function needs its derivative, which for a mask is 1");
  if (status checked = check_backward<Head>(p, t, d); !checked.ok()) return checked;
  // A score function leaves registers for narrower parts only.
  constexpr int width = std::is_same_v<Score, plain_score> ? 128 : 64;
  using usual_tiles = backward_tiles<T, Head, Head == 256 ? 64 : 128, 2, width>;
  if constexpr (compiles_usual_tiles) {
    if (!has_little_shared_memory()) return launch_backward<usual_tiles>(config, p, t, d, score, slope);
  }
  if constexpr (Head == 256) {
    return refusal(
        "this GPU, or the target built for it, has too little shared memory for the gradients of a head of 256; it "
        "serves up to 128");
  } else {
    return launch_backward<backward_tiles<T, Head, 64, 128 / Head, 64>>(config, p, t, d, score, slope);
  }
}

}  // namespace sample
