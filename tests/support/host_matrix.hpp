// The reference side of a test: dense values on the host, each with the error that a right answer may have.
#pragma once

#include <cstdint>
#include <vector>

#include "support/number.hpp"

namespace support {

using index_t = std::int64_t;

struct position {
  index_t row = 0;
  index_t col = 0;
  index_t batch = 0;
};

class host_matrix {
 public:
  host_matrix(index_t rows, index_t cols, index_t batches = 1);
  host_matrix(const host_matrix&);
  host_matrix(host_matrix&&) noexcept;
  host_matrix& operator=(const host_matrix&);
  host_matrix& operator=(host_matrix&&) noexcept;
  ~host_matrix();

  index_t rows() const { return rows_; }
  index_t cols() const { return cols_; }
  index_t batches() const { return batches_; }

  // A matrix of one batch serves every batch.
  number& operator[](position at);
  const number& operator[](position at) const;

  // How far each part of a right answer may lie from the value, before it is rounded to the stored type.
  double& tolerance(position at);
  double tolerance(position at) const;

  template <class Visitor>
  void for_each_position(Visitor visit) const {
    for (index_t batch = 0; batch < batches_; ++batch) {
      for (index_t row = 0; row < rows_; ++row) {
        for (index_t col = 0; col < cols_; ++col) visit(position{row, col, batch});
      }
    }
  }

  // Each value becomes `f(value, position)`. Tolerances stay, so `f` must be exact and must not magnify errors.
  template <class Function>
  host_matrix map(Function f) const {
    host_matrix result = *this;
    for_each_position([&](position at) { result[at] = f((*this)[at], at); });
    return result;
  }

  host_matrix transposed() const;
  host_matrix conjugated() const;
  host_matrix rounded_to(mathdx::precision type) const;

  // `rows` by `cols` values from `first` on, in one batch.
  host_matrix window(position first, index_t rows, index_t cols) const;

 private:
  std::size_t offset(position at) const;

  index_t rows_;
  index_t cols_;
  index_t batches_;
  std::vector<number> values_;
  std::vector<double> tolerances_;
};

// The significant bits in which the device keeps sums.
inline constexpr int f32_sums = 24;
inline constexpr int f64_sums = 53;
inline constexpr int integer_sums = 64;

// A B. The tolerance is zero where integers add up exactly in `sum_digits` bits, and else the worst case for a sum
// in any order with truncating adders, which tensor cores have.
host_matrix multiply(const host_matrix& a, const host_matrix& b, int sum_digits = f32_sums);

// alpha x + beta y, with tolerances carried through. y is not read when beta is 0.
host_matrix axpby(number alpha, const host_matrix& x, number beta, const host_matrix& y, int sum_digits = f32_sums);

}  // namespace support
