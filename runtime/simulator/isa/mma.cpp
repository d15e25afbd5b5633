// mma.sync, in its dense row-by-column forms.
#include "isa/instructions.hpp"
#include "isa/tensor_core.hpp"

namespace sim {

action decode_mma(decoder& d) {
  d.ignore({"sync", "aligned", "rn"});
  decoder::require(d.take_one({"row", "col"}) == 0 && d.take("col"));
  const auto [m, n, k] = d.take_shape();
  const type result_type = d.take_type();
  const product_form form{m, n, k, d.take_type(), d.take_type(), d.take_type(), result_type, d.take("satfinite")};
  require_supported(form);
  const operands result = d.outs(0, fragment_register_type(form.d));
  const operands a = d.ins(1, fragment_register_type(form.a));
  const operands b = d.ins(2, fragment_register_type(form.b));
  const operands c = d.ins(3, fragment_register_type(form.c));
  decoder::require(m <= 16 && n == 8 && a.size() == fragment_registers(m * k, form.a) &&
                   b.size() == fragment_registers(n * k, form.b) && c.size() == fragment_registers(m * n, form.c) &&
                   result.size() == fragment_registers(m * n, form.d));
  return d.make([=](warp& by) {
    if (!by.gather_whole()) return;
    tile_product& product = scratch_product();
    read_multiplicand(by, a, form.a, form.m, product.a);
    read_multiplicand(by, b, form.b, form.n, product.b);
    read_sums(by, c, form.c, form.m, product);
    product.multiply(form, by.home->grid->arch);
    write_sums(by, result, form.d, form.m, product);
  });
}

}  // namespace sim
