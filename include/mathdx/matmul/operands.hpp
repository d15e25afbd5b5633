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

// Whether C is.
constexpr bool is_complex(const descriptor& d) {
  return d.data_type.given() ? d.data_type.value != data_type::real : d.precision.state == presence::given_as_complex;
}

constexpr bool is_complex(const descriptor& d, operand which) {
  if (which == operand::c) return is_complex(d);
  return is_complex(d) &&
         d.data_type.value != (which == operand::a ? data_type::real_times_complex : data_type::complex_times_real);
}

constexpr format format_of(const descriptor& d, operand which) {
  return {stored_precision(d.precision[which]), is_complex(d, which)};
}

constexpr int narrowest_part_bytes(const descriptor& d) {
  return lesser(bytes_of(stored_precision(d.precision.a)), bytes_of(stored_precision(d.precision.b)));
}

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

constexpr bool splits_floats(const descriptor& d) { return d.precision.a == tf32x3 && has_tensor_cores(d); }

// WGMMA reads B from shared memory, so `launch` splits a pipeline's B beforehand.
constexpr format stage_format_of(const descriptor& d, operand which) {
  if (which == operand::b && d.with_pipeline.value && splits_floats(d)) return {tf32x3, is_complex(d, which)};
  return format_of(d, which);
}

// Threads sort A's parts, or split its values, on the way to WGMMA's registers.
constexpr bool prepares_a(const descriptor& d) { return is_complex(d) || d.precision.a == tf32x3; }

// Whether WGMMA has a use for a B that is not contiguous along k.
constexpr bool transposes_b(const descriptor& d) { return transposes(d.precision.b) && !is_complex(d, operand::b); }

// Against a complex B a real A would be half zeros, which makes mma.sync the faster. A u8 has no negative. Without a
// pipeline nothing splits B, and a copy that transposes it would cost more than WGMMA gains.
constexpr int wgmma_row(const descriptor& d) {
  if (d.execution.value != per_block) return no_instruction;
  if (is_complex(d) && (!is_complex(d, operand::a) || d.precision.a == u8)) return no_instruction;
  if (prepares_a(d) && !d.with_pipeline.value &&
      (d.precision.a == tf32x3 || (arrangement_of(d, operand::b) == row_major && !transposes_b(d)))) {
    return no_instruction;
  }
  return find_instruction(instruction_family::wgmma, d.precision, oldest_with<capability::wgmma>);
}

// A pipeline with no size. One of its forms is the same descriptor with values in `size`, which stays absent.
constexpr bool has_forms(const descriptor& d) { return d.with_pipeline.value && !d.size.given(); }

// WGMMA has 64 rows, but as few as 8 columns.
constexpr bool may_swap_operands(const descriptor& d) {
  return has_forms(d) && d.size.m < 64 && !d.whole_rows.value && !prepares_a(d) && wgmma_row(d) != no_instruction;
}

// What is in shared memory. A pipeline pads its stages to whole instructions, and drops the extra values.
constexpr mnk<int> stage_of(const descriptor& d) {
  const mnk<int> tile = tile_of(d);
  if (!d.with_pipeline.value) return tile;
  const int narrowest = narrowest_part_bytes(d);
  const mn<int> unit{wgmma_row(d) == no_instruction ? 8 : 64, narrowest == 1 ? 16 : 8};
  const bool swaps = may_swap_operands(d);
  return {round_up(tile.m, swaps ? unit.n : unit.m), round_up(tile.n, swaps ? unit.m : unit.n),
          round_up(tile.k, greater(8, 32 / narrowest))};
}

constexpr swizzle suggested_swizzle(const descriptor& d, operand which) {
  const int bytes = stage_format_of(d, which).bytes();
  arrangement order = arrangement_of(d, which);
  if (which != operand::c) {
    const bool needs_k_major = prepares_a(d) ? which == operand::b && wgmma_row(d) != no_instruction && !transposes_b(d)
                                             : !transposes(d.precision[which]) && bytes < 8 && has_tensor_cores(d);
    // TMA starts a box on 16 bytes only.
    const bool starts_unaligned =
        d.with_pipeline.value && extents_of(tile_of(d), which).along(order) * bytes % max_vector_bytes != 0;
    if (needs_k_major || starts_unaligned || stage_format_of(d, which).part == tf32x3)
      order = which == operand::a ? row_major : col_major;
  }
  const extents shape = extents_of(stage_of(d), which);
  return make_swizzle(shape.rows, shape.cols, order, bytes);
}

// An odd number of 16-byte chunks keeps rows or columns aligned, and puts eight consecutive ones in different banks.
// Tensor cores' values of 8 bytes are read four rows by four at a time, so they take an odd number of 32 bytes.
constexpr int padded_extent(const descriptor& d, operand which, arrangement order) {
  const int bytes = format_of(d, which).bytes();
  const int per_chunk = (bytes == 8 && has_tensor_cores(d) ? 2 : 1) * max_vector_bytes / bytes;
  return (ceil_div(extents_of(tile_of(d), which).along(order), per_chunk) | 1) * per_chunk;
}

constexpr int suggested_leading_dimension(const descriptor& d, operand which) {
  return padded_extent(d, which, arrangement_of(d, which));
}

}  // namespace mathdx::detail
