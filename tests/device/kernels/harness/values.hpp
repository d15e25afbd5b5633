// The references' arithmetic: whole matrices of integers, combined element by element.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "support/host_matrix.hpp"

namespace kernels {

using support::index_t;
using support::position;

// An extent of 1 serves every index, so a number, a row and a column all combine with a matrix.
class values {
 public:
  values(index_t number);  // NOLINT(google-explicit-constructor): `x + 1` should read as it does in the kernel
  values(index_t rows, index_t cols, index_t batches, const std::function<index_t(position)>& element);
  values(const values&);
  values& operator=(const values&);
  ~values();

  index_t rows() const { return rows_; }
  index_t cols() const { return cols_; }
  index_t batches() const { return batches_; }
  index_t operator[](position at) const;

 private:
  index_t rows_;
  index_t cols_;
  index_t batches_;
  std::vector<index_t> elements_;
};

values operator+(const values& x, const values& y);
values operator-(const values& x, const values& y);
values operator*(const values& x, const values& y);
values operator/(const values& x, const values& y);
values operator%(const values& x, const values& y);
values operator<(const values& x, const values& y);
values equal(const values& x, const values& y);
values where(const values& condition, const values& x, const values& otherwise);

values transpose(const values& x);

enum class reduction : std::uint8_t { add, max, min };
index_t reduced(reduction op, index_t x, index_t y);

// Each element takes the one `distance` columns to its right, or 0 if there is none.
values shifted(const values& x, index_t distance);

// One row: 0, 1, 2 and so on.
values counting(index_t length);

}  // namespace kernels
