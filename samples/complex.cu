// Complex values: C = alpha conj(A) B + beta C, on f64 tensor cores.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;
using value = complex<double>;

[[mathdx::matmul(mm, {.size = {16, 16, 12},
                      .precision = f64,
                      .data_type = data_type::complex,
                      .arrangement = {row_major, col_major, row_major},
                      .conjugate = {true, false}})]]
__global__ void conjugated(value alpha, const value* a, const value* b, value beta, value* c) {
  auto [sa, sb] = mm.shared();
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
  mm.execute(sa, sb).axpby(alpha, beta, make_tensor(c, mm.get_layout_gmem_c()));
}

int main() {
  using MM = matmul_of<conjugated>;
  const auto small_complex = [] { return value{sample::small_integer(), sample::small_integer()}; };
  const sample::device_array<value> a(MM::a_size, small_complex);
  const sample::device_array<value> b(MM::b_size, small_complex);
  const sample::device_array<value> c(MM::c_size, small_complex);
  const value alpha(1, 2);
  const value beta(0, -1);

  sample::require(launch<conjugated>({}, alpha, a.data(), b.data(), beta, c.data()));

  return c.check([&](int i) {
    const auto term = [&](int j) { return conj(a[i / MM::n * MM::k + j]) * b[i % MM::n * MM::k + j]; };
    return alpha * sample::sum(MM::k, term) + beta * c[i];
  });
}
