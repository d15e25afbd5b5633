// Where an accumulator's tile lies in its matrix.
#pragma once

#include <type_traits>

#include <mathdx/core/arithmetic.hpp>
#include <mathdx/kernel/warp_record.hpp>
#include <mathdx/layout/extents.hpp>

namespace mathdx::detail {

struct tile_bounds {
  position first;
  extents inside;
};

// Of what either covers.
constexpr tile_edge joined(tile_edge x, tile_edge y) { return {lesser(x.rows, y.rows), lesser(x.cols, y.cols)}; }

// The tile that a warp of the kernel's pipeline number `Pipeline` is at.
template <int BlockWarps, int Pipeline>
using current_tile = warp_record<int4, BlockWarps, Pipeline>;

// In a pipeline, an accumulator that was given no tile lies at the `Current` one. Without a pipeline `Current` is void,
// rows and columns count in the tile, and the edge comes from the operands.
template <int Rows, int Cols, class Current = void>
class tile_place {
 public:
  static constexpr bool in_pipeline = !std::is_void_v<Current>;

  constexpr position origin() const { return first_; }
  constexpr tile_edge edge() const { return edge_; }
  constexpr extents valid() const { return edge_.inside({Rows, Cols}); }
  constexpr bool is_whole() const { return edge_.rows == 0 && edge_.cols == 0; }
  constexpr bool has_edge() const { return is_known_ || has_met_; }
  constexpr tile_edge covered_edge() const { return in_pipeline && !is_known_ ? met_ : edge_; }

  MATHDX_DEVICE void move_to(tile_bounds at) {
    first_ = at.first;
    edge_ = tile_edge::around(at.inside, {Rows, Cols});
    is_known_ = true;
  }
  // What any of the products in it covers is inside.
  MATHDX_DEVICE void cover(tile_edge other) {
    edge_ = has_edge() ? joined(edge_, other) : other;
    is_known_ = true;
  }
  // A running total has no edge of its own, and covers what the accumulators that it has met do.
  template <class Other>
  MATHDX_DEVICE void meet(const Other& other) {
    if (is_known_ || !other.has_edge()) return;
    met_ = has_met_ ? joined(met_, other.covered_edge()) : other.covered_edge();
    has_met_ = true;
    if constexpr (!in_pipeline) edge_ = met_;
  }

  MATHDX_DEVICE void forget_edge() {
    has_met_ = false;
    if constexpr (!in_pipeline) {
      edge_ = {};
      is_known_ = false;
    }
  }

  // For calls that show the place. The others treat an accumulator that has none as a whole tile, which costs nothing.
  MATHDX_DEVICE tile_place located() const {
    tile_place found = *this;
    if constexpr (in_pipeline && device_pass) {
      if (!is_known_) {
        const int4 at = Current::read();
        found.move_to({{at.x, at.y}, {at.z, at.w}});
      }
    }
    return found;
  }
  // For reductions, which see all that a running total covers.
  MATHDX_DEVICE tile_place covered() const {
    tile_place found = located();
    if (has_edge()) found.edge_ = covered_edge();
    return found;
  }
  static MATHDX_DEVICE void make_current(tile_bounds at = {{}, {Rows, Cols}}) {
    if constexpr (in_pipeline && device_pass)
      Current::write({at.first.row, at.first.col, at.inside.rows, at.inside.cols});
  }

  template <position First, extents Size>
  MATHDX_DEVICE auto slice() const {
    const tile_place whole = located();
    tile_place<Size.rows, Size.cols, Current> part;
    part.move_to({{whole.first_.row + First.row, whole.first_.col + First.col},
                  {clamped(whole.valid().rows - First.row, 0, Size.rows),
                   clamped(whole.valid().cols - First.col, 0, Size.cols)}});
    return part;
  }

 private:
  position first_{};
  tile_edge edge_{}, met_{};
  bool is_known_ = false, has_met_ = false;
};

// Two copies of so many values would spill. Code with no separate path for whole tiles lets a reduction take each value
// from `map` as it is made.
template <class Layout, class Place>
inline constexpr bool needs_one_path = Place::in_pipeline && Layout::size > 64;

}  // namespace mathdx::detail
