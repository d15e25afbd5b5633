// A reduction that runs over many tiles, in which each thread keeps its own part until the end.
#pragma once

#include <mathdx/tile/reduce.hpp>

namespace mathdx {

// One value for each row, or column, and each thread that has an element there. Only `reduce` gives a row's value.
template <class T, bool OfRows, class Layout>
class MATHDX_KIND("vector") vector_parts {
  using plan = detail::reduction_plan<OfRows, Layout>;
  using whole = tile_vector<T, detail::vector_map_of<OfRows, Layout>>;

 public:
  MATHDX_DEVICE explicit vector_parts(const T& identity) : own_(detail::make_vector<OfRows, Layout>(identity)) {}

  // x = f(x, others...) on each part, where the others are vectors.
  template <class F, class... Others>
  MATHDX_OPERATION("vector.transform")
  MATHDX_DEVICE void transform(F&& f, const Others&... others) { own_.transform(f, others...); }

  // Whether f(x, others...) holds for any part in the caller's warp. All of its lanes get the same answer.
  template <class F, class... Others>
  MATHDX_OPERATION("parts.any")
  MATHDX_DEVICE bool any(F&& f, const Others&... others) const {
    bool holds = false;
    if constexpr (plan::shares > 1 || !plan::shuffles) {
      detail::misuse<
          "whole-rows", "any needs each %0 in one whole warp%1",
          std::conditional_t<OfRows, detail::words<"row">, detail::words<"column">>,
          std::conditional_t<OfRows, detail::words<"; add '.whole_rows = true'">, detail::words<"; use per_warp">>,
          F>{};
    } else if constexpr (detail::device_pass) {
      whole copy = own_;
      copy.transform(
          [&](T x, const typename Others::value_type&... more) MATHDX_LAMBDA {
            holds |= static_cast<bool>(f(x, more...));
            return x;
          },
          others...);
      return Layout::is_thread_active() && __any_sync(detail::all_lanes, holds) != 0;
    }
    return holds;
  }

  template <class Op, class... Buffer>
  MATHDX_OPERATION("parts.reduce")
  MATHDX_DEVICE whole reduce(Op op, Buffer&&... buffer) const {
    whole all = own_;
    if constexpr (detail::check_buffers<OfRows, T, Layout, Op, std::remove_reference_t<Buffer>...>() &&
                  detail::device_pass) {
      if (Layout::is_thread_active()) {
        MATHDX_UNROLL
        for (int i = 0; i < all.size(); ++i) {
          MATHDX_UNROLL
          for (int lanes = 1; lanes < plan::lanes; lanes *= 2)
            all[i] = op(all[i], detail::from_other_lane(all[i], plan::lane_bit(lanes)));
        }
        detail::rejoin_lanes<Layout>();
      }
      detail::join_warps<OfRows, Layout>(all, plan::across.extent, op, buffer...);
    }
    return all;
  }

  // For accumulator::reduce_into.
  template <class Values, class Place, class Op>
  friend MATHDX_DEVICE void take_into(vector_parts& parts, const Values& values, const Place& place, Op op) {
    parts.take(values, place, op);
  }

 private:
  template <class Values, class Place, class Op>
  MATHDX_DEVICE void take(const Values& values, const Place& place, Op op) {
    using from = typename Values::register_layout;
    if constexpr (!detail::check_vector_of<whole, from>() || !detail::check_reduction<T, Op>()) {
    } else if constexpr (!std::is_same_v<T, typename Values::value_type>) {
      detail::misuse<"value-type", "the parts hold %0, but the accumulator holds %1", T, typename Values::value_type>{};
    } else if constexpr (detail::check_whole_tile<OfRows, from, Op>() && detail::device_pass) {
      const detail::extents valid = place.valid();
      if (from::is_thread_active()) {
        if (!detail::reduction_plan<OfRows, from>::overhangs && valid.rows == from::rows && valid.cols == from::cols) {
          take_values<true>(values, valid, op);
        } else {
          take_values<false>(values, valid, op);
        }
      }
      const unsigned outside = OfRows ? place.edge().rows : place.edge().cols;
      own_.outside = own_.has_edge ? detail::lesser(own_.outside, outside) : outside;
      own_.has_edge = true;
    }
  }

  template <bool IsWhole, class Values, class Op>
  MATHDX_DEVICE void take_values(const Values& values, detail::extents valid, Op op) {
    using map = typename whole::vector_map;
    const int room = (OfRows ? valid.rows : valid.cols) - map::first();
    MATHDX_UNROLL
    for (int i = 0; i < own_.size(); ++i) {
      bool has = false;
      const T part = detail::reduce_own<OfRows, IsWhole>(values, i, OfRows ? valid.cols : valid.rows, op, has);
      if (has && (IsWhole || map::offset(i) < room)) own_[i] = op(own_[i], part);
    }
    detail::rejoin_lanes<typename Values::register_layout>();
  }

  whole own_;
};

}  // namespace mathdx
