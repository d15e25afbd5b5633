// ldmatrix, stmatrix and movmatrix, on 8x8 matrices of 16-bit elements.
#include "isa/instructions.hpp"

namespace sim {
namespace {

// Lane 4r + c holds columns 2c and 2c + 1 of row r, so a register of the warp is the matrix in row-major order.
using matrix = std::array<u16, 64>;

matrix transposed(const matrix& from) {
  matrix to;
  for (u32 index = 0; index < to.size(); ++index) to[index] = from[(index % 8 * 8) + (index / 8)];
  return to;
}

}  // namespace

action decode_matrix_move(decoder& d) {
  d.ignore({"sync", "aligned"});
  decoder::require(d.take("m8n8") && d.take("b16"));
  const bool transposes = d.take("trans");
  if (d.name() == "movmatrix") {
    return d.make([result = d.out(0, b32_type), a = d.in(1, b32_type)](warp& by) {
      if (by.gather_whole()) *by.data<matrix>(result) = transposed(*by.data<matrix>(a));
    });
  }
  const bool loads = d.name() == "ldmatrix";
  const u32 count = 1U << d.take_one({"x1", "x2", "x4"});
  const operands registers = loads ? d.outs(0, b32_type) : d.ins(1, b32_type);
  decoder::require(registers.size() == count);
  return d.make([=, address = d.address(loads ? 1 : 0, d.take_space())](warp& by) {
    if (!by.gather_whole()) return;
    count_for_stats(by, low_bits(8 * count), address, piece_bytes);
    std::array<matrix, 4> all;
    for (u32 index = 0; !loads && index < count; ++index) {
      all[index] = transposes ? transposed(*by.data<matrix>(registers[index])) : *by.data<matrix>(registers[index]);
    }
    for (u32 lane = 0; lane < 8 * count; ++lane) {
      const shared_place place = locate_shared(by, lane, address, piece_bytes, piece_bytes);
      u16* row = &all[lane / 8][lane % 8 * 8];
      const access now = by.stamp(lane, access_kind::matrix);
      if (loads) {
        place.owner->shadow.read(by, now, place.address, piece_bytes);
        std::memcpy(row, place.bytes(), piece_bytes);
      } else {
        place.owner->shadow.write(by, now, place.address, piece_bytes,
                                  std::memcmp(place.bytes(), row, piece_bytes) == 0);
        std::memcpy(place.bytes(), row, piece_bytes);
      }
    }
    for (u32 index = 0; loads && index < count; ++index) {
      *by.data<matrix>(registers[index]) = transposes ? transposed(all[index]) : all[index];
    }
    by.tick();
  });
}

}  // namespace sim
