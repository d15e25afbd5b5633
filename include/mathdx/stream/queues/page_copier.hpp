// Copies tiles of a paged view by cp.async, and keeps a part of its table in registers.
#pragma once

#include <mathdx/stream/queues/tile_copier.hpp>

namespace mathdx::detail {

// A push that reads the table waits about as long as a tile takes to arrive, whatever the queue's depth. So each lane
// keeps one of 32 entries in a row, which serve several tiles.
template <stage_format Own, class View>
class page_copier {
  static constexpr arrangement order = Own.layout.order;
  static constexpr int bytes = Own.kind.bytes(), chunk_values = max_vector_bytes / bytes;
  // A line is a row or column along the order.
  static constexpr int lines = order == row_major ? Own.layout.rows : Own.layout.cols;
  static constexpr int line_values = order == row_major ? Own.layout.cols : Own.layout.rows;
  static constexpr int line_chunks = line_values / chunk_values;

 public:
  using state = viewed_source;

  // Each warp takes as many whole lines, and each lane finds where one of them lies.
  static constexpr bool serves(int threads) {
    using pages = map_chain<order == row_major ? map_kind::row_pages : map_kind::col_pages>;
    constexpr bool is_plain = !View::scaling_type::exists && !coded<std::remove_const_t<typename View::stored_type>>;
    return std::is_same_v<typename View::maps_type, pages> && is_plain && line_values % chunk_values == 0 &&
           warp_threads % line_chunks == 0 && threads % warp_threads == 0 && lines <= threads &&
           lines * line_chunks % threads == 0;
  }

  template <class Range, class Stage, int Threads>
  MATHDX_DEVICE void copy(const state& source, const Stage& to, wanted_tile wanted, copiers<Threads> who) {
    constexpr int warp_lines = lines / (Threads / warp_threads), lines_at_once = warp_threads / line_chunks;
    const index_map& map = source.view.maps[0];
    const extents first{wanted.first.row, wanted.first.col};
    const unsigned lane = who.rank % warp_threads, warp_first = who.rank / warp_threads * warp_lines;
    const unsigned from_line = greater(first.across(order), 0) + warp_first;
    const bool splits_chunks = cuts_along<Range, order> && first.along(order) % chunk_values != 0;
    if (splits_chunks || wanted.batch != batch_ || from_line < first_line_ || from_line + warp_lines > end_line_) {
      if (splits_chunks || source.way != load_way::copies || !has_batch(source, wanted.batch))
        return view_copier<Own, View>::template copy<Range, false>(source, to, wanted, who);
      read_table(source.view, wanted.batch, from_line, lane);
    }
    const unsigned own_line = lane % warp_lines;
    const int stored_line =
        look_up(map, from_line + own_line, static_cast<int>(warp_first + own_line) < wanted.inside.across(order));

    const int along = static_cast<int>(lane % line_chunks) * chunk_values;
    const char* const start = values_ + static_cast<long long>(first.along(order) + along) * bytes;
    const auto copy_lines = [&](unsigned nth, auto put) MATHDX_LAMBDA {
      const int line = __shfl_sync(all_lanes, stored_line, static_cast<int>(nth + lane / line_chunks));
      // The swizzle repeats, which leaves few addresses to work out.
      const position near = position_in<order>(static_cast<int>(warp_first + nth % period + lane / line_chunks), along);
      const position further = position_in<order>(static_cast<int>(nth - nth % period), 0);
      put(shared_address(to.data()) + to.layout()(near.row, near.col) * bytes +
              to.layout()(further.row, further.col) * bytes,
          start + static_cast<unsigned long long>(static_cast<unsigned>(line)) * line_bytes_, line >= 0);
    };
    if (wanted.inside.along(order) == line_values) {
      MATHDX_UNROLL
      for (int nth = 0; nth < warp_lines; nth += lines_at_once) {
        copy_lines(nth, [](unsigned own, const char* from, bool exists)
                            MATHDX_LAMBDA { ptx::cp_async_or_zeros(own, from, exists); });
      }
    } else {
      const int own_bytes = clamped(wanted.inside.along(order) - along, 0, chunk_values) * bytes;
#pragma nounroll
      for (int nth = 0; nth < warp_lines; nth += lines_at_once) {
        copy_lines(nth, [&](unsigned own, const char* from, bool exists)
                            MATHDX_LAMBDA { ptx::cp_async<max_vector_bytes>(own, from, exists ? own_bytes : 0); });
      }
    }
  }

 private:
  static constexpr unsigned period = 8;
  // Stays outside the stored matrix with any place in a page added.
  static constexpr unsigned no_page = 1U << 31;

  // From the page of `line` on.
  MATHDX_DEVICE void read_table(const view_state& view, int batch, unsigned line, unsigned lane) {
    const index_map& map = view.maps[0];
    const matrix_view<char>& stored = view.stored.view;
    const number sequence = map.size.rows == 1 ? 0 : batch, page = map.page_divisor.quotient_of(line);
    const number entry =
        map.table[sequence * map.strides.row + lesser<number>(page + lane, map.size.cols - 1) * map.strides.col];
    batch_ = batch;
    length_ = map.lengths[sequence];
    first_line_ = static_cast<unsigned>(page * map.page);
    end_line_ = static_cast<unsigned>(lesser<number>((page + warp_threads) * map.page, UINT32_MAX));
    page_start_ = entry >= 0 && entry * map.page < map.bound ? static_cast<unsigned>(entry * map.page) : no_page;
    values_ = stored.data + (stored.batch_count == 1 ? 0 : batch * stored.batch_stride) * bytes;
    line_bytes_ = static_cast<unsigned>(stored.ld) * bytes;  // `launch` has seen that they fit
  }

  // Where the line is stored, or -1.
  MATHDX_DEVICE int look_up(const index_map& map, unsigned line, bool is_wanted) const {
    const unsigned further = line - first_line_, page = map.page_divisor.quotient_of(further);
    const unsigned place = __shfl_sync(all_lanes, page_start_, static_cast<int>(page)) + (further - page * map.page);
    const bool exists = is_wanted && static_cast<int>(line) < length_ && place < static_cast<unsigned>(map.bound);
    return exists ? static_cast<int>(place) : -1;
  }

  // The lanes know where the lines from `first_line_` to `end_line_` of one batch lie.
  int batch_ = 0, length_ = 0;
  unsigned first_line_ = 0, end_line_ = 0, page_start_ = 0;
  const char* values_ = nullptr;
  unsigned line_bytes_ = 0;
};

}  // namespace mathdx::detail
