// An array or a mathdx.View as the runtime's view, with the type that C++ would give it.
#pragma once

#include <mathdx-python/exported.hpp>

#include "array_set.hpp"

namespace mathdx::python {

struct operand {
  detail::view_state state;
  operand_type type;
  detail::col_groups groups;
  detail::awaited_flags flags;
  std::vector<long long> batch_shape;
};

bool is_view(nb::handle object);

operand read_operand(array_set& arrays, nb::handle object, const argument_name& name, access use,
                     arrangement preferred);

// Of a side input, which may have one dimension.
operand read_vector(array_set& arrays, nb::handle object, const argument_name& name);

}  // namespace mathdx::python
