// Three matrices of small integers in the shapes of a descriptor, for tests that bring their own kernel.
#pragma once

#include <mathdx/mathdx.hpp>

#include "support/device_matrix.hpp"

namespace harness {

using namespace mathdx;
using support::device_matrix;
using support::expect;
using support::expect_equal;
using support::expect_ok;
using support::host_matrix;
using support::number;
using support::position;

struct tile_problem {
  device_matrix a;
  device_matrix b;
  device_matrix c;

  // The descriptor must give `arrangement`. `ld` is of the matrices in global memory.
  explicit tile_problem(const descriptor& d, support::index_t batches = 1,
                        abc<support::index_t> ld = {support::packed, support::packed, support::packed})
      : a(spec(d, {d.precision.a, d.size.m, d.size.k, d.arrangement.a, ld.a, 0, batches})),
        b(spec(d, {d.precision.b, d.size.k, d.size.n, d.arrangement.b, ld.b, 0, batches})),
        c(spec(d, {d.precision.c, d.size.m, d.size.n, d.arrangement.c, ld.c, 0, batches})) {
    a.fill_integers(1);
    b.fill_integers(2);
    c.fill_integers(3);
  }

  host_matrix product() const { return support::multiply(a.values(), b.values()); }

  void expect_gemm(number alpha, number beta, support::location where = support::location::current()) const {
    c.expect_matches(reference_gemm(alpha, a, b, beta, c), where);
  }

 private:
  static support::matrix_spec spec(const descriptor& d, support::matrix_spec real) {
    real.complex = d.data_type.value == data_type::complex;
    return real;
  }
};

// Copies A and B into the given shared tensors, and waits for them.
template <class MM, class A, class B, class SharedA, class SharedB>
__device__ void load_operands(MM mm, const A* a, const B* b, SharedA sa, SharedB sb) {
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
}

}  // namespace harness
