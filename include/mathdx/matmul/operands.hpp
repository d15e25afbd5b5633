// The format, extents and suggested layout of A, B and C, which are the same on every architecture.
#pragma once

#include <mathdx/layout/swizzle.hpp>
#include <mathdx/matmul/descriptor.hpp>
#include <mathdx/matmul/instructions.hpp>

namespace mathdx::detail {

template <class F>
constexpr auto for_operands(F of) -> abc<decltype(of(operand::a))> {
  return {of(operand::a), of(operand::b), of(operand::c)};
}

constexpr extents extents_of(mnk<int> size, operand which) {
  return {which == operand::b ? size.k : size.m, which == operand::a ? size.k : size.n};
}

constexpr mnk<int> tile_of(const descriptor& d) {
  return {static_cast<int>(d.size.m), static_cast<int>(d.size.n), static_cast<int>(d.size.k)};
}

constexpr bool is_complex(const descriptor& d) {
  return d.data_type.given() ? d.data_type.value == data_type::complex
                             : d.precision.state == presence::given_as_complex;
}
constexpr format format_of(const descriptor& d, operand which) { return {d.precision[which], is_complex(d)}; }
constexpr format accumulator_format(const descriptor& d) {
  const precision sum = accumulator_precision(d.precision);
  // The real part of a product of unsigned values can be negative.
  if (is_complex(d) && is_unsigned(sum)) return {sum == u64 ? i64 : i32, true};
  return {sum, is_complex(d)};
}

constexpr arrangement arrangement_of(const descriptor& d, operand which) {
  if (!d.transpose_mode.given()) return d.arrangement[which];
  const abc<transpose_mode> modes{d.transpose_mode.a, d.transpose_mode.b, non_transposed};
  return modes[which] == non_transposed ? col_major : row_major;
}

constexpr bool has_tensor_cores(const descriptor& d) {
  return d.execution.value != per_thread &&
         find_instruction(instruction_family::mma, d.precision, oldest_with<capability::wgmma>) != no_instruction;
}

// WGMMA cannot pick the real or imaginary parts out of a shared tile, so complex products use mma.sync.
constexpr int wgmma_row(const descriptor& d) {
  if (is_complex(d) || d.execution.value != per_block) return no_instruction;
  return find_instruction(instruction_family::wgmma, d.precision, oldest_with<capability::wgmma>);
}

// A pipeline with no size. One of its forms is the same descriptor with values in `size`, which stays absent.
constexpr bool has_forms(const descriptor& d) { return d.with_pipeline.value && !d.size.given(); }

// WGMMA has 64 rows, but as few as 8 columns.
constexpr bool may_swap_operands(const descriptor& d) {
  return has_forms(d) && d.size.m < 64 && !d.whole_rows.value && wgmma_row(d) != no_instruction;
}

// What is in shared memory. A pipeline pads its stages to whole instructions, and drops the extra values.
constexpr mnk<int> stage_of(const descriptor& d) {
  const mnk<int> tile = tile_of(d);
  if (!d.with_pipeline.value) return tile;
  const int narrowest = lesser(bytes_of(d.precision.a), bytes_of(d.precision.b));
  const mn<int> unit{wgmma_row(d) == no_instruction ? 8 : 64, narrowest == 1 ? 16 : 8};
  const bool swaps = may_swap_operands(d);
  return {round_up(tile.m, swaps ? unit.n : unit.m), round_up(tile.n, swaps ? unit.m : unit.n),
          round_up(tile.k, greater(8, 32 / narrowest))};
}

constexpr swizzle suggested_swizzle(const descriptor& d, operand which) {
  const int bytes = format_of(d, which).bytes();
  arrangement order = arrangement_of(d, which);
  if (which != operand::c) {
    const bool needs_k_major = !transposes(d.precision[which]) && bytes < 8 && !is_complex(d) && has_tensor_cores(d);
    // TMA starts a box on 16 bytes only.
    const bool starts_unaligned =
        d.with_pipeline.value && extents_of(tile_of(d), which).along(order) * bytes % max_vector_bytes != 0;
    if (needs_k_major || starts_unaligned) order = which == operand::a ? row_major : col_major;
  }
  const extents shape = extents_of(stage_of(d), which);
  return make_swizzle(shape.rows, shape.cols, order, bytes);
}

// An odd number of 16-byte chunks keeps rows or columns aligned, and puts eight consecutive ones in different banks.
constexpr int suggested_leading_dimension(const descriptor& d, operand which) {
  const int per_chunk = max_vector_bytes / format_of(d, which).bytes();
  return (ceil_div(extents_of(tile_of(d), which).along(arrangement_of(d, which)), per_chunk) | 1) * per_chunk;
}

}  // namespace mathdx::detail
