// From a stage to a matrix.
#pragma once

#include <mathdx/abi/input_state.hpp>
#include <mathdx/abi/operation_plan.hpp>
#include <mathdx/tile/atomic_put.hpp>

namespace mathdx::detail {

// A tensor map has one type, so that of i64 is signed, as max and min need. TMA adds only unsigned ones, and no f64.
constexpr bool tma_combines(combiner how, precision part) {
  if (how == combiner::add) return part != f64 && part != i64;
  return !compares_bits(how, part);
}

// One thread calls this. Its boxes make one group of stores.
template <combiner How, class Stage>
MATHDX_DEVICE void store_by_tma(const tensor_map& map, const Stage& from, position first, int batch) {
  constexpr swizzle shape = Stage::layout_type::form.panels;
  constexpr int parts = format_stored<Stage>.complex ? 2 : 1;
  constexpr int panels = shape.panels(), boxes = boxes_in(shape);
  constexpr int box_outer = shape.outer_count() / boxes, panel_values = shape.panel_values();
  constexpr auto panel_stride = static_cast<unsigned>(shape.panel_stride_bytes());
  const extents corner{first.row, first.col};
  MATHDX_UNROLL
  for (int i = 0; i < boxes * panels; ++i) {
    const int outer = i / panels * box_outer;
    const unsigned address = shared_address(from.data()) + i % panels * panel_stride + outer * shape.panel_bytes;
    const int x = (corner.along(shape.order) + i % panels * panel_values) * parts;
    if constexpr (How == combiner::replace) {
      ptx::tma_store(&map, x, corner.across(shape.order) + outer, batch, address);
    } else {
      ptx::tma_reduce<How>(&map, x, corner.across(shape.order) + outer, batch, address);
    }
  }
  ptx::tma_store_commit();
}

}  // namespace mathdx::detail
