// Combines the sums of each row or column: within a thread, across a warp, and across warps in the user's buffer.
#pragma once

#include <mathdx/tile/place.hpp>
#include <mathdx/tile/vector.hpp>

namespace mathdx::detail {

// How a row, or a column, is spread over threads. A share is what one warp's shuffles can combine.
template <bool OfRows, class Layout>
struct reduction_plan {
  static constexpr axis across = OfRows ? Layout::tiles.cols : Layout::tiles.rows;
  static constexpr bool shuffles = Layout::tiles.lanes() == warp_threads;
  static constexpr int lanes = shuffles ? across.lanes : 1;
  static constexpr int lane_step = OfRows ? 1 : Layout::tiles.cols.lanes;
  static constexpr int shares = across.warps * across.lanes / lanes;
  static constexpr int share_stride = shuffles ? across.warp_stride : across.lane_stride;
  static constexpr int values = across.values();
  static constexpr bool overhangs = across.overhangs();
  static constexpr int length = OfRows ? Layout::rows : Layout::cols;
  static constexpr int buffer_size = shares > 1 ? shares* length : 0;

  static constexpr int offset(int value) { return OfRows ? Layout::col_offset(value) : Layout::row_offset(value); }
  static MATHDX_DEVICE int first() { return OfRows ? Layout::origin().col : Layout::origin().row; }
};

template <class T, class Layout>
struct MATHDX_KIND("reduction_buffer") share_buffer {
  static constexpr int size =
      greater(1, greater(reduction_plan<true, Layout>::buffer_size, reduction_plan<false, Layout>::buffer_size));
  T values[Layout::threads::block_threads / Layout::threads::threads][size];
};

template <class T>
MATHDX_DEVICE T from_other_lane(const T& value, int lane_mask) {
  struct words {
    unsigned word[sizeof(T) / 4];
  };
  auto raw = same_bits<words>(value);
  MATHDX_UNROLL
  for (unsigned& word : raw.word) word = __shfl_xor_sync(all_lanes, word, lane_mask);
  return same_bits<T>(raw);
}

// Combines the caller's share of the first `extent` sums. `op` needs no identity: `has` tracks empty parts.
template <bool OfRows, bool Whole, class T, class Layout, class Op>
MATHDX_DEVICE auto reduce_share(const fragment<T, Layout>& sums, int extent, Op op) {
  using plan = reduction_plan<OfRows, Layout>;
  const int room = extent - plan::first();
  auto reduced = make_vector<OfRows, Layout>(T{});
  MATHDX_UNROLL
  for (int i = 0; i < reduced.size(); ++i) {
    const auto sum_at = [&](int j) MATHDX_LAMBDA { return sums[OfRows ? Layout::index(i, j) : Layout::index(j, i)]; };
    bool has = Whole || room > 0;
    // Several chains, because each step waits for the one before it.
    constexpr int chains = Whole && plan::values >= 8 ? 4 : 1;
    T partial[chains];
    MATHDX_UNROLL
    for (int j = 0; j < plan::values; ++j) {
      if (j < chains) {
        partial[j] = sum_at(j);
      } else if (Whole || plan::offset(j) < room) {
        partial[j % chains] = op(partial[j % chains], sum_at(j));
      }
    }
    T result = partial[0];
    if constexpr (chains == 4) result = op(op(partial[0], partial[1]), op(partial[2], partial[3]));
    MATHDX_UNROLL
    for (int lanes = 1; lanes < plan::lanes; lanes *= 2) {
      const T other = from_other_lane(result, lanes * plan::lane_step);
      if (Whole || from_other_lane(static_cast<int>(has), lanes * plan::lane_step) != 0) {
        result = has ? op(result, other) : other;
        has = true;
      }
    }
    reduced[i] = result;
  }
  return reduced;
}

// Every thread takes the shares in one order, so all get the same bits.
template <class Plan, class Threads, class Vector, class T, class Op>
MATHDX_DEVICE void join_shares(Vector& reduced, T* buffer, int extent, Op op) {
  const int first = Plan::first();
  if (first % Plan::share_stride == 0) {
    reduced.transform([&](T x, int at)
                          MATHDX_LAMBDA { return buffer[first / Plan::share_stride * Plan::length + at] = x; });
  }
  Threads::sync();
  reduced.transform([&](T /*own*/, int at) MATHDX_LAMBDA {
    T result = buffer[at];
    for (int share = 1; share < Plan::shares && share * Plan::share_stride < extent; ++share) {
      result = op(result, buffer[share * Plan::length + at]);
    }
    return result;
  });
  Threads::sync();
}

template <bool OfRows, class T, class Layout, class Place, class Op, class... Buffer>
MATHDX_DEVICE auto reduce(const fragment<T, Layout>& sums, const Place& place, Op op, Buffer&... buffer) {
  using plan = reduction_plan<OfRows, Layout>;
  using threads = typename Layout::threads;
  auto reduced = make_vector<OfRows, Layout>(T{});
  if constexpr (!requires { T(op(sums[0], sums[0])); }) {
    misuse<"functor", "a reduction's function must combine two values of type %0", T>{};
  } else if constexpr (sizeof...(Buffer) > 1 || !(std::is_same_v<Buffer, share_buffer<T, Layout>> && ...)) {
    misuse<"functor", "after its function a reduction takes only a __shared__ reduction_buffer<mm> of its product",
           T>{};
  } else if constexpr (plan::shares > 1 && sizeof...(Buffer) == 0) {
    misuse<"whole-rows", "%0, or pass a __shared__ reduction_buffer<mm>",
           std::conditional_t<OfRows, words<"reduce_rows needs each row in one warp; add '.whole_rows = true'">,
                              words<"reduce_cols needs each column in one warp; use per_warp or per_thread">>>{};
  } else if constexpr (device_pass) {
    const int extent = OfRows ? place.valid().cols : place.valid().rows;
    if (Layout::is_thread_active()) {
      reduced = !plan::overhangs && place.is_whole() ? reduce_share<OfRows, true>(sums, extent, op)
                                                     : reduce_share<OfRows, false>(sums, extent, op);
    }
    if constexpr (plan::shares > 1) {
      join_shares<plan, threads>(reduced, buffer.values[threads::member() ? threads::index() : 0]..., extent, op);
    }
  }
  return reduced;
}

}  // namespace mathdx::detail
