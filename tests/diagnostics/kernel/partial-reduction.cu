// With no tile, a reduction that is taken for the whole matrix's would change with the form.
// RUN: %verify %s
#include <cuda_fp16.h>

#include "common.hpp"

constexpr descriptor open = merge(base, {.with_pipeline = true, .forms = {tile_form(128, 64, 64), tile_form(16, 64, 64)}});
using pipeline = device_pipeline<__half>;
constexpr auto plus = [](float x, float y) { return x + y; };
constexpr auto divided = [](float x, float sum) { return x / sum; };

[[mathdx::matmul(mm, open)]] __global__ void normalised(pipeline p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    // expected-error@+1 {{add '.whole_rows = true', or combine the tiles, as v.store(pointer, count, combine::add) does [mathdx-partial-reduction]}}
    acc.transform(divided, acc.reduce_rows(plus));
    acc.store(tile.c());
  });
}

[[mathdx::matmul(mm, open, {.whole_rows = true})]] __global__ void column_sums(pipeline p, float* sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.reduce_cols(plus).store(sums + tile.col);  // expected-error {{whose height each launch chooses}}
  });
}

[[mathdx::matmul(mm, open, {.whole_rows = true})]] __global__ void of_whole_rows(pipeline p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform(divided, acc.reduce_rows(plus));
    acc.store(tile.c());
  });
}

[[mathdx::matmul(mm, open)]] __global__ void combined(pipeline p, float* sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.reduce_cols(plus).for_each([&](float sum, int i) { atomicAdd(sums + tile.col + i, sum); });
  });
}

[[mathdx::matmul(mm, open)]] __global__ void silenced(pipeline p, float* sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.reduce_cols(plus).store(sums + tile.col);  // NOLINT(mathdx-partial-reduction)
  });
}

[[mathdx::matmul(mm, base, {.size = {64, 64, 32}, .with_pipeline = true})]] __global__ void sized(pipeline p, float* sums) {
  __shared__ reduction_buffer<mm> buffer;
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.reduce_cols(plus, buffer).store(sums + tile.col); });
}

[[mathdx::matmul(mm, open)]] __global__ void by_combining_stores(pipeline p, float* sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.reduce_cols(plus).store(sums + tile.col, tile.cols, combine::add); });
}

[[mathdx::matmul(mm, open)]] __global__ void into_c(pipeline p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float, float sum) { return sum; }, acc.reduce_rows(plus));
    acc.store(tile.c(), combine::add);
  });
}
