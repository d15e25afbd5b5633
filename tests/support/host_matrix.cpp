// Plain loops for products and sums, with their rounding error bounds.
#include "support/host_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>

namespace support {
namespace {

bool is_whole(number x) { return x.re == std::rint(x.re) && x.im == std::rint(x.im); }

// Bounds both parts of a complex value, and of a product of such values.
double magnitude(number x) { return static_cast<double>(std::fabs(x.re) + std::fabs(x.im)); }

double rounding_bound(bool whole_terms, double total_magnitude, index_t roundings, int digits) {
  if (whole_terms && total_magnitude <= std::ldexp(1.0, digits)) return 0;
  return static_cast<double>(roundings) * std::ldexp(total_magnitude, 1 - digits);
}

// One batch of a factor, row after row, with the parts apart so that the inner loops are simple.
template <class Real>
struct factor {
  std::vector<Real> re;
  std::vector<Real> im;
  std::vector<double> magnitudes;
  bool whole = true;
  bool complex = false;

  factor(const host_matrix& source, index_t batch) {
    for (index_t row = 0; row < source.rows(); ++row) {
      for (index_t col = 0; col < source.cols(); ++col) {
        const number x = source[{row, col, batch}];
        if (source.tolerance({row, col, batch}) != 0) throw std::invalid_argument("a factor must be exact");
        re.push_back(static_cast<Real>(x.re));
        im.push_back(static_cast<Real>(x.im));
        magnitudes.push_back(magnitude(x));
        whole = whole && is_whole(x);
        complex = complex || x.im != 0;
      }
    }
  }
};

template <class Real>
void add_scaled_row(std::vector<Real>& sums, Real scale, const std::vector<Real>& source, index_t first) {
  for (std::size_t col = 0; col < sums.size(); ++col) sums[col] += scale * source[first + col];
}

template <class Function>
void for_each_row(index_t rows, index_t work, Function f) {
  constexpr index_t work_worth_threads = 1 << 26;
  const index_t workers = work < work_worth_threads ? 1 : std::max(1U, std::thread::hardware_concurrency());
  const auto take_share = [&](index_t worker) {
    for (index_t row = worker; row < rows; row += workers) f(row);
  };
  std::vector<std::jthread> helpers;
  for (index_t worker = 1; worker < workers; ++worker) helpers.emplace_back(take_share, worker);
  take_share(0);
}

template <class Real>
void multiply_batch(const host_matrix& a, const host_matrix& b, index_t batch, int sum_digits, host_matrix& result) {
  const factor<Real> left(a, batch);
  const factor<Real> right(b, batch);
  const index_t n = b.cols();
  const index_t k = a.cols();
  const bool complex = left.complex || right.complex;
  for_each_row(a.rows(), a.rows() * n * k, [&](index_t row) {
    std::vector<Real> re(n);
    std::vector<Real> im(n);
    std::vector<double> magnitudes(n);
    for (index_t step = 0; step < k; ++step) {
      const index_t at = (row * k) + step;
      add_scaled_row(re, left.re[at], right.re, step * n);
      add_scaled_row(magnitudes, left.magnitudes[at], right.magnitudes, step * n);
      if (!complex) continue;
      add_scaled_row(re, -left.im[at], right.im, step * n);
      add_scaled_row(im, left.re[at], right.im, step * n);
      add_scaled_row(im, left.im[at], right.re, step * n);
    }
    for (index_t col = 0; col < n; ++col) {
      result[{row, col, batch}] = {re[col], im[col]};
      result.tolerance({row, col, batch}) =
          rounding_bound(left.whole && right.whole, magnitudes[col], (complex ? 2 * k : k) + 1, sum_digits);
    }
  });
}

}  // namespace

host_matrix::host_matrix(index_t rows, index_t cols, index_t batches)
    : rows_(rows), cols_(cols), batches_(batches), values_(rows * cols * batches), tolerances_(values_.size()) {}

// Out of line, so that no test has to compile them.
host_matrix::host_matrix(const host_matrix&) = default;
host_matrix::host_matrix(host_matrix&&) noexcept = default;
host_matrix& host_matrix::operator=(const host_matrix&) = default;
host_matrix& host_matrix::operator=(host_matrix&&) noexcept = default;
host_matrix::~host_matrix() = default;

std::size_t host_matrix::offset(position at) const {
  const index_t batch = batches_ == 1 ? 0 : at.batch;
  if (at.row < 0 || at.row >= rows_ || at.col < 0 || at.col >= cols_ || batch < 0 || batch >= batches_) {
    throw std::out_of_range("a position outside a reference matrix");
  }
  return (((batch * rows_) + at.row) * cols_) + at.col;
}

number& host_matrix::operator[](position at) { return values_[offset(at)]; }
const number& host_matrix::operator[](position at) const { return values_[offset(at)]; }
double& host_matrix::tolerance(position at) { return tolerances_[offset(at)]; }
double host_matrix::tolerance(position at) const { return tolerances_[offset(at)]; }

host_matrix host_matrix::transposed() const {
  host_matrix result(cols_, rows_, batches_);
  for_each_position([&](position at) {
    result[{at.col, at.row, at.batch}] = (*this)[at];
    result.tolerance({at.col, at.row, at.batch}) = tolerance(at);
  });
  return result;
}

host_matrix host_matrix::conjugated() const {
  return map([](number x, position) { return number{x.re, -x.im}; });
}

host_matrix host_matrix::rounded_to(mathdx::precision type) const {
  return map([type](number x, position) { return number{round_to(type, x.re), round_to(type, x.im)}; });
}

host_matrix host_matrix::window(position first, index_t rows, index_t cols) const {
  host_matrix result(rows, cols);
  result.for_each_position([&](position at) {
    const position source{first.row + at.row, first.col + at.col, first.batch};
    result[at] = (*this)[source];
    result.tolerance(at) = tolerance(source);
  });
  return result;
}

host_matrix multiply(const host_matrix& a, const host_matrix& b, int sum_digits) {
  if (a.cols() != b.rows()) throw std::invalid_argument("the factors' inner extents differ");
  host_matrix result(a.rows(), b.cols(), a.batches() == 1 ? b.batches() : a.batches());
  for (index_t batch = 0; batch < result.batches(); ++batch) {
    if (sum_digits <= f32_sums) {
      multiply_batch<double>(a, b, batch, sum_digits, result);
    } else {
      multiply_batch<real>(a, b, batch, sum_digits, result);
    }
  }
  return result;
}

host_matrix axpby(number alpha, const host_matrix& x, number beta, const host_matrix& y, int sum_digits) {
  if (x.rows() != y.rows() || x.cols() != y.cols()) throw std::invalid_argument("the terms' shapes differ");
  constexpr index_t roundings = 4;  // each part of a complex result has four terms
  host_matrix result(x.rows(), x.cols(), x.batches() == 1 ? y.batches() : x.batches());
  result.for_each_position([&](position at) {
    const number old = beta == number{} ? number{} : y[at];
    const double inherited = (magnitude(alpha) * x.tolerance(at)) + (magnitude(beta) * y.tolerance(at));
    const double total = (magnitude(alpha) * magnitude(x[at])) + (magnitude(beta) * magnitude(old)) + inherited;
    const bool whole = inherited == 0 && is_whole(alpha) && is_whole(x[at]) && is_whole(beta) && is_whole(old);
    result[at] = (alpha * x[at]) + (beta * old);
    result.tolerance(at) = inherited + rounding_bound(whole, total, roundings, sum_digits);
  });
  return result;
}

}  // namespace support
