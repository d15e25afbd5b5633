// Attention of one new token in each sequence to a paged cache. Blocks share a long sequence, and join their parts.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "validate.hpp"

namespace sample {

template <class T>
struct decode_problem {
  int sequences = 1, heads = 1, kv_heads = 1, head_size = 128;
  int pages = -1, page_size = 16;
  const T* q = nullptr;                // [sequence, head, head_size]
  const T *k = nullptr, *v = nullptr;  // [page, token in the page, kv head, head_size]
  matrix_view<const int> table;        // a row of pages for each sequence
  const int* lengths = nullptr;        // on the device, with the new token
  T* o = nullptr;                      // as q
  float* lse = nullptr;                // [sequence, head], or null
  window mask{};                       // the query has the place of the last key
  float scale = 0;                     // of the scores; zero stands for 1 / sqrt(head_size)
  int splits = 0;                      // the most blocks that share the keys of one head; zero leaves it to a rule

  constexpr int group() const { return heads / kv_heads; }
};

// The rows of a tile are query heads that share their keys. Warps divide the keys of a step, and then the output.
// A step has a high fixed cost, so it is long. Keys load during its second half, and values during its first.
template <class T, int Head>
struct decode_tiles {
  static constexpr precision kind = precision_of<T>;
  static constexpr int rows = 16, keys = std::min(16384 / Head, 128);
  // Fewer steps would not repay a join.
  static constexpr int least_steps = 2;

  static constexpr descriptor product(int n, int k, arrangement of_b) {
    return {.size = {rows, n, k},
            .precision = {kind, kind, f32},
            .arrangement = {row_major, of_b, row_major},
            .block_size = 128,
            .static_block_dim = true,
            .shared = shared_a};
  }
  static constexpr descriptor scoring = product(keys, Head, col_major);
  static constexpr descriptor mixing = product(Head, keys, row_major);
  // Both queues take 64 KiB, so two blocks fit most multiprocessors.
  static constexpr queue_descriptor cache{
      .size = {keys, Head}, .precision = kind, .arrangement = row_major, .depth = 16384 / (keys * Head)};
};

template <class Tiles, class T, class Cache, class Score>
[[mathdx::matmul(qk, Tiles::scoring)]] [[mathdx::matmul(pv, Tiles::mixing)]]  // each holds its A
[[mathdx::queue(for_k, Tiles::cache)]] [[mathdx::queue(for_v, Tiles::cache)]]
__global__ void attention_decode(decode_problem<T> p, queue_source<Tiles::cache, Cache> k,
                                 queue_source<Tiles::cache, Cache> v, partial_results<Tiles::mixing, 2> partials,
                                 Score score) {
  constexpr bool is_plain = std::is_same_v<Score, plain_score>;
  require_score_function(score);
  const exponent_scale scale{exponent_factor<Score>(p.scale)};

  // Neighbouring blocks take the heads of the same tokens, which are neighbours in memory.
  const int bands = (p.group() + qk.m - 1) / qk.m, tiles = p.kv_heads * bands;
  const int tile = blockIdx.x % tiles, part = blockIdx.x / tiles % partials.most_parts();
  const int sequence = blockIdx.x / tiles / partials.most_parts(), kv_head = tile / bands;
  const int head = kv_head * p.group() + tile % bands * qk.m, heads = min(qk.m, (kv_head + 1) * p.group() - head);
  const long long first_row = static_cast<long long>(sequence) * p.heads + head;

  // The queries and the length arrive while the queues open.
  auto queries = qk.shared();
  auto weights = pv.shared();
  qk.copy(get_tile(matrix(p.q + first_row * qk.k, heads, qk.k, row_major), qk.a_dim, 0, 0), queries);
  const int given_length = p.lengths[sequence];
  auto keys = for_k.open(k);
  auto values = for_v.open(v);

  // Only the device knows how many keys the query sees, and so how many parts they make.
  const int length = min(max(given_length, 0), static_cast<int>(k.rows()));
  const int oldest = max(length - 1 - p.mask.before, 0), seen = length - oldest;
  const unsigned steps = (seen + qk.n - 1U) / qk.n;
  const int parts = min(max(steps / Tiles::least_steps, 1), partials.most_parts());
  qk.copy_wait();
  if (part >= parts) return;
  const auto start_of = [&](unsigned nth) -> int { return nth * (steps / parts) + min(nth, steps % parts); };
  const int first = start_of(part), end = start_of(part + 1);

  // Outside their range the queues read nothing, and give zeros.
  const auto fetch = [&](auto& queue, int step) {
    if (step < end) queue.push(step, kv_head, sequence, row_range{oldest, seen});
  };
#pragma nounroll
  for (int i = 0; i < for_k.depth; ++i) fetch(keys, first + i);
#pragma nounroll
  for (int i = 0; i < for_v.depth; ++i) fetch(values, first + i);

  // Weights are relative to their row's highest score so far, so the earlier ones fade when that rises.
  __shared__ reduction_buffer<qk> buffer;
  auto out = pv.get_accumulator();
  auto peak = qk.make_row_vector(-FLT_MAX);
  auto total = qk.make_row_parts(0.F);
  for (int step = first; step < end; ++step) {
    auto scores = qk.execute(queries, transpose_view(padded_view(keys.front())));
    keys.pop();
    if (const int left = seen - step * qk.n; !is_plain || left < qk.n) {
      scores.transform([&](float x, int row, int col) {
        if (col >= left) return -INFINITY;
        return is_plain ? x
                        : score(x * p.scale, score_place{sequence, min(head + row, p.heads - 1), 0,
                                                         oldest + step * qk.n + col, length - 1});
      });
    }
    auto fade = peak;
    peak.transform(maximum, scores.reduce_rows(maximum, buffer));
    fetch(keys, step + for_k.depth);
    fade.transform([&](float old, float top) { return scale.fade(old, top); }, peak);
    scores.transform([&](float x, float top) { return scale.weight(x, top); }, peak);
    scores.store(weights);
    total.transform(times, fade);
    scores.reduce_into(total, add);
    out.transform(times, fade);
    pv.sync();
    pv.execute(weights, padded_view(values.front()), out);
    values.pop();
    fetch(values, step + for_v.depth);
  }

  // Weights are now relative to 2^level. Two parts fade to the higher level, and one block is left with the total.
  auto sums = total.reduce(add, buffer);
  auto level = peak.map([&](float top) { return fminf(fmaxf(top * scale.usual, -FLT_MAX), FLT_MAX); });
  const auto merge = [&](const auto& other_out, const auto& other_sums, const auto& other_level) {
    const auto below = [](float x, float y) { return fast_exp2(fminf(x - y, 0)); };
    const auto blend = [](float x, float y, float of_x, float of_y) { return x * of_x + y * of_y; };
    const auto fade = level.map(below, other_level), other_fade = other_level.map(below, level);
    out.transform(blend, other_out, fade, other_fade);
    sums.transform(blend, other_sums, fade, other_fade);
    level.transform(maximum, other_level);
  };
  if (!pv.join(partials, {sequence * tiles + tile, part, parts}, merge, out, sums, level)) return;

  out.transform(times, sums.map([](float sum) { return sum == 0 ? 0 : __fdividef(1, sum); }));
  out.store(get_tile(matrix(p.o + first_row * pv.n, heads, pv.n, row_major), pv.c_dim, 0, 0));
  level.transform([](float top, float sum) { return (top + __log2f(sum)) * ln_2; }, sums);
  if (p.lse != nullptr) level.store(p.lse + first_row, heads);
}

// The split whose waves of blocks end soonest if all sequences have the most keys. Very unequal ones gain by more.
template <class Tiles>
int splits_for(long long tiles, long long most_keys, int multiprocessors) {
  constexpr int start_and_join = 3;  // in steps
  const auto share = [](long long all, long long among) { return (all + among - 1) / among; };
  const long long steps = share(most_keys, Tiles::keys), wave = 2LL * multiprocessors;
  const auto time = [&](int splits) { return share(tiles * splits, wave) * (share(steps, splits) + start_and_join); };
  int best = 1;
  for (int splits = 2; splits <= std::min(steps / Tiles::least_steps, wave); ++splits)
    best = time(splits) < time(best) ? splits : best;
  return best;
}

template <class Tiles, class T, class Score>
status launch_decode(launch_config config, decode_problem<T> p, Score score) {
  if (p.pages < 0) return refusal("`pages` must be given, which is how many the cache has");
  if (p.page_size < 1) return refusal("a page holds at least 1 token; 16 is usual");
  if (p.kv_heads < 1 || p.heads < 1 || p.heads % p.kv_heads != 0)
    return refusal("heads must be a multiple of kv_heads, from 1");
  if (p.sequences < 0 || p.table.rows != p.sequences) return refusal("the table must have a row for each sequence");
  if (p.mask.before < 0 || p.mask.after < 0) return refusal("a window holds at least 1 key, the query's own");
  if (!is_usable_scale(p.scale)) return refusal(usable_scales);
  if (p.splits < 0) return refusal("splits cannot be negative");
  if (p.sequences == 0) return {};
  if (p.q == nullptr || p.o == nullptr) return refusal("q and o cannot be null");
  if (p.scale == 0) p.scale = 1 / std::sqrt(static_cast<float>(p.head_size));

  const long long tiles = 1LL * p.sequences * p.kv_heads * ((p.group() + Tiles::rows - 1) / Tiles::rows);
  if (p.splits == 0) {
    int device = 0, multiprocessors = 1;
    // Without a device, `launch` says so.
    if (cudaGetDevice(&device) == cudaSuccess)
      cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device);
    const long long most_keys = std::min(p.table.cols * p.page_size, p.mask.before + 1LL);
    p.splits = splits_for<Tiles>(tiles, most_keys, multiprocessors);
  }
  const auto paged = [&](const T* cache) {
    return matrix(cache, 1LL * p.pages * p.page_size, 1LL * p.kv_heads * p.head_size, row_major)
        .paged(p.table, p.page_size, p.lengths);
  };
  config.grid = tiles * p.splits;
  return with_names(launch<attention_decode<Tiles, T, decltype(paged(p.k)), Score>>(
                        config, p, paged(p.k), paged(p.v), join_counts{tiles, p.splits}, score),
                    {"", "k", "v"});
}

// Compiles a kernel for each of the head sizes, as in decode<64, 128, 256>(config, problem). The config may have a
// stream and a workspace. A row that sees no key gives zeros, and a log-sum-exp of -INFINITY.
template <int... Heads, class T, class Score = plain_score>
status decode(const launch_config& config, const decode_problem<T>& p, Score score = {}) {
  static_assert(sizeof...(Heads) > 0 && ((Heads == 64 || Heads == 128 || Heads == 256) && ...),
                "decode takes head sizes from among 64, 128 and 256");
  status launched;
  const auto try_size = [&]<int Head>() {
    if (p.head_size == Head) launched = launch_decode<decode_tiles<T, Head>>(config, p, score);
    return p.head_size == Head;
  };
  if ((try_size.template operator()<Heads>() || ...)) return launched;
  const std::string served = ((" " + std::to_string(Heads)) + ...);
  return {status_code::invalid_argument,
          "head_size is " + std::to_string(p.head_size) + ", but must be one of" + served};
}

}  // namespace sample
