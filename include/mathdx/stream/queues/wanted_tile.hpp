// Which part of its source a push asks for.
#pragma once

#include <mathdx/abi/input_state.hpp>

namespace mathdx {
namespace detail {

// `count` rows or columns of a source from `first` on. A negative `first` leaves none.
template <bool OfRows>
struct source_range {
  int first = 0, count = 0;

  constexpr source_range(whole_number auto from, whole_number auto length)
      : first(clamped_int(to_element<number>(from))), count(clamped_int(to_element<number>(length))) {}
};

struct whole_source_range {};

template <class T>
concept any_range = std::is_same_v<T, whole_source_range> || std::is_same_v<T, source_range<true>> ||
                    std::is_same_v<T, source_range<false>>;

template <class Range, arrangement Order>
inline constexpr bool cuts_across = std::is_same_v<Range, source_range<Order == row_major>>;
template <class Range, arrangement Order>
inline constexpr bool cuts_along = std::is_same_v<Range, source_range<Order != row_major>>;

struct wanted_tile {
  position first;
  extents inside;  // all else is zeros
  int batch = 0;
};

// One direction of a wanted tile.
struct tile_span {
  int first, inside;
};

// Tiles far outside any matrix become ones just outside, whose coordinates fit an int.
template <int Extent, class Index>
MATHDX_DEVICE tile_span span_of_tile(Index index, int length) {
  using wide = std::conditional_t<std::is_same_v<Index, int>, int, number>;
  const int first = static_cast<int>(clamped<wide>(to_element<number>(index), -1, INT32_MAX / Extent - 1)) * Extent;
  return {first, first < 0 ? 0 : clamped(length - first, 0, Extent)};
}

template <int Extent, bool OfRows, class Index, class Range>
MATHDX_DEVICE tile_span span_in(Index index, long long all, Range range) {
  if constexpr (std::is_same_v<Range, source_range<OfRows>>) {
    const int length = range.first < 0 ? 0 : greater(lesser(range.count, static_cast<int>(all) - range.first), 0);
    const tile_span own = span_of_tile<Extent>(index, length);
    return {own.inside > 0 ? range.first + own.first : -Extent, own.inside};
  } else {
    return span_of_tile<Extent>(index, static_cast<int>(all));
  }
}

template <class Stage, class I, class J, class Range>
MATHDX_DEVICE wanted_tile tile_in(const matrix_view<char>& all, I i, J j, long long batch, Range range) {
  const tile_span down = span_in<Stage::rows, true>(i, all.rows, range);
  const tile_span across = span_in<Stage::cols, false>(j, all.cols, range);
  return {{down.first, across.first},
          {down.inside, across.inside},
          static_cast<int>(clamped<long long>(batch, -1, INT32_MAX - 1))};
}

// One batch serves every index.
MATHDX_DEVICE bool has_batch(const source_state& source, int batch) {
  const long long count = source.input.given.view.batch_count;
  return source.skipped_batches == 0 && (count == 1 || (batch >= 0 && batch < count));
}

}  // namespace detail

using row_range = detail::source_range<true>;
using col_range = detail::source_range<false>;

}  // namespace mathdx
