// acc += A B by WGMMA, which reads swizzled tiles straight from shared memory.
#pragma once

#include <mathdx/matmul/operand.hpp>
#include <mathdx/tile/accumulator.hpp>

namespace mathdx::detail {

// Whether WGMMA can read the operand in pieces of `rows`.
template <class Operand>
constexpr bool wgmma_reads(int rows) {
  if constexpr (Operand::in_registers) {
    return true;
  } else if constexpr (!Operand::verbatim || !Operand::layout::swizzled) {
    return false;
  } else {
    const layout_form form = Operand::layout::form;
    const swizzle shape = form.panels;
    // A descriptor starts on eight rows, and moves inside a panel or by whole ones.
    const int grain = form.grain.along(form.order);
    const bool stays_in_panel = grain >= form.along() && grain * shape.value_bytes >= (Operand::k_major ? 32 : 16);
    const bool starts_well =
        !form.has_corner() || (form.grain.across(form.order) >= 8 && (grain >= shape.panel_values() || stays_in_panel));
    return starts_well && form.former_along == 0 &&
           shape.value_bytes == format_stored<typename Operand::tensor_type>.bytes() &&
           (Operand::k_major ||
            (transposes(Operand::kind.part) && !Operand::kind.complex && wgmma_can_cut(shape.transposed(), rows)));
  }
}

template <math_plan Math, class A, class B>
inline constexpr bool uses_wgmma = Math.wgmma != no_instruction && (Math.prepares_a() || wgmma_reads<A>(64)) &&
                                   wgmma_reads<B>(Math.wgmma_n) && Math.splits == B::is_split;

// WGMMA's description of an operand from a given row on. Addresses count in 16 bytes.
template <class Operand>
class matrix_descriptor {
 public:
  MATHDX_DEVICE matrix_descriptor(const Operand& from, int row)
      : low_(((shared_address(unread_data(from.t)) & 0x3ffff) +
              offset(row + from.t.layout().corner().row, from.t.layout().corner().col)) /
                 16 +
             (leading_bytes / 16 << 16)) {}

  MATHDX_DEVICE std::uint64_t at(int row, int k) const { return high << 32 | (low_ + offset(row, k) / 16); }

 private:
  static constexpr swizzle shape = Operand::layout::form.panels;
  static constexpr bool is_permuted = shape.panel_bytes > max_vector_bytes;
  static constexpr auto next_panel = static_cast<unsigned>(shape.panel_stride_bytes());
  static constexpr auto next_eight_rows = static_cast<unsigned>(shape.period_bytes());
  // The two strides change roles where a transposed tile has no swizzle.
  static constexpr unsigned leading_bytes = Operand::k_major || is_permuted ? next_panel % 0x40000 : next_eight_rows;
  static constexpr unsigned stride_bytes = Operand::k_major || is_permuted ? next_eight_rows : next_panel;
  static constexpr std::uint64_t mode = is_permuted ? 8 - __builtin_ctz(shape.panel_bytes) : 0;
  static constexpr std::uint64_t high = mode << 30 | stride_bytes / 16;

  static constexpr int value_bytes = shape.value_bytes;

  static constexpr unsigned offset(int row, int k) { return Operand::layout::unswizzled(row, k) * value_bytes; }

  unsigned low_;
};

// Issues the steps along k in [begin, end) for one block of rows and the columns from `col` on.
template <math_plan Math, class Accumulated, class A, class B>
MATHDX_DEVICE void issue_wgmma(Accumulated* acc, const A& a, const B& b, position first, int block, int col, int k,
                               bool adds) {
  using real = real_type<instructions[Math.wgmma].sum>;
  const std::uint64_t from_b = matrix_descriptor<B>(b, first.col).at(col, k);
  if constexpr (A::in_registers) {
    ptx::wgmma_from_registers<Math.wgmma, Math.wgmma_n, !B::k_major>(acc, a.words[block][k / A::step], from_b, adds);
  } else {
    const std::uint64_t from_a = matrix_descriptor<A>(a, first.row).at(block * Math.tiles.rows.block_stride, k);
    ptx::wgmma<Math.wgmma, Math.wgmma_n, !A::k_major, !B::k_major>(reinterpret_cast<real*>(acc), from_a, from_b, adds);
  }
}

template <math_plan Math>
inline constexpr int wgmma_k_end = Math.size.k / instructions[Math.wgmma].k * instructions[Math.wgmma].k;

// Starts the product and returns. `warpgroup` is the rank of the warpgroup's first thread. Unless it `adds`, the
// old values are dropped.
template <math_plan Math, class Accumulated, int Count, class A, class B>
MATHDX_DEVICE void start_wgmma(Accumulated (&acc)[Count], const A& a, const B& b, unsigned warpgroup,
                               bool adds = true) {
  constexpr int step = instructions[Math.wgmma].k;
  constexpr int blocks = Math.tiles.rows.blocks;
  const position first = tiling(Math.tiles).warp_origin(warpgroup);
  pin_values(acc);
  ptx::wgmma_fence();
  MATHDX_UNROLL
  for (int k = 0; k < wgmma_k_end<Math>; k += step) {
    MATHDX_UNROLL
    for (int block = 0; block < blocks; ++block) {
      issue_wgmma<Math>(acc + block * (Count / blocks), a, b, first, block, 0, k, adds || k > 0);
    }
  }
  ptx::wgmma_commit();
}

struct unscaled_sums {
  static constexpr int longest_sum = 128;

  MATHDX_DEVICE auto adder(int /*k*/, int /*first_index*/) const {
    return [](int /*index*/, float sum, float partial) MATHDX_LAMBDA { return sum + partial; };
  }
};

// Short partial results from the tensor cores are added up in f32, by what sums.adder(k, first index) gives while they
// run. Returns when the operands have been read.
template <math_plan Math, int Count, class A, class B, class Sums = unscaled_sums>
MATHDX_DEVICE void multiply_promoted(float (&acc)[Count], const A& a, const B& b, unsigned warpgroup,
                                     const Sums& sums = {}) {
  constexpr int step = instructions[Math.wgmma].k;
  constexpr int longest_sum = Sums::longest_sum;
  constexpr int piece = Math.wgmma_n / 2;
  constexpr int per_block = Count / Math.tiles.rows.blocks;
  const position first = tiling(Math.tiles).warp_origin(warpgroup);
  float partial[piece]{};
  MATHDX_UNROLL
  for (int begin = 0; begin < wgmma_k_end<Math>; begin += longest_sum) {
    MATHDX_UNROLL
    for (int index = 0; index < Count; index += piece) {
      pin_values(partial);
      ptx::wgmma_fence();
      MATHDX_UNROLL
      for (int k = 0; k < longest_sum; k += step) {
        if (begin + k >= wgmma_k_end<Math>) continue;
        issue_wgmma<Math>(partial, a, b, first, index / per_block, 2 * (index % per_block), begin + k, k > 0);
      }
      ptx::wgmma_commit();
      // Or ptxas would wait for the scales between the first two instructions.
      if constexpr (!std::is_same_v<Sums, unscaled_sums>) __syncwarp();
      const auto add = sums.adder(begin, index);
      ptx::wgmma_wait<0>();
      renew_values(partial);
      MATHDX_UNROLL
      for (int i = 0; i < piece; ++i) acc[index + i] = add(index + i, acc[index + i], partial[i]);
    }
  }
}

}  // namespace mathdx::detail
