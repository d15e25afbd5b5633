// What `launch` works out from a kernel's types, as plain values. The compiler hands them to the Python package, which
// so needs no host compiler.
#pragma once

#include <mathdx-python/element.hpp>
#include <mathdx/launch/runtime.hpp>

namespace mathdx::python {

// Of a matrix or a view.
struct operand_type {
  element stored{};
  bool is_planar = false, is_const = true, is_ordered = false;
  detail::extents scale_block{};  // nothing without scales
  element scales{}, zeros{};      // unknown where there are none
  int map_count = 0;
  detail::map_kind maps[detail::max_maps]{};
  bool has_col_groups = false;
  detail::awaited_axis awaits = detail::awaited_axis::none;
};

struct pipeline_type {
  ab<operand_type> inputs{};
  operand_type output{};
  abc<bool> is_view{};
  abc<arrangement> arrangements{};
  bool has_output = false, reads_views = false, is_summed = false;
  int pairs = 1;
  unsigned state_bytes = 0;  // of the first pair
  int side_count = -1;       // none without with_steps
  element sides[detail::max_sides]{};
  detail::slice_kernels slices{};
};

enum class parameter_kind : std::uint8_t { other, number, pointer, matrix, view, source, sink, joins, pipeline };

struct parameter_type {
  parameter_kind kind = parameter_kind::other;
  unsigned bytes = 0, alignment = 1;
  operand_type operand{};  // of a number and a pointer too
  unsigned pointee_alignment = 1;
  int part_bytes = 0;  // of joins
  const pipeline_type* pipeline = nullptr;
  detail::argument described{};  // but for what lies in the value
};

struct exported_kernel {
  detail::kernel_description kernel{};
  const void* delay = nullptr;
  const parameter_type* parameters = nullptr;
  bool is_bodyless = false;
};

}  // namespace mathdx::python
