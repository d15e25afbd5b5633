// Stores to global memory for which lanes trade values, so that each fills whole sectors.
#pragma once

#include <mathdx/tile/own_values.hpp>

namespace mathdx::detail {

// A warp's store would cover only 16 bytes of a row or column of 16-bit values, half of what global memory moves at a
// time. So neighbouring lanes trade pairs of values, and each stores a run of this length.
template <class Tensor>
inline constexpr int traded_run = Tensor::layout_type::order == row_major ? 4 : 2;

template <class Layout, class Tensor>
inline constexpr bool trades_pairs =
    Tensor::layout_type::global &&
    (Tensor::layout_type::linear ||
     (is_mapped<typename Tensor::layout_type> && Tensor::layout_type::order == row_major)) &&
    format_stored<Tensor>.bytes() == 2 && !format_stored<Tensor>.complex && Layout::tiles.rows.step == 8 &&
    (Tensor::layout_type::order == col_major || Layout::tiles.cols.blocks % 2 == 0) && !Layout::tiles.overhangs() &&
    Tensor::layout_type::may_have_runs(traded_run<Tensor>);

template <class Tensor, class Value>
MATHDX_DEVICE unsigned packed_pair(Value value_at, int index) {
  return same_bits<unsigned>(
      narrow_run<format_stored<Tensor>, 2>([&](int nth) MATHDX_LAMBDA { return value_at(index + nth); }));
}

// Of a block's two halves, lanes with an even row store the upper and the others the lower.
template <class Layout, class Tensor, class Value, class Put>
MATHDX_DEVICE void write_traded_columns(const Tensor& t, Value value_at, Put put) {
  const position first = Layout::origin();
  const bool odd = (first.row & 1) != 0;
  const auto own = shifted(t, first.row + (odd ? 7 : 0), first.col);
  MATHDX_UNROLL
  for (int j = 0; j < Layout::col_values; j += 2) {
    MATHDX_UNROLL
    for (int i = 0; i < Layout::row_values; i += 2) {
      const unsigned top = packed_pair<Tensor>(value_at, Layout::index(i, j));
      const unsigned bottom = packed_pair<Tensor>(value_at, Layout::index(i + 1, j));
      const unsigned traded = __shfl_xor_sync(all_lanes, odd ? top : bottom, 4);
      const unsigned upper = odd ? traded : top;
      const unsigned lower = odd ? bottom : traded;
      put(address_of<2>(own, Layout::row_offset(i), 4 * j), (upper & 0xffff) | lower << 16);
      put(address_of<2>(own, Layout::row_offset(i), 4 * j + 1), upper >> 16 | (lower & 0xffff0000));
    }
  }
}

// A function that puts four values in a row, `further` columns after the caller's row value i and column value j.
template <class Layout, class Tensor, class Put>
MATHDX_DEVICE auto run_putter(const Tensor& t, int further, Put put) {
  if constexpr (is_mapped<typename Tensor::layout_type>) {
    return [own = own_view<Layout, Tensor>(t, further), put](int i, int j, const auto& words) MATHDX_LAMBDA {
      const auto values = same_bits<run<format_stored<Tensor>, 4>>(words);
      own.template write<4>(Layout::index(i, j), [&](int nth) MATHDX_LAMBDA { return values.values[nth]; }, put);
    };
  } else {
    unsigned rank = Layout::threads::rank();
    // Or a loop of the user's own over tiles would hold registers for it.
    if constexpr (!Layout::grouping.is_pipelined) ptx::pin(rank);
    const position first = Layout::origin_of(rank);
    return [own = shifted(t, first.row, first.col + further), put](int i, int j, const auto& words)
               MATHDX_LAMBDA { put(address_of<4>(own, Layout::row_offset(i), 4 * j), words); };
  }
}

// Of two neighbouring blocks of columns, even lanes store the first and odd lanes the second. The tile may lack rows.
template <class Layout, class Tensor, class Value, class Put>
MATHDX_DEVICE void write_traded_rows(const Tensor& t, Value value_at, Put put) {
  const int room = Tensor::layout_type::bounded ? t.layout().valid().rows - Layout::origin().row : Layout::rows;
  const bool odd = (Layout::threads::rank() & 1) != 0;
  const auto put_words = run_putter<Layout>(t, odd ? 6 : 0, put);
  MATHDX_UNROLL
  for (int i = 0; i < Layout::row_values; ++i) {
    MATHDX_UNROLL
    for (int j = 0; j < Layout::col_values; j += 4) {
      const unsigned left = packed_pair<Tensor>(value_at, Layout::index(i, j));
      const unsigned right = packed_pair<Tensor>(value_at, Layout::index(i, j + 2));
      const unsigned traded = __shfl_xor_sync(all_lanes, odd ? left : right, 1);
      const unsigned words[2] = {odd ? traded : left, odd ? right : traded};
      if (Layout::row_offset(i) < room) put_words(i, j, words);
    }
  }
}

// Four lanes turn their pairs of neighbours into values that are four apart.
MATHDX_DEVICE void spread_pairs(unsigned& first, unsigned& second) {
  const unsigned lane = thread_in_block() % 4;
  const auto from = [&](bool is_upper) { return static_cast<int>(lane / 2 + (is_upper ? 2 : 0)); };
  const bool is_odd = lane % 2 != 0;
  const unsigned x = __shfl_sync(all_lanes, lane < 2 ? first : second, from(is_odd), 4);
  const unsigned y = __shfl_sync(all_lanes, lane < 2 ? second : first, from(!is_odd), 4);
  first = is_odd ? y : x;
  second = is_odd ? x : y;
}

// Where no access takes a lane's pair, each store would fill only every other element of its sectors.
template <class Layout, class Tensor>
inline constexpr bool spreads_pairs =
    Tensor::layout_type::global && Tensor::layout_type::linear && !Tensor::layout_type::bounded &&
    Tensor::layout_type::order == row_major && format_stored<Tensor>.bytes() >= 4 && Layout::tiles.rows.step == 8 &&
    Layout::tiles.rows.skipped == 0 && Layout::tiles.cols.skipped == 0 && register_runs<Layout, Tensor>::length == 1;

template <class Layout, class Tensor, class Value>
MATHDX_DEVICE void write_spread_pairs(const Tensor& t, Value value_at) {
  constexpr format kind = format_stored<Tensor>;
  using words = run<format{u32}, kind.bytes() / 4>;
  position first = Layout::origin();
  first.col -= static_cast<int>(Layout::threads::rank() % 4);
  const auto own = shifted(t, first.row, first.col);
  MATHDX_UNROLL
  for (int pair = 0; pair < Layout::size; pair += 2) {
    words both[] = {same_bits<words>(narrow<kind>(value_at(pair))), same_bits<words>(narrow<kind>(value_at(pair + 1)))};
    MATHDX_UNROLL
    for (int i = 0; i < kind.bytes() / 4; ++i) spread_pairs(both[0].values[i].parts[0], both[1].values[i].parts[0]);
    MATHDX_UNROLL
    for (int i = 0; i < 2; ++i) {
      const position at{Layout::offset(pair).row, Layout::offset(pair).col + 4 * i};
      if (first.row + at.row < Layout::rows && first.col + at.col < Layout::cols)
        write_run<1>(own, at.row, at.col, [&](int) MATHDX_LAMBDA { return same_bits<element<kind>>(both[i]); });
    }
  }
}

// A thread may use its own elements before and after with no barrier, although another lane stores them.
template <class Layout, class Tensor, class Value, class Put = plain_put>
MATHDX_DEVICE void write_for_other_lanes(const Tensor& t, Value value_at, Put put = {}) {
  __syncwarp();
  if constexpr (spreads_pairs<Layout, Tensor>) {
    write_spread_pairs<Layout>(t, value_at);
  } else if constexpr (Tensor::layout_type::order == row_major) {
    write_traded_rows<Layout>(t, value_at, put);
  } else {
    write_traded_columns<Layout>(t, value_at, put);
  }
  __syncwarp();
}

}  // namespace mathdx::detail
