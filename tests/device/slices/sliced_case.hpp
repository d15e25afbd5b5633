// The matrices of one product, and the checks of what a launch made of them.
#pragma once

#include "kernels.hpp"
#include "support/device_matrix.hpp"

namespace slices_test {

using support::device_matrix;
using support::host_matrix;
using support::index_t;
using support::location;
using support::position;
using support::real;

inline const mathdx::launch_config slicing{.always_slice = true};

struct shape {
  index_t m, n, k;
  mathdx::abc<index_t> batches{1, 1, 1};
  index_t padding = 0;  // of each leading dimension and start
};

mathdx::detail::raw_matrix raw(const device_matrix& matrix);

// Each value becomes f(value, position).
template <class Function>
void change(device_matrix& matrix, Function f) {
  matrix.fill(matrix.values().map([&](support::number x, position at) { return static_cast<real>(f(x.re, at)); }));
}

// A and B start as reals from -1 to 1.
struct sliced_case {
  sliced_case(const kernel& chosen, const shape& size);

  operands on() const { return {raw(a), raw(b), raw(c), was_sliced.data<int>()}; }
  // With the manual's bound for so many bits, or with none.
  host_matrix reference(int bits) const;
  host_matrix exact() const { return reference(0); }

  // Each poisons the outputs again.
  void expect_result(const host_matrix& expected, bool is_sliced, location where = location::current());
  // These launch too.
  void expect_sliced(const host_matrix& expected, location where = location::current());
  void expect_same_as_f64(location where = location::current());

  kernel tested;
  device_matrix a, b, c, was_sliced;
};

}  // namespace slices_test
