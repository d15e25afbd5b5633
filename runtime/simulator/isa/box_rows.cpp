// The walks of tiled and im2col copies over a tensor.
#include "isa/box_rows.hpp"

namespace sim {
namespace {

box_row row_at(const tensor_map& map, const tensor_position& base, const tensor_position& offset) {
  box_row row{map.address, true};
  for (u32 dimension = 1; dimension < map.rank; ++dimension) {
    const u64 index = base[dimension] + offset[dimension];
    row.inside = row.inside && index < map.sizes[dimension];
    row.address += index * map.strides[dimension];
  }
  return row;
}

void step_to_next_pixel(const tensor_map& map, tensor_position& pixel) {
  const u32 image = map.rank - 1;
  for (u32 dimension = 1; dimension < image; ++dimension) {
    pixel[dimension] += map.steps[dimension];
    if (pixel[dimension] <= map.last_in_bounds(dimension)) return;
    pixel[dimension] = map.first_in_bounds(dimension);
  }
  pixel[image] += map.steps[image];
}

}  // namespace

tensor_position position_of(const warp& by, u32 lane, operands coordinates) {
  tensor_position position{};
  for (u32 dimension = 0; dimension < coordinates.size(); ++dimension)
    position[dimension] = static_cast<i32>(by.get(coordinates[dimension], lane));
  return position;
}

box_rows tiled_rows(const tensor_map& map, const tensor_position& start) {
  box_rows rows(map.box_row_count());
  for (u32 row = 0; row < rows.size(); ++row) {
    tensor_position in_box{};
    for (u32 dimension = 1, rest = row; dimension < map.rank; rest /= map.box[dimension++])
      in_box[dimension] = rest % map.box[dimension];
    rows[row] = row_at(map, start, in_box);
  }
  return rows;
}

box_rows im2col_rows(warp& by, u32 lane, const tensor_map& map, const tensor_position& start, operands offsets) {
  const auto largest_offset = static_cast<i64>(low_bits(im2col_field_bits(map.rank)));
  tensor_position tap{};
  for (u32 dimension = 1; dimension + 1 < map.rank; ++dimension) {
    tap[dimension] = static_cast<u16>(by.get(offsets[dimension - 1], lane));
    if (tap[dimension] > largest_offset) {
      fail(by, lane, "out-of-bounds",
           format("an im2col offset is %ld, and %u dimensions allow %ld", tap[dimension], map.rank, largest_offset));
    }
    const i64 first = map.first_in_bounds(dimension), last = map.last_in_bounds(dimension);
    if (start[dimension] < first || start[dimension] > last) {
      fail(by, lane, "out-of-bounds",
           format("an im2col load starts at %ld in dimension %u, outside the bounding box from %ld to %ld",
                  start[dimension], dimension, first, last));
    }
  }
  box_rows rows(map.box_row_count());
  tensor_position pixel = start;
  for (box_row& row : rows) {
    row = row_at(map, pixel, tap);
    step_to_next_pixel(map, pixel);
  }
  return rows;
}

}  // namespace sim
