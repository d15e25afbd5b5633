#include "matrix.hpp"

#include <algorithm>

namespace mathdx::python {
namespace {

arrangement arrangement_of(const array& given, arrangement preferred, const argument_name& name) {
  const auto is_dense = [&](arrangement order, bool by_stride_alone) {
    const int inner = given.dimensions - (order == row_major ? 1 : 2);
    return given.strides[inner] == 1 || (!by_stride_alone && (given.shape[inner] == 1 || given.size() == 0));
  };
  const arrangement other = preferred == row_major ? col_major : row_major;
  // Packed values double the inner extent, even one of one.
  for (const bool by_stride_alone : {given.type.is_packed(), false}) {
    for (const arrangement order : {preferred, other}) {
      if (is_dense(order, by_stride_alone)) return order;
    }
  }
  refuse(PyExc_ValueError, name, "has strides ", given.strides_text(),
         ", but its rows or its columns must be contiguous");
}

}  // namespace

bool join_leading(array& given, int end) {
  long long count = 1;
  long long stride = 0;
  for (int i = end - 1; i >= 0; --i) {
    if (given.shape[i] == 1) continue;
    if (count == 1) stride = given.strides[i];
    if (given.strides[i] != count * stride && given.size() > 0) return false;
    count *= given.shape[i];
  }
  for (auto* const numbers : {&given.shape, &given.strides}) std::shift_left(numbers->begin(), numbers->end(), end - 1);
  given.shape[0] = count;
  given.strides[0] = stride;
  given.dimensions -= end - 1;
  return true;
}

detail::raw_matrix matrix_of(const array& given, arrangement preferred, const argument_name& name) {
  if (given.dimensions < 2)
    refuse(PyExc_ValueError, name, "has shape ", given.shape_text(), ", but must be a matrix or a batch of them");
  const arrangement order = arrangement_of(given, preferred, name);
  const int inner = given.dimensions - (order == row_major ? 1 : 2);
  const int outer = given.dimensions - (order == row_major ? 2 : 1);
  const int values = given.type.is_packed() ? 2 : 1;
  const long long length = given.shape[inner] * values;
  const long long lines = given.shape[outer];
  const long long stride = given.strides[outer] * values;
  // The stride of a single line is arbitrary, but one that is padded keeps it aligned.
  const bool has_stride = given.size() > 0 && (lines > 1 || (stride > length && length > 1));
  matrix_view<char> view{given.data, order == row_major ? lines : length, order == row_major ? length : lines, order,
                         has_stride ? stride : std::max(length, 1LL)};
  if (array batch = given; given.dimensions > 2) {
    if (!join_leading(batch, given.dimensions - 2)) {
      refuse(PyExc_ValueError, name, "has shape ", given.shape_text(), " and strides ", given.strides_text(),
             ", but one stride must step through all its batches");
    }
    view = view.batched(batch.shape[0], batch.strides[0] * values);
  }
  return {view, given.type.kind, false, given.type.is_packed()};
}

}  // namespace mathdx::python
