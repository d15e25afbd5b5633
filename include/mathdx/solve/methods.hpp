// Chooses how a matrix in shared memory is factored.
#pragma once

#include <mathdx/solve/cholesky.hpp>
#include <mathdx/solve/lu.hpp>
#include <mathdx/solve/qr.hpp>

namespace mathdx::detail {

template <class Problem>
MATHDX_DEVICE void factor_matrix(const Problem& p) {
  using reflectors = std::conditional_t<Problem::plan.reflects_by_products(), qr_by_products, qr_method>;
  factor_by_panels<nth_type<static_cast<int>(Problem::plan.method), cholesky_method, lu_method, reflectors>>(p);
}

}  // namespace mathdx::detail
