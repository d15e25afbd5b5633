// Combines the values of each row or column: within a thread, across a warp, and across warps in the user's buffer.
#pragma once

#include <mathdx/kernel/shuffle.hpp>
#include <mathdx/tile/place.hpp>
#include <mathdx/tile/vector.hpp>

namespace mathdx::detail {

// How a row, or a column, is spread over threads. A share is what one warp's shuffles can combine.
template <bool OfRows, class Layout>
struct reduction_plan {
  static constexpr axis across = OfRows ? Layout::tiles.cols : Layout::tiles.rows;
  static constexpr bool shuffles = Layout::tiles.lanes() == warp_threads;
  static constexpr int lanes = shuffles ? across.lanes : 1;
  static constexpr int shares = across.warps * across.lanes / lanes;
  static constexpr int share_stride = shuffles ? across.warp_stride : across.lane_stride;
  static constexpr int values = across.values();
  static constexpr bool overhangs = across.overhangs();
  static constexpr int skipped = across.skipped;
  static constexpr int length = OfRows ? Layout::rows : Layout::cols;
  static constexpr int buffer_size = shares > 1 ? shares* length : 0;

  static constexpr int offset(int value) { return OfRows ? Layout::col_offset(value) : Layout::row_offset(value); }
  static constexpr int lane_bit(int distance) { return tiling(Layout::tiles).lane_bit(OfRows, distance); }
  static MATHDX_DEVICE int first() { return OfRows ? Layout::origin().col : Layout::origin().row; }

  static MATHDX_DEVICE bool has_values(int share, int extent) {
    if (skipped == 0) return share * share_stride < extent;
    constexpr int span = lanes * across.run;
    bool found = false;
    MATHDX_UNROLL
    for (int j = 0; j < values; j += span / lanes) {
      const int begin = share * share_stride + offset(j) - skipped;
      found |= greater(begin, 0) < lesser(begin + span, extent);
    }
    return found;
  }
};

template <class T, class Layout>
struct MATHDX_KIND("reduction_buffer") share_buffer {
  static constexpr int groups = Layout::threads::count;
  static constexpr int size =
      greater(1, greater(reduction_plan<true, Layout>::buffer_size, reduction_plan<false, Layout>::buffer_size));
  T values[groups][size];
};

// A slice, or values that are no wider, can use their product's buffer.
template <class Buffer, class T, class Layout, int Needed>
concept buffer_for = !std::is_const_v<Buffer> && requires {
  requires Buffer::groups == Layout::threads::count && sizeof(Buffer) / Buffer::groups >= Needed * sizeof(T) &&
                   alignof(Buffer) >= alignof(T);
};

template <class T>
MATHDX_DEVICE T from_other_lane(const T& value, int lane_mask) {
  return shuffled(value, [&](unsigned word) MATHDX_LAMBDA { return __shfl_xor_sync(all_lanes, word, lane_mask); });
}

template <class T, class Op>
constexpr bool check_reduction() {
  constexpr bool combines = requires(Op op, const T& x) { T(op(x, x)); };
  if constexpr (!combines) misuse<"functor", "a reduction's function must combine two values of type %0", T>{};
  return combines;
}

// Ends each side of a branch that calls the user's function. If that function branches last, ptxas can leave the lanes
// apart where the sides join, and the next shuffle hangs.
template <class Layout>
MATHDX_DEVICE void rejoin_lanes() {
  if constexpr (Layout::tiles.lanes() == warp_threads) __syncwarp();
}

// Combines the caller's own values of its `i`th row or column, among the first `extent`. `op` needs no identity: unless
// it `has` any, the result means nothing.
template <bool OfRows, bool Whole, class Values, class Op, class T = typename Values::value_type,
          class Layout = typename Values::register_layout>
MATHDX_DEVICE T reduce_own(const Values& acc, int i, int extent, Op op, bool& has) {
  using plan = reduction_plan<OfRows, Layout>;
  const int room = extent - plan::first();
  const auto value_at = [&](int j) MATHDX_LAMBDA { return acc[OfRows ? Layout::index(i, j) : Layout::index(j, i)]; };
  has = Whole || (plan::skipped == 0 && room > 0);
  // Several chains, because each step waits for the one before it.
  constexpr int chains = Whole && plan::values >= 8 ? 4 : 1;
  T partial[chains];
  MATHDX_UNROLL
  for (int j = 0; j < plan::values; ++j) {
    if constexpr (plan::skipped > 0) {
      const bool inside = plan::first() + plan::offset(j) >= 0 && plan::offset(j) < room;
      if (j == 0 || inside) partial[0] = has ? T(op(partial[0], value_at(j))) : value_at(j);
      has |= inside;
    } else if (j < chains) {
      partial[j] = value_at(j);
    } else if (Whole || plan::offset(j) < room) {
      partial[j % chains] = op(partial[j % chains], value_at(j));
    }
  }
  if constexpr (chains == 4) partial[0] = op(op(partial[0], partial[1]), op(partial[2], partial[3]));
  return partial[0];
}

// The same for the caller's share.
template <bool OfRows, bool Whole, class Values, class Op, class T = typename Values::value_type,
          class Layout = typename Values::register_layout>
MATHDX_DEVICE auto reduce_share(const Values& acc, int extent, Op op) {
  using plan = reduction_plan<OfRows, Layout>;
  auto reduced = make_vector<OfRows, Layout>(T{});
  bool has = false;
  MATHDX_UNROLL
  for (int i = 0; i < reduced.size(); ++i) reduced[i] = reduce_own<OfRows, Whole>(acc, i, extent, op, has);
  // Round by round, so that the shuffles of all rows overlap.
  MATHDX_UNROLL
  for (int lanes = 1; lanes < plan::lanes; lanes *= 2) {
    const bool other_has = Whole || from_other_lane(static_cast<int>(has), plan::lane_bit(lanes)) != 0;
    MATHDX_UNROLL
    for (int i = 0; i < reduced.size(); ++i) {
      const T other = from_other_lane(reduced[i], plan::lane_bit(lanes));
      if (other_has) reduced[i] = has ? T(op(reduced[i], other)) : other;
    }
    has |= other_has;
  }
  rejoin_lanes<Layout>();
  return reduced;
}

// Every thread takes the shares in one order, so all get the same bits.
template <class Plan, class Threads, class Vector, class T, class Op>
MATHDX_DEVICE void join_shares(Vector& reduced, T* buffer, int extent, Op op) {
  const int first = Plan::first() + Plan::skipped;
  if (first % Plan::share_stride == 0) {
    reduced.transform([&](T x, int at)
                          MATHDX_LAMBDA { return buffer[first / Plan::share_stride * Plan::length + at] = x; });
  }
  Threads::sync();
  reduced.transform([&](T /*own*/, int at) MATHDX_LAMBDA {
    int share = 0;
    while (Plan::skipped > 0 && share + 1 < Plan::shares && !Plan::has_values(share, extent)) ++share;
    T result = buffer[share * Plan::length + at];
    while (++share < Plan::shares) {
      if (Plan::has_values(share, extent)) result = op(result, buffer[share * Plan::length + at]);
    }
    return result;
  });
  Threads::sync();
}

// What a tile's reduction_buffer() gives.
struct tile_buffer {};

// The forms of a kernel share this memory where they ask for as much.
template <int Bytes>
static MATHDX_DEVICE void* shared_scratch() {
  __shared__ __align__(max_vector_bytes) char bytes[Bytes];
  return bytes;
}

template <class T, class Plan, class Threads>
MATHDX_DEVICE T* own_scratch() {
  // The few values that swapped forms need for their rows fit beside the widest form's stages and store buffers.
  constexpr int few = 256, many = 2048;
  constexpr int values = Threads::count * Plan::buffer_size;
  constexpr int rounded = !Threads::has_forms ? values : values <= few ? few : greater(values, many);
  void* const all = shared_scratch<rounded * sizeof(T)>();
  return static_cast<T*>(all) + Threads::slice() * Plan::buffer_size;
}

template <class Layout, class... Buffer>
inline constexpr bool finds_buffer =
    sizeof...(Buffer) == 0 ? Layout::threads::has_forms : (std::is_same_v<const Buffer, const tile_buffer> && ...);

template <bool OfRows, class Layout, class Op>
constexpr bool check_whole_tile() {
  if constexpr (Layout::triangle != matrix_part::whole) {
    misuse<"triangle", "%0 needs all of the tile, but the product has a triangle; use reduce, or for_each with atomics",
           std::conditional_t<OfRows, words<"reduce_rows">, words<"reduce_cols">>, Op>{};
  }
  return Layout::triangle == matrix_part::whole;
}

template <bool OfRows, class T, class Layout, class Op, class... Buffer>
constexpr bool check_buffers() {
  using plan = reduction_plan<OfRows, Layout>;
  if constexpr (!check_reduction<T, Op>()) {
  } else if constexpr (!check_whole_tile<OfRows, Layout, Op>()) {
  } else if constexpr (sizeof...(Buffer) > 1 || !(finds_buffer<Layout, Buffer...> ||
                                                  (buffer_for<Buffer, T, Layout, plan::buffer_size> && ...))) {
    misuse<"functor",
           "after its function a reduction takes only a __shared__ reduction_buffer<mm> of its product, or for wider "
           "values a reduction_buffer<mm, %0>",
           T>{};
  } else if constexpr (plan::shares > 1 && sizeof...(Buffer) == 0 && !finds_buffer<Layout>) {
    misuse<
        "whole-rows", "%0, or pass a __shared__ reduction_buffer<mm>",
        std::conditional_t<OfRows, words<"reduce_rows needs each row in one warp; give a product '.whole_rows = true'">,
                           words<"reduce_cols needs each column in one warp; use per_warp or per_thread">>>{};
  } else {
    return true;
  }
  return false;
}

// Turns each warp's shares into the whole rows' or columns'.
template <bool OfRows, class Layout, class Vector, class Op, class... Buffer>
MATHDX_DEVICE void join_warps(Vector& reduced, int extent, Op op, Buffer&... buffer) {
  using held = typename Vector::value_type;
  using plan = reduction_plan<OfRows, Layout>;
  using threads = typename Layout::threads;
  if constexpr (plan::shares > 1 && finds_buffer<Layout, Buffer...>) {
    join_shares<plan, threads>(reduced, own_scratch<held, plan, threads>(), extent, op);
  } else if constexpr (plan::shares > 1) {
    if ((!__isShared(&buffer) || ...)) ptx::trap_buffer_not_shared();
    join_shares<plan, threads>(reduced, reinterpret_cast<held*>(buffer.values[threads::slice()])..., extent, op);
  }
}

template <bool OfRows, class Values, class Place, class Op, class... Buffer>
MATHDX_DEVICE auto reduce(const Values& acc, const Place& place, Op op, Buffer&... buffer) {
  using held = typename Values::value_type;
  using own_layout = typename Values::register_layout;
  using plan = reduction_plan<OfRows, own_layout>;
  auto reduced = make_vector<OfRows, own_layout>(held{});
  if constexpr (check_buffers<OfRows, held, own_layout, Op, Buffer...>() && device_pass) {
    const int extent = OfRows ? place.valid().cols : place.valid().rows;
    if (own_layout::is_thread_active()) {
      // The two paths round differently, so in a pipeline the choice must not depend on the other axis's edge.
      const bool is_whole =
          Place::in_pipeline ? extent == (OfRows ? own_layout::cols : own_layout::rows) : place.is_whole();
      reduced = !plan::overhangs && !needs_one_path<own_layout, Place> && is_whole
                    ? reduce_share<OfRows, true>(acc, extent, op)
                    : reduce_share<OfRows, false>(acc, extent, op);
    }
    join_warps<OfRows, own_layout>(reduced, extent, op, buffer...);
    // A row with no column inside the matrix has no result.
    reduced.outside = extent == 0 ? plan::length : OfRows ? place.edge().rows : place.edge().cols;
    reduced.has_edge = true;
  }
  return reduced;
}

}  // namespace mathdx::detail
