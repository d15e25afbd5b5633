// What a matrix must hold after a product that has only one triangle.
#pragma once

#include "support/device_matrix.hpp"

namespace support {

constexpr bool is_in(mathdx::matrix_part part, position at) {
  return part == mathdx::lower ? at.col <= at.row : at.col >= at.row;
}

// `values` in the triangle, and exactly what the host last wrote in the other.
inline host_matrix in_triangle(mathdx::matrix_part part, host_matrix values, const device_matrix& to) {
  const host_matrix before = to.values();
  values.for_each_position([&](position at) {
    if (is_in(part, at)) return;
    values[at] = before[at];
    values.tolerance(at) = 0;
  });
  return values;
}

}  // namespace support
