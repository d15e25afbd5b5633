// Walks an accumulator that tiles of several widths share. It is cut into pieces at those widths, so that a narrow tile
// skips the other registers and tests no single value.
#pragma once

#include <mathdx/tile/fragment.hpp>

namespace mathdx::detail {

// Extents or a position as the instructions see them.
struct down_across {
  int down, across;
};

template <class Layout>
constexpr down_across as_multiplied(int rows, int cols) {
  return Layout::tiles.is_transposed ? down_across{cols, rows} : down_across{rows, cols};
}

// Calls visit(first, end), which are constants that count blocks, on the pieces that start within `extent`.
template <class Layout, int First = 0, class Visit>
MATHDX_DEVICE void for_each_piece(int extent, Visit visit) {
  constexpr axis across = Layout::tiles.across();
  constexpr int end = Layout::tiles.piece_ends == 0 ? across.blocks : Layout::tiles.piece_end(First);
  visit(std::integral_constant<int, First>{}, std::integral_constant<int, end>{});
  if constexpr (end < across.blocks) {
    if (end * across.block_stride < extent) for_each_piece<Layout, end>(extent, visit);
  }
}

// The end of a piece that lies nearest to the middle, or `end` if there is only one piece.
constexpr int middle_piece_end(const tiling& tiles, int first, int end) {
  const auto distance = [&](int block) { return greater(2 * block - first - end, first + end - 2 * block); };
  int best = end;
  for (int block = first + 1; block < end; ++block) {
    if ((tiles.piece_ends >> (block - 1) & 1) != 0 && distance(block) < distance(best)) best = block;
  }
  return best;
}

// The same in fewer, longer spans, because loads cannot overlap across a branch. Calls whole(first, end) on those that
// lie within `extent`, and then last(first, end) on the piece that it ends in, if any is left.
template <class Layout, int First = 0, int End = Layout::tiles.across().blocks, class Whole, class Last>
MATHDX_DEVICE void for_each_span_of_pieces(int extent, Whole whole, Last last) {
  constexpr int middle = middle_piece_end(tiling(Layout::tiles), First, End);
  constexpr int reach = middle * Layout::tiles.across().block_stride;
  if constexpr (middle == End) {
    last(std::integral_constant<int, First>{}, std::integral_constant<int, End>{});
  } else if (reach <= extent) {
    whole(std::integral_constant<int, First>{}, std::integral_constant<int, middle>{});
    if (reach < extent) for_each_span_of_pieces<Layout, middle, End>(extent, whole, last);
  } else {
    for_each_span_of_pieces<Layout, First, middle>(extent, whole, last);
  }
}

// The caller's values in some blocks, from its row `Down` on. Its rows nest, so that a later one takes what an earlier
// one has loaded. Unless it `Tests`, all of the blocks' columns are inside.
template <class Layout, int First, int End, bool Tests, int Down = 0, class Visit>
MATHDX_DEVICE void visit_piece(position first, down_across room, Visit& visit) {
  constexpr bool is_transposed = Layout::tiles.is_transposed;
  constexpr int down = Layout::tiles.down().offset(Down);
  constexpr int run = Layout::tiles.across().run;
  if (down >= room.down) return;
  MATHDX_UNROLL
  for (int j = First * run; j < End * run; ++j) {
    const int across = is_transposed ? Layout::row_offset(j) : Layout::col_offset(j);
    if (Tests && across >= room.across) continue;
    if constexpr (is_transposed) {
      visit(Layout::index(j, Down), first.row + across, first.col + down);
    } else {
      visit(Layout::index(Down, j), first.row + down, first.col + across);
    }
  }
  if constexpr (Down + 1 < Layout::tiles.down().values())
    visit_piece<Layout, First, End, Tests, Down + 1>(first, room, visit);
}

// Calls visit(index, row, col) on each of the caller's values inside `valid`.
template <class Layout, class Visit>
MATHDX_DEVICE void for_each_value_by_pieces(extents valid, Visit visit) {
  const position first = Layout::template origin<true>();
  const int extent = as_multiplied<Layout>(valid.rows, valid.cols).across;
  const down_across room = as_multiplied<Layout>(valid.rows - first.row, valid.cols - first.col);
  for_each_span_of_pieces<Layout>(
      extent,
      [&](auto begin, auto end) MATHDX_LAMBDA {
        visit_piece<Layout, decltype(begin)::value, decltype(end)::value, false>(first, room, visit);
      },
      [&](auto begin, auto end) MATHDX_LAMBDA {
        visit_piece<Layout, decltype(begin)::value, decltype(end)::value, true>(first, room, visit);
      });
}

}  // namespace mathdx::detail
