// What comes before and after attention's backward kernel, and the memory through which they reach it.
#pragma once

#include "validate.hpp"

namespace sample {

template <class T>
struct attention_gradients {
  matrix_view<const T> o;
  matrix_view<T> q, k, v;
  float* scratch = nullptr;  // of backward_scratch_floats, on 16 bytes; it needs no clearing
};

constexpr int scratch_rows = 64;

// The logarithm of the sum of a row's weights, and the mean of their gradients times the scale. The logarithm includes
// the row's peak, unless its tile has one so huge that the rest would round away.
enum row_statistic : std::uint8_t { log_sum_of_row, mean_of_row, peak_of_row, has_huge_peak, statistics };

// As an exponent of 2. The logarithm then rounds by at most 2^-16.
constexpr float most_included_peak = 256;

// For each tile of queries: the sum of its gradients, and the statistics of each row. Column-major sums pass through
// shared memory with no conflicts of banks.
template <int Head>
struct backward_scratch {
  int tiles_in_batch;
  long long tiles;
  matrix_view<float> sums, stats;

  // Packed sequences have a spare tile each, so that all start on a new one.
  backward_scratch(const attention_problem& p, long long rows, float* memory)
      : tiles_in_batch(p.queries.starts != nullptr ? static_cast<int>(rows / scratch_rows) + p.sequences
                                                   : (p.queries.longest + scratch_rows - 1) / scratch_rows),
        tiles(1LL * tiles_in_batch * p.queries.heads * (p.queries.starts != nullptr ? 1 : p.sequences)),
        sums(matrix(memory, scratch_rows, Head, col_major).batched(tiles, floats_in_tile)),
        stats(matrix(memory == nullptr ? memory : memory + scratch_rows * Head, statistics, scratch_rows, row_major)
                  .batched(tiles, floats_in_tile)) {}

  static constexpr int floats_in_tile = scratch_rows * (Head + statistics);
};

template <int Head, class T>
std::size_t backward_scratch_floats(const attention_problem& p, matrix_view<T> q) {
  return backward_scratch<Head>(p, q.rows, nullptr).tiles * backward_scratch<Head>::floats_in_tile;
}

__device__ inline int scratch_tile(const tokens& queries, token_span own, int sequence, int tiles_in_batch) {
  return own.batch * tiles_in_batch + (queries.starts != nullptr ? own.first / scratch_rows + sequence : 0);
}

// Both passes only hold tiles in accumulators.
template <int Head>
constexpr descriptor query_tile{.size = {scratch_rows, Head, 16},
                                .precision = {bf16, bf16, f32},
                                .arrangement = {row_major, col_major, row_major},
                                .block_size = 128,
                                .static_block_dim = true,
                                .shared = shared_none,
                                .whole_rows = true};

// The tile of queries that a block of those passes takes.
struct query_band {
  token_span own;
  int band, tile;

  __device__ query_band(const attention_problem& p, long long rows, int tiles_in_batch) {
    const unsigned bands = (p.queries.longest + scratch_rows - 1) / scratch_rows, nth = blockIdx.x / bands;
    const int sequence = nth / p.queries.heads;
    own = p.queries.of(sequence, nth % p.queries.heads, rows);
    band = blockIdx.x % bands;
    tile = scratch_tile(p.queries, own, sequence, tiles_in_batch) + band;
  }
  __device__ int rows() const { return own.count - band * scratch_rows; }
};

// A row that sees no key, or that lies past the end, gets an infinite sum, and so weights of zero.
template <class T, int Head>
[[mathdx::matmul(mm, query_tile<Head>)]]
__global__ void begin_backward(attention_problem p, matrix_view<const T> o, matrix_view<const T> d_o,
                               const float* saved, matrix_view<float> stats, matrix_view<float> sums,
                               int tiles_in_batch, float to_exponent) {
  const query_band at(p, o.rows, tiles_in_batch);
  if (at.rows() <= 0) return;
  auto tile = mm.get_accumulator();
  tile.store(get_tile(sums.batch(at.tile), mm.c_dim, 0, 0));
  tile.load(get_tile(at.own.in(o), mm.c_dim, at.band, 0));
  tile.transform([](float x, T by) { return x * static_cast<float>(by); },
                 get_tile(at.own.in(d_o), mm.c_dim, at.band, 0));
  const long long first = at.own.batch * o.rows + at.own.first + at.band * scratch_rows;
  float* const own = stats.batch(at.tile).data;
  auto peak = mm.make_row_vector(0.F), log_sum = mm.make_row_vector(-INFINITY);
  peak.store(own + mean_of_row * scratch_rows);
  tile.reduce_rows(add).map([&](float x) { return x * p.scale; }).store(own + mean_of_row * scratch_rows);
  peak.load(saved + first, at.rows());
  log_sum.load(saved + o.rows * o.batch_count + first, at.rows());
  peak.transform([](float top, float rest) { return rest == -INFINITY ? 0 : top; }, log_sum);
  peak.store(own + peak_of_row * scratch_rows);
  // The forward pass rounded each scaled peak, and the backward kernel does not.
  log_sum.transform([&](float rest, float top) { return rest - exponent_scale{to_exponent}.excess(top); }, peak);
  tile.transform([](float, float top) { return fabsf(top); }, peak);
  const bool is_huge = tile.reduce(maximum) * to_exponent > most_included_peak;
  mm.make_row_vector(is_huge ? 1.F : 0.F).store(own + has_huge_peak * scratch_rows);
  if (!is_huge) log_sum.transform([&](float rest, float top) { return fmaf(top, to_exponent, rest); }, peak);
  log_sum.map([](float x) { return x == -INFINITY ? INFINITY : x; }).store(own + log_sum_of_row * scratch_rows);
}

template <class T, int Head>
[[mathdx::matmul(mm, query_tile<Head>)]]
__global__ void end_backward(attention_problem p, matrix_view<const float> sums, int tiles_in_batch,
                             matrix_view<T> d_q) {
  const query_band at(p, d_q.rows, tiles_in_batch);
  if (at.rows() <= 0) return;
  auto tile = mm.get_accumulator();
  tile.load(get_tile(sums.batch(at.tile), mm.c_dim, 0, 0));
  tile.store(get_tile(at.own.in(d_q), mm.c_dim, at.band, 0));
}

template <int Head, class T>
status check_backward(attention_problem& p, const attention_tensors<T>& t, const attention_gradients<T>& d) {
  for (const status& each :
       {check_attention<Head>(p, t), check_like("the gradient of o", d.o, "q", t.q),
        check_like("the gradient of q", d.q, "q", t.q), check_like("the gradient of k", d.k, "k", t.k),
        check_like("the gradient of v", d.v, "k", t.k)}) {
    if (!each.ok()) return each;
  }
  const long long tiles = backward_scratch<Head>(p, t.q.rows, nullptr).tiles;
  if (tiles > INT32_MAX) return refusal("the scratch would have over 2^31 tiles; pass fewer sequences at a time");
  if (tiles > 0 && t.saved == nullptr) return refusal("saved is null, but must hold what the forward pass left there");
  if (tiles > 0 && t.k.rows > 0 && (d.k.data == d.v.data || d.q.data == d.k.data || d.q.data == d.v.data))
    return refusal("the gradients of q, k and v each need memory of their own");
  if (tiles > 0 && d.scratch == nullptr) return refusal("scratch is null, but needs backward_scratch_floats floats");
  return {};
}

}  // namespace sample
