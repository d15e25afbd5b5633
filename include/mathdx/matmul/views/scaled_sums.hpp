// acc += A B for fp8 with scales: each short sum is multiplied by its row's and its column's, which lie in the stage.
#pragma once

#include <mathdx/matmul/multiply.hpp>
#include <mathdx/matmul/view_plans.hpp>
#include <mathdx/stream/stages.hpp>

namespace mathdx::detail {

// A thread's scales of one input, along one axis of its values.
template <class Op, int Input, axis Along>
class own_scales {
  static constexpr factor_format shape = Op::plan.inputs[Input].factors;
  static constexpr unsigned grain = shape.grain;
  static constexpr int count = shape.count;
  // All threads' values of a block have one scale, whose place is then a constant.
  static constexpr bool is_uniform = Along.warps == 1 && grain % Along.block_stride == 0;

 public:
  // `first` is the thread's first row or column in the stage.
  MATHDX_DEVICE own_scales(const char* stage, int first) : stage_(stage), first_(is_uniform ? 0 : first) {}

  static constexpr bool is_same_for(int value, int other) {
    return value == other || shape.pieces == 0 ||
           (is_uniform && axis(Along).offset(value) / grain == axis(Along).offset(other) / grain);
  }

  MATHDX_DEVICE float at(int k, int value) const {
    if constexpr (shape.pieces == 0) {
      return 1;
    } else {
      constexpr unsigned offset = shape.offset;
      constexpr int piece_k = shape.piece_k;
      const unsigned nth = static_cast<unsigned>(first_ + axis(Along).offset(value)) / grain;
      constexpr bool overhangs = Along.covered() > count * static_cast<int>(grain);
      return reinterpret_cast<const float*>(
          stage_ + offset)[k / piece_k * count + (overhangs ? lesser<unsigned>(nth, count - 1) : nth)];
    }
  }

 private:
  const char* stage_;
  int first_;
};

template <class Op, math_plan Math, int Input>
class scaled_sums {
  static constexpr tiling tiles = Op::plan.tiles;
  static constexpr int piece_k = greater(Op::plan.inputs[0].factors.piece_k, Op::plan.inputs[1].factors.piece_k);
  using of_rows = own_scales<Op, 0, tiles.rows>;
  using of_cols = own_scales<Op, Input, tiles.cols>;

 public:
  static constexpr int longest_sum =
      Math.wgmma != no_instruction ? common_divisor(piece_k, unscaled_sums::longest_sum) : piece_k;

  MATHDX_DEVICE scaled_sums(const char* stage, position first) : rows_(stage, first.row), cols_(stage, first.col) {}

  // The scales of the first two rows of an instruction are read at once, while it still runs.
  MATHDX_DEVICE auto adder(int k, int first) const {
    constexpr int next_row = Math.mma != no_instruction ? 2 : 0;
    return [this, k, first, upper = factor(k, first), lower = factor(k, first + next_row)](
               int index, float sum, float partial) MATHDX_LAMBDA {
      return __builtin_fmaf(partial,
                            is_same(index, first)              ? upper
                            : is_same(index, first + next_row) ? lower
                                                               : factor(k, index),
                            sum);
    };
  }

 private:
  static constexpr int row_value(int index) {
    return tiling(Math.swaps ? tiling(Math.tiles).transposed() : Math.tiles).row_value(index);
  }
  static constexpr int col_value(int index) {
    return tiling(Math.swaps ? tiling(Math.tiles).transposed() : Math.tiles).col_value(index);
  }
  static constexpr bool is_same(int index, int other) {
    return of_rows::is_same_for(row_value(index), row_value(other)) &&
           of_cols::is_same_for(col_value(index), col_value(other));
  }
  MATHDX_DEVICE float factor(int k, int index) const {
    return rows_.at(k, row_value(index)) * cols_.at(k, col_value(index));
  }

  of_rows rows_;
  of_cols cols_;
};

template <math_plan Math, int Length>
constexpr math_plan with_k() {
  math_plan piece = Math;
  piece.size.k = Length;
  return piece;
}

template <class Op, math_plan Math, int Input, class Values>
MATHDX_DEVICE void multiply_scaled(char* stage, stage_reader who, unsigned thread, Values& values) {
  using sums_type = scaled_sums<Op, Math, Input>;
  const auto a = own_tile_in_stage<Op, 0>(stage, who.half);
  const auto b = tile_in_stage<Op, Input>(stage);
  position first = tiling(Values::register_layout::tiles).origin(thread / warp_threads * warp_threads + who.lane);
  first.row += static_cast<int>(who.half) * a.rows;
  const sums_type sums(stage, first);
  if constexpr (Math.wgmma == no_instruction) {
    constexpr int length = sums_type::longest_sum;
    constexpr math_plan piece = with_k<Math, length>();
#pragma nounroll
    for (int nth = 0; nth < Math.size.k / length; ++nth) {
      Values partial;
      partial.clear();
      start_product<piece>(partial, operand_a<piece>(get_tile(a, tile_dim<a.rows, length, row_major>{}, 0, nth)),
                           operand_b<piece>(get_tile(b, tile_dim<length, b.cols, col_major>{}, nth, 0)), thread);
      const auto add = sums.adder(nth * length, 0);
      MATHDX_UNROLL
      for (int i = 0; i < Values::size(); ++i) values[i] = add(i, values[i], partial[i]);
    }
  } else if constexpr (Math.swaps) {
    multiply_promoted<Math>(values.values, operand_a<Math>(transposed_tensor<false>(b)),
                            operand_b<Math>(transposed_tensor<false>(a)),
                            thread / warpgroup_threads * warpgroup_threads, sums);
  } else {
    multiply_promoted<Math>(values.values, operand_a<Math>(a), operand_b<Math>(b),
                            thread / warpgroup_threads * warpgroup_threads, sums);
  }
}

}  // namespace mathdx::detail
