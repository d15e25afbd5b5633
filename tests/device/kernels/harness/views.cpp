#include "device/kernels/harness/views.hpp"

#include <algorithm>
#include <array>

namespace kernels::model {
namespace {

template <class Function>
values each_of(const values& x, Function f) {
  return {x.rows(), x.cols(), x.batches(), [&](position at) -> index_t { return f(x[at]); }};
}

index_t in_row_or_zero(const values& m, index_t row, position at) {
  return row >= 0 && row < m.rows() ? m[{row, at.col, at.batch}] : 0;
}

// -1 in the padding.
index_t pixel_at(const sweep& along, index_t place, index_t tap) {
  const index_t pixel = (place * along.stride) - along.padding + (tap * along.dilation);
  return pixel >= 0 && pixel < along.pixels ? pixel : -1;
}

}  // namespace

values numbered(index_t rows, index_t cols, index_t batches) {
  return {rows, cols, batches, [&](position at) { return 1 + (((at.batch * rows) + at.row) * cols) + at.col; }};
}

values strided(const values& memory, index_t rows, index_t cols, index_t batches, steps apart) {
  return {rows, cols, batches, [&](position at) {
            return memory[{0, (at.row * apart.row) + (at.col * apart.col) + (at.batch * apart.batch)}];
          }};
}

values nibbles(const values& bytes) {
  return {1, 2 * bytes.cols(), 1,
          [&](position at) { return bytes[{0, at.col / 2}] / (at.col % 2 == 0 ? 1 : 16) % 16; }};
}

values int4(const values& codes) { return where(codes < 8, codes, codes - 16); }

values twice_e2m1(const values& codes) {
  constexpr std::array magnitudes{0, 1, 2, 3, 4, 6, 8, 12};
  return each_of(codes, [&](index_t code) { return (code < 8 ? 1 : -1) * magnitudes.at(code % 8); });
}

values e8m0(const values& codes) {
  return each_of(codes, [](index_t code) { return index_t{1} << (code - 127); });
}

values spread(const values& factors, index_t block_rows, index_t block_cols, const values& stored) {
  return {stored.rows(), stored.cols(), factors.batches(),
          [&](position at) { return factors[{at.row / block_rows, at.col / block_cols, at.batch}]; }};
}

values rows_at(const values& m, const values& index) {
  return {index.cols(), m.cols(), m.batches(), [&](position at) { return in_row_or_zero(m, index[{0, at.row}], at); }};
}

values cols_at(const values& m, const values& index) { return transpose(rows_at(transpose(m), index)); }

values paged(const values& m, const values& table, index_t page, const values& lengths) {
  return {table.cols() * page, m.cols(), std::max(m.batches(), table.rows()), [&](position at) {
            const index_t row = (table[{at.batch, at.row / page}] * page) + (at.row % page);
            return at.row < lengths[{0, at.batch}] ? in_row_or_zero(m, row, at) : 0;
          }};
}

values paged_cols(const values& m, const values& table, index_t page, const values& lengths) {
  return transpose(paged(transpose(m), table, page, lengths));
}

values patches(const values& pixels, sweep down, sweep across) {
  const index_t channels = pixels.cols();
  const index_t images = pixels.rows() / (down.pixels * across.pixels);
  return {images * down.places * across.places, down.filter * across.filter * channels, 1, [&](position at) {
            const index_t image = at.row / across.places / down.places;
            const index_t y = pixel_at(down, at.row / across.places % down.places, at.col / channels / across.filter);
            const index_t x = pixel_at(across, at.row % across.places, at.col / channels % across.filter);
            return y < 0 || x < 0 ? 0 : pixels[{(((image * down.pixels) + y) * across.pixels) + x, at.col % channels}];
          }};
}

}  // namespace kernels::model
