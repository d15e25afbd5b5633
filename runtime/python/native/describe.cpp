#include "describe.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <span>

#include "matrix.hpp"
#include "operand.hpp"
#include "operand_type.hpp"
#include "pipeline.hpp"

namespace mathdx::python {
namespace {

using namespace nb::literals;

nb::tuple describe_array(nb::handle object, const std::string& name) {
  const array given = import_array(object, {name}, nullptr).described;
  array rows = given;
  const int last = given.dimensions - 1;
  const bool has_even_rows =
      last > 0 && (given.strides[last] == 1 || given.shape[last] == 1) && join_leading(rows, last);
  return nb::make_tuple(dtype_name(given.type), tuple_of(std::span(given.shape).first(given.dimensions)),
                        has_even_rows);
}

nb::tuple describe_operand(nb::handle object, const std::string& name, bool prefers_rows, bool is_written) {
  array_set arrays;
  operand given = read_operand(arrays, object, {name}, is_written ? access::write : access::read,
                               prefers_rows ? row_major : col_major);
  const matrix_view<char>& stored = given.state.stored.view;
  given.type.is_const = !is_written;
  std::vector<long long>& shape = given.batch_shape;
  shape.insert(shape.end(), {given.state.rows, given.state.cols});
  const auto count_if = [](bool exists, long long count) { return exists ? std::optional(count) : std::nullopt; };
  return nb::make_tuple(cpp_type(given.type), dtype_name(given.type.stored), tuple_of(shape),
                        stored.arrangement == row_major, given.state.is_scaled() || given.state.is_coded,
                        count_if(stored.row_offsets != nullptr, stored.group_count),
                        count_if(given.type.has_col_groups, given.groups.count), arrays.device());
}

std::string cpp_type_of(nb::handle object, const std::string& name, const std::string& form) {
  if (is_pipeline(object)) return cpp_type_of_pipeline(object, {name});
  array_set arrays;
  if (!is_view(object)) {
    const array given = arrays.take(object, {name}, access::read);
    if (form == "pointer") return cpp_name(given.type) + "*";
    if (given.dimensions < 2 && form == "any") return (given.is_read_only ? "const " : "") + cpp_name(given.type) + "*";
  }
  operand_type type = read_operand(arrays, object, {name}, access::read, row_major).type;
  type.is_const |= form == "const";
  const std::string spelt = cpp_type(type);
  return form == "source" && spelt.starts_with("::mathdx::matrix_view<") ? cpp_name(type.stored) : spelt;
}

class signature_writer {
 public:
  nb::bytes bytes() const { return nb::bytes(numbers_.data(), numbers_.size() * sizeof(long long)); }

  void add(nb::handle value, const argument_name& name) {
    numbers_.push_back(reinterpret_cast<std::intptr_t>(value.type().ptr()));
    if (is_view(value)) {
      add_tree(value.attr("_source"), name);
      add_tree(value.attr("_steps"), name);
    } else if (is_array(value)) {
      const array given = import_array(value, name, nullptr).described;
      const element type = given.type;
      add_numbers(type.kind.part, type.kind.complex, type.code, given.device, given.dimensions);
      for (int i = 0; i < given.dimensions; ++i) add_numbers(given.shape[i], given.strides[i]);
    } else if (int narrow = 0; PyIndex_Check(value.ptr()) != 0) {
      add_numbers(nb::try_cast(value, narrow));
    }
  }

 private:
  void add_numbers(auto... each) { (numbers_.push_back(static_cast<long long>(each)), ...); }

  // Of a view, in which names and numbers decide types and shapes.
  void add_tree(nb::handle part, const argument_name& name) {
    if (PyTuple_Check(part.ptr())) {
      add_numbers(nb::len(part));
      for (const nb::handle each : part) add_tree(each, name);
      return;
    }
    add(part, name);
    if (long long number = 0; !is_array(part) && nb::try_cast(part, number)) add_numbers(number);
    if (!PyUnicode_Check(part.ptr())) return;
    const std::string_view text = nb::borrow<nb::str>(part).c_str();
    numbers_.insert(numbers_.end(), text.begin(), text.end() + 1);
  }

  std::vector<long long> numbers_ = [] {
    std::vector<long long> room;
    room.reserve(64);
    return room;
  }();
};

nb::bytes signature_of(nb::handle a, nb::handle b, nb::handle out, const nb::dict& values) {
  signature_writer all;
  all.add(a, {"a"});
  all.add(b, {"b"});
  all.add(out, {"out"});
  for (const auto [name, value] : values) all.add(value, {nb::borrow<nb::str>(name).c_str()});
  return all.bytes();
}

std::optional<std::string> cpp_name_of(const std::string& dtype) {
  const std::optional<element> type = element_named(dtype);
  return type ? std::optional(cpp_name(*type)) : std::nullopt;
}

}  // namespace

void bind_descriptions(nb::module_& module) {
  module.def("cpp_name", cpp_name_of, "dtype"_a);
  module.def("describe_array", describe_array, "array"_a.none(), "name"_a,
             "Its dtype, its shape, and whether its rows are contiguous and one stride steps through all of them.");
  module.def("describe_operand", describe_operand, "operand"_a.none(), "name"_a, "prefers_rows"_a, "is_written"_a,
             "The members of _matmul_plan.Operand.");
  module.def("cpp_type", cpp_type_of, "argument"_a, "name"_a, "form"_a,
             "Of a pipeline, a view or an array, for a template's parameter of that form.");
  module.def("signature", signature_of, "a"_a.none(), "b"_a.none(), "out"_a.none(), "values"_a,
             "Differs if any type, device, shape or stride among the arguments of mathdx.matmul does.");
}

}  // namespace mathdx::python
