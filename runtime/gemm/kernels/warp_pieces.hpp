// Where a warp's pieces lie in a tile, and how they reach D and aux through its two buffers.
#pragma once

#include "piece.hpp"

namespace mathdx::detail::gemm {

// Each store is a group of its own, and the first buffer is never in a tile's last group.
template <class Op, class Stored>
class warp_pieces : pipeline_tile<Op, Stored> {
  using layout = typename Op::accumulator_type::register_layout;
  using writer = chunk_writer<Op, tensor<Stored, detail::layout<window_form(layout::rows, layout::cols, row_major)>>>;

 public:
  static constexpr format output = format_in<Stored>, half = fused_bias(output);
  static constexpr bool is_scaled = is_fp8(output.part);
  static constexpr int count = layout::size / piece_size, in_row = layout::cols / piece_cols;
  static constexpr int warps = warpgroup_threads / warp_threads;
  static_assert(!layout::tiles.is_transposed && layout::cols % piece_cols == 0 && count % form_store_buffers == 0 &&
                count <= warps && layout::rows == count / in_row * warps * piece_rows);

  tile_origin tile = this->origin();
  unsigned lane = ptx::fresh_lane() % warp_threads;
  // Adding the first lane's zero keeps what follows from these out of the registers of the K loop.
  unsigned block_warp = from_first_lane(threadIdx.x / warp_threads + lane), warp = block_warp % warps;
  unsigned buffers = from_first_lane(
      shared_address(this->memory().store_buffers_of(this->state(), 0, block_warp, form_store_buffers)) + lane);

  MATHDX_DEVICE warp_pieces(const pipeline_tile<Op, Stored>& whole, const training_epilogue& fused)
      : warp_pieces::pipeline_tile(whole), fused_(fused) {}

  MATHDX_DEVICE piece piece_at(unsigned nth, unsigned of_warp) const {
    const auto row = static_cast<int>((nth / in_row * warps + of_warp) * piece_rows);
    const auto col = static_cast<int>(nth % in_row * piece_cols);
    return {{row, col}, {tile.inside.rows - row, tile.inside.cols - col}, lane};
  }
  MATHDX_DEVICE piece piece_at(unsigned nth) const { return piece_at(nth, warp); }

  // For a loop that has no registers for what would be worked out from the lane before it.
  MATHDX_DEVICE void renew_lane() { lane = __shfl_sync(all_lanes, lane, static_cast<int>(lane)) % warp_threads; }

  // As `with_fused_bias`, for a matrix that may also have D's type.
  template <class Use>
  static MATHDX_DEVICE void with_half_or_output(precision type, Use use) {
    if constexpr (is_scaled) {
      if (type == output.part) return use.template operator()<output>();
    }
    with_fused_bias<output>(type, use);
  }

  static MATHDX_DEVICE float scale_of(const float* scale) { return is_scaled ? scale_at(scale) : 1; }

  template <format Kind>
  MATHDX_DEVICE piece_mover<Kind> mover_of(const matrix_view<char>& m) const {
    tile_origin corner{tile.row, tile.col, batch_in(m), tile.inside};
    // Or its addresses would be made long before their use, and spill.
    ptx::pin(corner.row), ptx::pin(corner.col), ptx::pin(corner.batch);
    return {m, corner};
  }

  // Through the first buffer.
  MATHDX_DEVICE void store_aux(const piece& at, const piece_values& x, float scale) const {
    with_half_or_output(fused_.aux.kind.part,
                        [&]<format Kind>() MATHDX_LAMBDA { fill<Kind>({buffers}, x, is_fp8(Kind.part) ? scale : 1); });
    if (is_scaled && fused_.aux.kind.part == output.part)
      return send<output>(fused_.aux.view, fused_.aux_map, at, {buffers});
    send<half>(fused_.aux.view, fused_.aux_map, at, {buffers});
  }

  MATHDX_DEVICE void store_d(const piece& at, unsigned nth_buffer, const piece_values& y, float scale) const {
    const piece_buffer<output> buffer{buffers + nth_buffer * store_buffer_bytes};
    fill(buffer, y, scale);
    send(this->state().c.view, is_scaled ? fused_.d_map : this->state().c_map, at, buffer);
  }

  // In place of the stores of an empty piece, so that counting groups finds the free buffer.
  static MATHDX_DEVICE void store_nothing() {
    if (ptx::elect_one()) ptx::tma_store_commit();
  }

  static MATHDX_DEVICE void sync_warps() { sync_consumer<stages<Op>::consumers, warpgroup_threads>(); }

 private:
  MATHDX_DEVICE int batch_in(const matrix_view<char>& m) const { return m.batch_count > 1 ? tile.batch : 0; }

  template <format Kind>
  MATHDX_DEVICE void fill(piece_buffer<Kind> buffer, const piece_values& x, float scale) const {
    ptx::tma_store_wait_read<form_store_buffers - 1>();
    buffer.fill(lane, [&](int i) MATHDX_LAMBDA { return x[i] * scale; });
    publish_shared_writes();
    __syncwarp();
  }

  template <format Kind>
  MATHDX_DEVICE void send(const matrix_view<char>& to, const tensor_map& map, const piece& at,
                          piece_buffer<Kind> buffer) const {
    const bool by_tma = at.first.row + piece_rows <= reach_.rows && at.first.col + piece_cols <= reach_.cols;
    if (!by_tma) [[unlikely]] {
      mover_of<Kind>(to).store(buffer, at);
    }
    if (ptx::elect_one()) {
      if (by_tma) ptx::tma_store(&map, tile.col + at.first.col, tile.row + at.first.row, batch_in(to), buffer.address);
      ptx::tma_store_commit();
    }
  }

  const training_epilogue& fused_;
  // Rows of D that end on 16 bytes do so in aux too, whose values are no narrower.
  extents reach_ = fused_.has_maps ? writer(this->state(), tile).reach_of_tma() : extents{};
};

}  // namespace mathdx::detail::gemm
