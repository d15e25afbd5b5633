// The arithmetic of a tensor core, on one warp's part of a matrix instruction.
#pragma once

#include "isa/decoder.hpp"

namespace sim {

struct product_form {
  u32 m = 0, n = 0, k = 0;
  type a, b, c, d;
  bool saturates = false;
  bool warpgroup = false;
};

struct matrix_position {
  u32 row, column;
};

// Elements are held as their bits.
struct tile_product {
  static constexpr u32 most_m = 32, most_n = 256, most_k = 32;
  u64 a[most_m][most_k];
  u64 b[most_n][most_k];
  u64 sums[most_m][most_n];

  // Turns `sums` from C into D.
  void multiply(const product_form& form, u32 arch);
};

// Instructions run one at a time, and share this.
tile_product& scratch_product();

// Calls `visit(lane, index, register, shift)` for each element of a fragment; `index` counts a lane's elements.
template <class Visit>
void for_elements(operands registers, type as, Visit visit) {
  const u32 per_register = std::max(32 / as.bits, 1);
  for (u32 index = 0; index < registers.size() * per_register; ++index) {
    const operand place = registers[index / per_register];
    for (u32 lane = 0; lane < warp_size; ++lane) visit(lane, index, place, index % per_register * as.bits);
  }
}

template <class Element>
void read_fragment(const warp& by, operands registers, type as, Element element) {
  for_elements(registers, as, [&](u32 lane, u32 index, operand place, u32 shift) {
    element(lane, index) = by.get(place, lane) >> shift & low_bits(as.bits);
  });
}

template <class Element>
void write_fragment(const warp& by, operands registers, type as, Element element) {
  for_elements(registers, as, [&](u32 lane, u32 index, operand place, u32 shift) {
    by.set(place, lane, (shift != 0 ? by.get(place, lane) : 0) | (element(lane, index) << shift));
  });
}

// The fragments that mma and wgmma share. Those of B are those of an A of 8 rows, with n for m.
void read_multiplicand(const warp& by, operands registers, type as, u32 rows, u64 (*matrix)[tile_product::most_k]);
void read_sums(const warp& by, operands registers, type as, u32 rows, tile_product& product);
void write_sums(const warp& by, operands registers, type as, u32 rows, tile_product& product);

// How many registers of each lane hold a matrix of so many elements.
u32 fragment_registers(u32 elements, type as);
type fragment_register_type(type as);
void require_supported(const product_form& form);

}  // namespace sim
