// The C++ build of the kernel that kernel_rows.py compiles at run time.
#include "../../linear.hpp"

extern "C" bool linear(const __nv_bfloat16* x, const __nv_bfloat16* w, const float* bias, __nv_bfloat16* y, long long m,
                       long long n, long long k, cudaStream_t stream) {
  using namespace mathdx;
  const auto p = make_pipeline(matrix(x, m, k, row_major), matrix(w, k, n, col_major), matrix(y, m, n, row_major));
  return launch<sample::linear>({.stream = stream}, p, bias).ok();
}
