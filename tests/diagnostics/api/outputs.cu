// Shards, flags and ordered sums.
// RUN: %verify %s
#include "common.hpp"

constexpr queue_descriptor tiles{.size = {32, 16}, .precision = f32};
constexpr queue_descriptor results = merge(tiles, {.output = true});

void views(float* const* buffers, float* y, const float* fixed, double* wide, int* counts) {
  const auto sharded = matrix(shards(buffers, 2, 8), 16, 16, row_major);
  const auto plain = matrix(y, 16, 16, row_major);
  make_pipeline(sharded, plain, plain);        // expected-error {{a pipeline or a queue cannot read a matrix of shards; gather its rows into one buffer first [mathdx-view]}}
  make_pipeline(plain, ordered(plain), plain); // expected-error {{a pipeline or a queue cannot read an ordered view; give it the matrix itself [mathdx-ordered]}}
  const auto gathered = sharded.rows_at(counts, 4);
  queue_source<tiles, std::remove_const_t<decltype(gathered)>> source(gathered); // expected-error {{cannot read a matrix of shards}}
  ordered(sharded);                          // expected-error {{only one launch's terms can be ordered, but several GPUs add to shards; use combine::add [mathdx-ordered]}}
  ordered(matrix(fixed, 16, 16, row_major)); // expected-error {{an ordered view is written, so it cannot be const, scaled, 4-bit or of patches [mathdx-const]}}
  ordered(matrix(wide, 16, 16, row_major));  // expected-error {{an ordered view holds f16, bf16 or f32, not double}}
  ordered(matrix(counts, 16, 16, row_major)); // expected-error {{combine::add of integers gives the same bits by itself [mathdx-ordered]}}
}

[[mathdx::matmul(mm, small)]] [[mathdx::queue(room, results)]]
__global__ void stores(matrix_view<float> plain, ordered_view<float> sums, queue_sink<results> sink) {
  auto acc = mm.get_accumulator();
  acc.store(get_tile(plain, mm.c_dim, 0, 0), combine::ordered_add); // expected-error {{combine::ordered_add needs a tile of an ordered view; give launch ordered(matrix), as C or for tile.of or get_tile [mathdx-ordered]}}
  acc.store(get_tile(sums, mm.c_dim, 0, 0), combine::add);          // expected-error {{the destination is a tile of an ordered view, which takes only store(tile, combine::ordered_add) [mathdx-ordered]}}
  acc.load(get_tile(sums, mm.c_dim, 0, 0));                         // expected-error {{the source is a tile of an ordered view}}
  acc.store(get_tile(sums, mm.b_dim, 0, 0), combine::ordered_add);  // expected-error {{[mathdx-shape]}}
  const auto each = mm.make_row_vector(0.F);
  each.store(plain.data, 32, combine::ordered_add);    // expected-error {{a vector's combine::ordered_add needs an ordered view and a place in it; give launch ordered(matrix), and call store(view, {row, col}, count, combine::ordered_add) [mathdx-ordered]}}
  each.store(plain, {0, 0}, 32, combine::ordered_add); // expected-error {{needs an ordered view and a place in it}}
  auto out = room.open(sink);
  out.push(acc, 0, 0, 0, combine::ordered_add); // expected-error {{a queue of outputs cannot order its additions}}
}

[[mathdx::matmul(mm, piped)]]
__global__ void flags(device_pipeline<__half> p, matrix_view<unsigned> narrow, matrix_view<const std::uint64_t> fixed) {
  mm.for_each_tile(p, [&](auto&, auto tile) {
    tile.add_to_flags(narrow, 64); // expected-error {{add_to_flags takes a column of std::uint64_t that is not const; use matrix(pointer, count, 1, row_major), or one of shards [mathdx-flags]}}
    tile.add_to_flags(fixed, 64);  // expected-error {{[mathdx-flags]}}
  });
}
