// wmma. The ISA leaves its fragments' layout open; here a matrix's elements go round the lanes in row-major order.
#include "isa/instructions.hpp"
#include "isa/tensor_core.hpp"

namespace sim {
namespace {

// Fragments of f16 have room to spare, and repeat their matrix.
struct fragment_layout {
  u32 rows, columns;

  matrix_position operator()(u32 lane, u32 index) const {
    const u32 position = ((index * warp_size) + lane) % (rows * columns);
    return {position / columns, position % columns};
  }
};

action move_fragment(decoder& d, bool loads) {
  const u32 which = d.take_one({"a", "b", "c", "d"});
  const bool by_rows = d.take_one({"row", "col"}) == 0;
  const auto [m, n, k] = d.take_shape();
  const fragment_layout layout{which == 1 ? k : m, which == 0 ? k : n};
  const address_operand address = d.address(loads ? 1 : 0, d.take_space());
  const type as = d.take_type();
  decoder::require(as.bits >= 8 && as.count == 1 && layout.rows * layout.columns != 0);
  const operands registers = loads ? d.outs(0, fragment_register_type(as)) : d.ins(1, fragment_register_type(as));
  return d.make([=, stride = d.argument_count() > 2 ? d.in(2, b32_type) : operand{}](warp& by) {
    if (!by.gather_whole()) return;
    const u64 start = address.of(by, 0);
    const u64 pitch = (stride ? by.get(stride, 0) : by_rows ? layout.columns : layout.rows) * as.bytes();
    if (start % 16 != 0 || pitch % 16 != 0) {
      fail(by, access::several_lanes, "misaligned",
           format("a fragment's address %#lx or pitch %lu is not a multiple of 16 bytes", start, pitch));
    }
    const auto address_of = [&](u32 lane, u32 index) {
      const auto [row, column] = layout(lane, index);
      return start + ((by_rows ? row : column) * pitch) + ((by_rows ? column : row) * as.bytes());
    };
    if (loads) {
      write_fragment(by, registers, as, [&](u32 lane, u32 index) {
        u64 bits = 0;
        std::memcpy(&bits, read_at(by, lane, address.where, address_of(lane, index), as.bytes(), access_kind::matrix),
                    as.bytes());
        return bits;
      });
    } else {
      for_elements(registers, as, [&](u32 lane, u32 index, operand place, u32 shift) {
        const u64 bits = by.get(place, lane) >> shift;
        write_at(by, lane, address.where, address_of(lane, index), as.bytes(), access_kind::matrix,
                 reinterpret_cast<const u8*>(&bits));
      });
    }
    by.tick();
  });
}

action multiply_fragments(decoder& d) {
  d.ignore({"row", "col", "rn"});
  const auto [m, n, k] = d.take_shape();
  constexpr type f16_type{type::floating, 16, 1, f16_format};
  const type result_type = d.take_type();
  product_form form{m, n, k, f16_type, f16_type, d.take_type(), result_type, d.take("satfinite")};
  if (d.has_type()) {
    form.a = form.c;
    form.b = d.take_type();
    form.c = d.take_type();
  }
  require_supported(form);
  const operands a = d.ins(1, fragment_register_type(form.a));
  const operands b = d.ins(2, fragment_register_type(form.b));
  const operands c = d.ins(3, fragment_register_type(form.c));
  decoder::require(a.size() >= fragment_registers(m * k, form.a) && b.size() >= fragment_registers(n * k, form.b));
  return d.make([=, result = d.outs(0, fragment_register_type(form.d))](warp& by) {
    if (!by.gather_whole()) return;
    tile_product& product = scratch_product();
    read_fragment(by, a, form.a, [&](u32 lane, u32 index) -> u64& {
      const auto [row, column] = fragment_layout{form.m, form.k}(lane, index);
      return product.a[row][column];
    });
    read_fragment(by, b, form.b, [&](u32 lane, u32 index) -> u64& {
      const auto [row, column] = fragment_layout{form.k, form.n}(lane, index);
      return product.b[column][row];
    });
    const auto sum = [&](u32 lane, u32 index) -> u64& {
      const auto [row, column] = fragment_layout{form.m, form.n}(lane, index);
      return product.sums[row][column];
    };
    read_fragment(by, c, form.c, sum);
    product.multiply(form, by.home->grid->arch);
    write_fragment(by, result, form.d, sum);
  });
}

}  // namespace

action decode_wmma(decoder& d) {
  d.ignore({"sync", "aligned"});
  const u32 operation = d.take_one({"load", "store", "mma"});
  return operation == 2 ? multiply_fragments(d) : move_fragment(d, operation == 0);
}

}  // namespace sim
