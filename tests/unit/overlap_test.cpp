// Whether matrices share memory, against a list of their bytes.
#include "../../runtime/launch/overlap.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace {

using namespace mathdx;
using detail::raw_matrix;

char* address(long long offset) { return reinterpret_cast<char*>((1LL << 44) + offset); }

std::set<const char*> bytes_in(const raw_matrix& m) {
  std::set<const char*> found;
  for (long long batch = 0; batch < m.view.batch_count; ++batch) {
    for (long long i = 0; i < m.view.rows * m.view.cols; ++i) {
      const long long element =
          batch * m.view.batch_stride + i / m.view.cols * m.view.row_stride() + i % m.view.cols * m.view.col_stride();
      for (int byte = 0; byte < m.kind.bytes(); ++byte) found.insert(m.view.data + element * m.kind.bytes() + byte);
    }
  }
  return found;
}

TEST(overlap, agrees_with_a_list_of_bytes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  const auto between = [&](int low, int high) { return std::uniform_int_distribution(low, high)(random); };
  const auto draw = [&] {
    const precision types[] = {i8, f16, f32};
    const matrix_view<char> view{address(4LL * between(0, 40)), between(0, 4), between(1, 4),
                                 between(0, 1) == 0 ? row_major : col_major, 4LL * between(1, 5)};
    return raw_matrix{view.batched(between(1, 3), between(-40, 40)), {types[between(0, 2)]}};
  };
  int overlapping = 0;
  constexpr int rounds = 20000;
  for (int round = 0; round < rounds; ++round) {
    const raw_matrix x = draw();
    const raw_matrix y = draw();
    const std::set<const char*> of_x = bytes_in(x);
    const bool expected = std::ranges::any_of(bytes_in(y), [&](const char* byte) { return of_x.contains(byte); });
    ASSERT_EQ(overlaps(x, y), expected) << "round " << round;
    overlapping += expected ? 1 : 0;
  }
  EXPECT_GT(overlapping, rounds / 10);
  EXPECT_LT(overlapping, rounds * 9 / 10);
}

TEST(overlap, of_huge_matrices_that_interleave) {
  constexpr long long rows = 1LL << 30;
  const raw_matrix left{{address(0), rows, 64, row_major, 128}, {i8}};
  EXPECT_FALSE(overlaps(left, {{address(64), rows, 64, row_major, 128}, {i8}}));
  EXPECT_FALSE(overlaps(left, {{address(64), rows / 2, 64, row_major, 384}, {i8}}));
  EXPECT_TRUE(overlaps(left, {{address(64), rows, 65, row_major, 128}, {i8}}));
  EXPECT_TRUE(overlaps(left, detail::bytes_at(address(128 * (rows - 1) + 63), 1)));
}

TEST(overlap, same_elements_ignores_strides_that_are_never_taken) {
  const raw_matrix row{{address(0), 1, 8, row_major, 8}, {f32}};
  EXPECT_TRUE(same_elements(row, {{address(0), 1, 8, col_major, 1}, {i32}}));
  EXPECT_FALSE(same_elements(row, {{address(0), 1, 8, col_major, 2}, {f32}}));
  EXPECT_FALSE(same_elements(row, {{address(0), 1, 8, row_major, 8}, {f16}}));
  EXPECT_FALSE(same_elements(row, {row.view.batched(2, 8), {f32}}));
}

}  // namespace
