#include "operand_type.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "element.hpp"

namespace mathdx::python {
namespace {

using detail::awaited_axis;
using std::to_string;

// In the order of their enumerators.
constexpr const char* map_calls[] = {"rows_at", "cols_at", "paged", "paged_cols", "patches", "shards"};
constexpr const char* awaiting_calls[] = {"", ".awaiting", ".awaiting_cols"};

auto maps_of(const operand_type& type) { return std::span(type.maps).first(type.map_count); }
bool is_scaled(const operand_type& type) { return type.scale_block.rows > 0; }

// As the calls that make it.
std::string text_of(const operand_type& type) {
  std::string text = (type.is_planar ? "planar " : "") + dtype_name(type.stored) + " matrix";
  for (const detail::map_kind kind : maps_of(type)) text.append(".").append(map_calls[static_cast<int>(kind)]);
  if (is_scaled(type)) {
    text += ".scaled((" + to_string(type.scale_block.rows) + ", " + to_string(type.scale_block.cols) + "), " +
            dtype_name(type.scales) + (type.zeros != element{} ? ", " + dtype_name(type.zeros) : "") + ")";
  }
  text.append(type.has_col_groups ? ".grouped_cols" : "").append(awaiting_calls[static_cast<int>(type.awaits)]);
  return type.is_ordered ? "ordered(" + text + ")" : text;
}

template <class Enum>
std::string enumerator(const char* type, Enum value) {
  return std::string(", ::mathdx::detail::") + type + "{" + to_string(static_cast<int>(value)) + "}";
}

}  // namespace

std::string cpp_type(const operand_type& type) {
  std::string text =
      type.is_planar ? "::mathdx::planar<" + cpp_name(plain(type.stored.kind.part)) + ">" : cpp_name(type.stored);
  if (type.is_const) text = "const " + text;
  if (type.map_count == 0 && !is_scaled(type) && !type.is_ordered && type.awaits == awaited_axis::none) {
    text = "::mathdx::matrix_view<" + text + ">";
  } else {
    text = "::mathdx::operand_view<" + text + ", ::mathdx::detail::";
    text += type.is_ordered ? "ordering"
                            : "scaling<" + to_string(type.scale_block.rows) + ", " + to_string(type.scale_block.cols) +
                                  ", " + cpp_name(type.scales) + ", " + cpp_name(type.zeros) + ">";
    for (const detail::map_kind kind : maps_of(type)) text += enumerator("map_kind", kind);
    text += ">";
  }
  if (!type.has_col_groups && type.awaits == awaited_axis::none) return text;
  return "::mathdx::detail::marked_input<" + text + (type.has_col_groups ? ", true" : ", false") +
         enumerator("awaited_axis", type.awaits) + ">";
}

void check_type(const operand_type& given, const operand_type& taken, const argument_name& name) {
  if (given.stored != taken.stored)
    refuse(PyExc_TypeError, name, "has dtype ", dtype_name(given.stored), ", but the kernel takes ",
           dtype_name(taken.stored));
  const auto parts = [](const operand_type& of) {
    return std::tie(of.is_planar, of.is_ordered, of.scale_block.rows, of.scale_block.cols, of.scales, of.zeros,
                    of.has_col_groups, of.awaits);
  };
  if (parts(given) == parts(taken) && std::ranges::equal(maps_of(given), maps_of(taken))) return;
  refuse(PyExc_TypeError, name, "is a ", text_of(given), ", but the kernel takes a ", text_of(taken),
         "; a parameter whose type is a template parameter takes any");
}

}  // namespace mathdx::python
