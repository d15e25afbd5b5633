// The solvers as a user would write them, on packed column-major matrices and in place.
#pragma once

#include <mathdx/mathdx.hpp>

namespace bench {

using namespace mathdx;

template <solve_method Method, class T, int N>
inline constexpr solve_descriptor suggested_solver{.size = {N, N, Method == triangular ? N : 1},
                                                   .precision = precision_of<T>,
                                                   .method = Method,
                                                   .arrangement = {col_major, col_major},
                                                   .problems_per_block = suggested};

// `other` is the pivots, the taus or the right-hand sides.
template <solve_descriptor D, class T>
[[mathdx::solve(s, D)]]
__global__ void solve_batch(T* all, void* other, int* info, long long count) {
  const long long i = 1LL * blockIdx.x * s.problems_per_block + s.problem_index();
  if (i >= count) return;
  const auto a = make_tensor(all + i * s.n * s.n, s.get_layout_gmem_a());
  const auto factors = s.factor(a);
  if constexpr (s.method == triangular) {
    factors.solve(make_tensor(static_cast<T*>(other) + i * s.n * s.k, s.get_layout_gmem_b()));
  } else if constexpr (s.method == qr) {
    factors.store(a, static_cast<T*>(other) + i * s.n);
  } else {
    if constexpr (s.method == lu) factors.store(a, static_cast<int*>(other) + i * s.n);
    if constexpr (s.method == cholesky) factors.store(a);
    if (s.thread_rank() == 0) info[i] = factors.info();
  }
}

}  // namespace bench
