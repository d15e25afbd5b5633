#include "device/kernels/harness/values.hpp"

#include <algorithm>
#include <stdexcept>

namespace kernels {
namespace {

index_t common_extent(index_t x, index_t y) {
  if (x != y && x != 1 && y != 1) throw std::invalid_argument("the terms' shapes differ");
  return x == 1 ? y : x;
}

template <class Op>
values combined(const values& x, const values& y, Op op) {
  return {common_extent(x.rows(), y.rows()), common_extent(x.cols(), y.cols()), common_extent(x.batches(), y.batches()),
          [&](position at) -> index_t { return op(x[at], y[at]); }};
}

}  // namespace

values::values(index_t number) : rows_(1), cols_(1), batches_(1), elements_{number} {}

values::values(index_t rows, index_t cols, index_t batches, const std::function<index_t(position)>& element)
    : rows_(rows), cols_(cols), batches_(batches) {
  for (index_t batch = 0; batch < batches; ++batch) {
    for (index_t row = 0; row < rows; ++row) {
      for (index_t col = 0; col < cols; ++col) elements_.push_back(element({row, col, batch}));
    }
  }
}

// Out of line, so that no generated file has to compile them.
values::values(const values&) = default;
values& values::operator=(const values&) = default;
values::~values() = default;

index_t values::operator[](position at) const {
  const auto within = [](index_t index, index_t extent) {
    if (extent != 1 && (index < 0 || index >= extent)) throw std::out_of_range("a position outside a reference");
    return extent == 1 ? 0 : index;
  };
  return elements_[(((within(at.batch, batches_) * rows_) + within(at.row, rows_)) * cols_) + within(at.col, cols_)];
}

values operator+(const values& x, const values& y) { return combined(x, y, std::plus{}); }
values operator-(const values& x, const values& y) { return combined(x, y, std::minus{}); }
values operator*(const values& x, const values& y) { return combined(x, y, std::multiplies{}); }
values operator/(const values& x, const values& y) { return combined(x, y, std::divides{}); }
values operator%(const values& x, const values& y) { return combined(x, y, std::modulus{}); }
values operator<(const values& x, const values& y) { return combined(x, y, std::less{}); }
values equal(const values& x, const values& y) { return combined(x, y, std::equal_to{}); }

values where(const values& condition, const values& x, const values& otherwise) {
  const values fails = equal(condition, 0);
  return ((1 - fails) * x) + (fails * otherwise);
}

values transpose(const values& x) {
  return {x.cols(), x.rows(), x.batches(), [&](position at) { return x[{at.col, at.row, at.batch}]; }};
}

index_t reduced(reduction op, index_t x, index_t y) {
  if (op == reduction::add) return x + y;
  return op == reduction::max ? std::max(x, y) : std::min(x, y);
}

values shifted(const values& x, index_t distance) {
  return {x.rows(), x.cols(), x.batches(),
          [&](position at) { return at.col + distance < x.cols() ? x[{at.row, at.col + distance, at.batch}] : 0; }};
}

values counting(index_t length) {
  return {1, length, 1, [](position at) { return at.col; }};
}

}  // namespace kernels
