// Hands the exact test matrices over in the form that device_matrix takes.
#include "device/solve/exact_batch.hpp"

#include "device/solve/matrices.hpp"

namespace solvers {

support::host_matrix exact_triangles(int order, int count, bool is_lower, bool is_complex) {
  const matrix_class of{.method = factorisation::triangular, .is_complex = is_complex, .is_lower = is_lower};
  support::host_matrix batch(order, order, count);
  for (int i = 0; i < count; ++i) {
    const dense a = make_matrix(of, kind::exact, {order, order}, mathdx::f32, (2 * i) + (is_lower ? 1 : 0)).a;
    for (int row = 0; row < order; ++row) {
      for (int col = 0; col < order; ++col) batch[{row, col, i}] = {a(row, col).real(), a(row, col).imag()};
    }
  }
  return batch;
}

}  // namespace solvers
