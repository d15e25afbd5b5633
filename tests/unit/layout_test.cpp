// The laws of tile layouts, checked at every coordinate.
#include <gtest/gtest.h>

#include <bitset>
#include <numeric>
#include <vector>

#include <mathdx/layout/matrix.hpp>
#include <mathdx/layout/tensor_views.hpp>

namespace {

using namespace mathdx;

constexpr int chunk_bytes = 16;
constexpr int bank_groups = 8;  // of four banks, one chunk wide

// A layout's answers as plain data, so that the laws are compiled once.
struct table {
  int rows;
  int cols;
  arrangement order;
  int value_bytes;
  long long size;
  long long cosize;
  int alignment;
  std::vector<long long> offsets{};
  std::vector<long long> transposed_offsets{};

  int lines() const { return order == row_major ? rows : cols; }
  int line_length() const { return order == row_major ? cols : rows; }
  long long byte_at(int line, int along) const {
    return value_bytes * offsets[order == row_major ? (line * cols) + along : (along * cols) + line];
  }
};

template <class Layout>
table tabulate(Layout layout, int value_bytes) {
  table t{layout.rows, layout.cols, layout.order, value_bytes, layout.size, layout.cosize, layout.alignment};
  for (int i = 0; i < t.rows * t.cols; ++i) {
    t.offsets.push_back(layout(i / t.cols, i % t.cols));
    t.transposed_offsets.push_back(layout.transposed()(i % t.cols, i / t.cols));
  }
  return t;
}

std::ostream& operator<<(std::ostream& out, const table& t) {
  return out << t.rows << 'x' << t.cols << (t.order == row_major ? " row-major, " : " column-major, ") << t.value_bytes
             << "-byte values";
}

template <int Rows, int Cols, int... ValueBytes>
void add_swizzled(std::vector<table>& all) {
  (all.push_back(
       tabulate(detail::swizzled_layout<detail::make_swizzle(Rows, Cols, row_major, ValueBytes)>{}, ValueBytes)),
   ...);
  all.push_back(tabulate(detail::swizzled_layout<detail::make_swizzle(Rows, Cols, col_major, 2)>{}, 2));
}

// Lines of 1 to 4096 bytes, which takes in every panel width, with and without padding.
std::vector<table> suggested_layouts() {
  std::vector<table> all;
  add_swizzled<1, 1, 1, 16>(all);
  add_swizzled<8, 8, 1, 2, 4, 8, 16>(all);
  add_swizzled<17, 23, 1, 2, 4, 8, 16>(all);
  add_swizzled<24, 48, 1, 2, 4, 8, 16>(all);
  add_swizzled<64, 64, 1, 2, 4>(all);
  add_swizzled<40, 256, 1, 2, 16>(all);
  return all;
}

void expect_one_to_one(const table& t) {
  EXPECT_EQ(t.size, t.rows * t.cols) << t;
  EXPECT_EQ(t.offsets, t.transposed_offsets) << t;
  std::vector<bool> taken(t.cosize);
  for (const long long offset : t.offsets) {
    ASSERT_TRUE(offset >= 0 && offset < t.cosize && !taken[offset]) << t << ": offset " << offset;
    taken[offset] = true;
  }
}

TEST(suggested_layout, is_one_to_one_within_its_cosize) {
  for (const table& t : suggested_layouts()) expect_one_to_one(t);
}

TEST(suggested_layout, wastes_nothing_on_whole_chunks_of_eight_lines) {
  for (const table& t : suggested_layouts()) {
    const bool whole = t.lines() % 8 == 0 && t.line_length() * t.value_bytes % chunk_bytes == 0;
    EXPECT_EQ(t.cosize == t.size, whole) << t;
  }
}

TEST(suggested_layout, keeps_each_chunk_contiguous_and_aligned) {
  for (const table& t : suggested_layouts()) {
    const int run = chunk_bytes / t.value_bytes;
    for (int i = 0; i < t.size; ++i) {
      const int line = i / t.line_length();
      const int along = i % t.line_length();
      const long long start = t.byte_at(line, along / run * run);
      ASSERT_EQ(start % chunk_bytes, 0) << t;
      ASSERT_EQ(t.byte_at(line, along), start + (along % run * t.value_bytes)) << t;
    }
  }
}

// One phase of ldmatrix reads the same chunk of eight consecutive lines.
TEST(suggested_layout, has_no_bank_conflict_across_lines) {
  for (const table& t : suggested_layouts()) {
    for (int first = 0; first + bank_groups <= t.lines(); first += bank_groups) {
      for (int along = 0; along < t.line_length(); ++along) {
        std::bitset<bank_groups> used;
        for (int i = 0; i < bank_groups; ++i) used.set(t.byte_at(first + i, along) / chunk_bytes % bank_groups);
        ASSERT_TRUE(used.all()) << t << ": line " << first << ", element " << along;
      }
    }
  }
}

// TMA and WGMMA exclusive-or address bits 4 and up with as many bits from 7 up as the panel's width needs.
TEST(suggested_layout, is_the_swizzle_of_the_hardware) {
  for (const table& t : suggested_layouts()) {
    const int panel_bytes = t.alignment / 8;
    const int padded_lines = (t.lines() + 7) / 8 * 8;
    for (int i = 0; i < t.size; ++i) {
      const int line = i / t.line_length();
      const int byte = i % t.line_length() * t.value_bytes;
      const int linear = (((byte / panel_bytes * padded_lines) + line) * panel_bytes) + (byte % panel_bytes);
      const int flip = (linear >> 7) & ((panel_bytes / chunk_bytes) - 1);
      ASSERT_EQ(t.byte_at(line, i % t.line_length()), linear ^ (flip << 4)) << t;
    }
  }
}

void expect_strided(const table& t, long long ld) {
  expect_one_to_one(t);
  EXPECT_EQ(t.cosize, t.offsets.back() + 1) << t;
  for (int i = 0; i < t.size; ++i) {
    const int line = i / t.line_length();
    ASSERT_EQ(t.byte_at(line, i % t.line_length()), (line * ld) + (i % t.line_length())) << t;
  }
}

TEST(plain_layout, steps_by_its_leading_dimension) {
  expect_strided(tabulate(make_layout<5, 7>(11), 1), 11);
  expect_strided(tabulate(make_layout<5, 7>(strides{9, 1}), 1), 9);
  expect_strided(tabulate(make_layout<5, 7, col_major>(strides{1, 5}), 1), 5);
  expect_strided(tabulate(make_layout<5, 7>(), 1), 7);
  expect_strided(tabulate(make_layout<5, 7, col_major, 6>(), 1), 6);
  expect_strided(tabulate(make_layout<5, 7, col_major>(8), 1), 8);
}

TEST(plain_layout, has_offsets_past_32_bits) {
  EXPECT_EQ((make_layout<1024, 8, row_major, 1 << 23>()(1023, 7)), (1023LL << 23) + 7);
  EXPECT_EQ((make_layout<8, 1024, col_major>(1 << 30)(7, 1023)), (1023LL << 30) + 7);
}

TEST(plain_layout, takes_any_two_strides) {
  const auto layout = make_layout<3, 4>(strides{-2, 7U});
  EXPECT_EQ(layout(2, 3), 17);
  EXPECT_EQ(layout.transposed()(3, 2), 17);
  EXPECT_FALSE(layout.has_runs(2));
}

// Each element of this memory holds its own offset, plus one.
short* numbered() {
  alignas(1024) static short memory[1 << 14];
  std::iota(std::begin(memory), std::end(memory), short{1});
  return memory;
}

// Every run that a tensor promises is contiguous and aligned.
template <class Tensor>
void expect_true_runs(const Tensor& t) {
  constexpr int run = detail::longest_run<Tensor>(Tensor::layout_type::along);
  if (!detail::has_runs<run>(t) || !detail::is_whole(t)) return;
  for (int i = 0; i < Tensor::layout_type::size; ++i) {
    const auto at =
        detail::position_in<Tensor::layout_type::order>(i / Tensor::layout_type::along, i % Tensor::layout_type::along);
    ASSERT_EQ((static_cast<short>(t(at.row, at.col)) - 1) % run, i % run) << at.row << ", " << at.col;
  }
}

template <int Rows, int Cols, class Tensor>
void expect_cuts(const Tensor& whole) {
  for (int i = 0; i * Rows < Tensor::rows; ++i) {
    for (int j = 0; j * Cols < Tensor::cols; ++j) {
      const auto piece = get_tile(whole, make_layout<Rows, Cols>(), i, j);
      expect_true_runs(piece);
      for (int k = 0; k < Rows * Cols; ++k) {
        const int row = (i * Rows) + (k / Cols);
        const int col = (j * Cols) + (k % Cols);
        const short expected = row < Tensor::rows && col < Tensor::cols ? static_cast<short>(whole(row, col)) : short{};
        ASSERT_EQ(static_cast<short>(piece(k / Cols, k % Cols)), expected)
            << Rows << 'x' << Cols << " at " << row << ", " << col;
        ASSERT_EQ(static_cast<short>(transpose_view(piece)(k % Cols, k / Cols)), expected);
      }
    }
  }
}

template <int Rows, int Cols, class Tensor>
void expect_reshaped(const Tensor& whole) {
  const auto other = reshape_view<Rows, Cols>(whole);
  constexpr arrangement order = Tensor::layout_type::order;
  constexpr int along = decltype(other)::layout_type::along;
  for (int i = 0; i < Rows * Cols; ++i) {
    const auto from = detail::position_in<order>(i / Tensor::layout_type::along, i % Tensor::layout_type::along);
    const auto to = detail::position_in<order>(i / along, i % along);
    ASSERT_EQ(other(to.row, to.col), whole(from.row, from.col)) << Rows << 'x' << Cols << " at " << i;
  }
  expect_true_runs(other);
  expect_cuts<2, 8>(other);
}

template <class Layout>
void expect_algebra(Layout layout) {
  const auto whole = make_tensor(numbered(), layout);
  expect_cuts<16, 64>(whole);
  expect_cuts<8, 16>(whole);
  expect_cuts<12, 20>(whole);
  expect_cuts<3, 4>(get_tile(whole, make_layout<12, 32>(), 1, 3));
  expect_cuts<32, 8>(transpose_view(whole));
  expect_reshaped<96, 64>(whole);
  expect_reshaped<12, 512>(reshape_view<64, 96>(whole));
}

TEST(layout, is_cut_transposed_and_reshaped_in_any_order) {
  expect_algebra(make_layout<48, 128>());
  expect_algebra(make_layout<48, 128, col_major, 50>());
  expect_algebra(make_layout<48, 128>(136));
  expect_algebra(make_layout<48, 128>(strides{2, 100}));
  expect_algebra(detail::swizzled_layout<detail::make_swizzle(48, 128, row_major, 2)>{});
  expect_algebra(detail::swizzled_layout<detail::make_swizzle(48, 128, col_major, 2)>{});
}

TEST(get_tile, reads_zero_and_drops_writes_beyond_the_edge) {
  constexpr int rows = 5;
  constexpr int cols = 7;
  constexpr int ld = 9;
  for (const arrangement order : {row_major, col_major}) {
    std::vector<float> memory(ld * ld, 1);
    const matrix_view<float> whole = matrix(memory.data(), rows, cols, order, ld);
    for (int row = -4; row < 12; ++row) {
      for (int col = -3; col < 12; ++col) {
        const auto tile =
            get_tile(whole, detail::tile_dim<4, 3, row_major>{}, ((row + 4) / 4) - 1, ((col + 3) / 3) - 1);
        const auto element = tile((row + 4) % 4, (col + 3) % 3);
        const bool inside = row >= 0 && row < rows && col >= 0 && col < cols;
        ASSERT_EQ(static_cast<float>(element), inside ? 1 : 0) << row << ", " << col;
        element = static_cast<float>(100 + (10 * row) + col);
      }
    }
    for (int i = 0; i < ld * ld; ++i) {
      const int row = order == row_major ? i / ld : i % ld;
      const int col = order == row_major ? i % ld : i / ld;
      ASSERT_EQ(memory[i], row < rows && col < cols ? 100 + (10 * row) + col : 1) << row << ", " << col;
    }
  }
}

TEST(view, conjugates_reads_and_writes) {
  complex<float> memory[6]{};
  const auto plain = make_tensor(memory, make_layout<2, 3>());
  conj_transpose_view(plain)(2, 1) = complex<float>(1, 2);
  EXPECT_EQ(plain(1, 2), complex<float>(1, -2));
  EXPECT_EQ(transpose_view(plain)(2, 1), complex<float>(1, -2));
  EXPECT_EQ(conj_transpose_view(conj_transpose_view(plain))(1, 2), complex<float>(1, -2));
  const complex<float> seen = conj_transpose_view(plain)(2, 1);
  EXPECT_EQ(seen, complex<float>(1, 2));
}

}  // namespace
