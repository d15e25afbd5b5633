// What views read as. Applied to `numbered`, the same functions say where a view writes.
#pragma once

#include "device/kernels/harness/values.hpp"

namespace kernels::model {

// The elements count from 1, batch by batch and row by row. So a 0 in a view of them is a write that is dropped.
values numbered(index_t rows, index_t cols, index_t batches);

// A matrix in the one row of `memory`.
struct steps {
  index_t row, col, batch;
};
values strided(const values& memory, index_t rows, index_t cols, index_t batches, steps apart);

// The 4-bit codes in a row of bytes, and what they stand for. e2m1 has halves, so it comes doubled.
values nibbles(const values& bytes);
values int4(const values& codes);
values twice_e2m1(const values& codes);
values e8m0(const values& codes);

// Each of `factors` fills a block of a matrix as large as `stored`.
values spread(const values& factors, index_t block_rows, index_t block_cols, const values& stored);

values rows_at(const values& m, const values& index);
values cols_at(const values& m, const values& index);
values paged(const values& m, const values& table, index_t page, const values& lengths);
values paged_cols(const values& m, const values& table, index_t page, const values& lengths);

// One of an image's two directions.
struct sweep {
  index_t pixels, places, filter, stride, padding, dilation;
};
// `pixels` has a row for each pixel, and a column for each channel.
values patches(const values& pixels, sweep down, sweep across);

}  // namespace kernels::model
