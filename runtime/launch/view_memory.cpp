#include "view_memory.hpp"

#include "overlap.hpp"
#include "validate.hpp"

namespace mathdx::detail {

std::string view_part::name(int index) const {
  return what + (operand < 0 ? argument_name(index) : operand == output_view ? "C" : input_names[operand]);
}

std::vector<view_part> parts_of_views(const argument& given) {
  std::vector<view_part> parts;
  for_each_view(given, [&](view_state& view, int operand) {
    const auto add = [&](raw_matrix& matrix, const char* what) {
      parts.push_back({.memory = matrix, .whole = &matrix, .what = what, .operand = operand});
    };
    const auto add_ints = [&](const int*& ints, long long count, const char* what) {
      parts.push_back({.memory = bytes_at(ints, count * sizeof(int)), .ints = &ints, .what = what, .operand = operand});
    };
    add(view.stored, "");
    parts.back().stored_of = &view;
    parts.back().is_written = operand == output_view || given.is_view_written;
    if (view.is_scaled()) add(view.scales, "the scales of ");
    if (view.has_zeros) add(view.zeros, "the zeros of ");
    for (index_map& map : std::span(view.maps, view.map_count)) {
      if (map.size.rows == 0 || map.size.cols == 0) continue;
      add_ints(map.table, (map.size.rows - 1LL) * map.strides.row + (map.size.cols - 1LL) * map.strides.col + 1,
               is_paged(map.kind) ? "the page table of " : "the index of ");
      if (is_paged(map.kind)) add_ints(map.lengths, map.size.rows, "the lengths of ");
    }
  });
  if (given.pipeline == nullptr || !given.pipeline->reads_views) return parts;
  viewed_state& pipeline = with_views(*given.pipeline);
  for (raw_matrix& side : std::span(pipeline.sides, pipeline.side_count))
    parts.push_back({.memory = side, .whole = &side, .what = "a side input of "});
  return parts;
}

}  // namespace mathdx::detail
