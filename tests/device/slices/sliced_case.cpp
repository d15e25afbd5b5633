#include "sliced_case.hpp"

#include <algorithm>
#include <cmath>

namespace slices_test {
namespace {

support::matrix_spec spec_of(mathdx::precision type, index_t rows, index_t cols, mathdx::arrangement order,
                             index_t batches, index_t padding) {
  return {type,    rows,   cols, order, std::max<index_t>(order == mathdx::row_major ? cols : rows, 1) + padding,
          padding, batches};
}

}  // namespace

mathdx::detail::raw_matrix raw(const device_matrix& matrix) {
  const support::matrix_spec& spec = matrix.spec();
  return {{static_cast<char*>(matrix.untyped_data()), spec.rows, spec.cols, spec.arrangement, spec.ld, spec.batches,
           spec.batch_stride},
          {spec.type}};
}

sliced_case::sliced_case(const kernel& chosen, const shape& size)
    : tested(chosen),
      a(spec_of(chosen.stored_a, size.m, size.k, chosen.arrangements.a, size.batches.a, size.padding)),
      b(spec_of(mathdx::f64, size.k, size.n, chosen.arrangements.b, size.batches.b, size.padding)),
      c(spec_of(mathdx::f64, size.m, size.n, chosen.arrangements.c, size.batches.c, size.padding)),
      was_sliced({mathdx::i32, 1, 1}) {
  a.fill_reals(1);
  b.fill_reals(2);
}

host_matrix sliced_case::reference(int bits) const {
  const host_matrix x = a.values(), y = b.values();
  const auto k = static_cast<real>(x.cols());
  // The last term is for the reference's own sums.
  const real share = std::max(std::ldexp(2.0L, -bits), std::ldexp(std::sqrt(k), -52)) + std::ldexp(k, -64);
  host_matrix result(x.rows(), y.cols(), c.spec().batches);
  result.for_each_position([&](position at) {
    real sum = 0, magnitude = 0;
    for (index_t i = 0; i < x.cols(); ++i) {
      const real term = x[{at.row, i, at.batch}].re * y[{i, at.col, at.batch}].re;
      sum += term;
      magnitude += std::fabs(term);
    }
    result[at] = sum;
    if (bits > 0) result.tolerance(at) = static_cast<double>(share * magnitude);
  });
  return result;
}

void sliced_case::expect_result(const host_matrix& expected, bool is_sliced, location where) {
  c.expect_matches(expected, where);
  support::expect_equal(static_cast<long long>(was_sliced.read()[{}].re), is_sliced ? 1 : 0, "is_sliced", where);
  c.poison();
  was_sliced.poison();
}

void sliced_case::expect_sliced(const host_matrix& expected, location where) {
  const mathdx::status launched = tested.launch(slicing, on());
  support::expect(launched.message().empty(), launched.message(), where);
  expect_result(expected, true, where);
}

void sliced_case::expect_same_as_f64(location where) {
  support::expect_equal(tested.describe({}, on()).slices, 0, "the slices of a small product", where);
  support::expect_ok(tested.launch({}, on()), where);
  const host_matrix native = c.read();
  c.poison();
  support::expect_ok(tested.launch(slicing, on()), where);
  expect_result(native, false, where);
}

}  // namespace slices_test
