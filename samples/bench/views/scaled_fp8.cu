// fp8 with a scale for each 1 x 128 values of X, and for each 128 x 128 of W. The scales lie as cuBLASLt has them.
#include <cuda_fp8.h>

#include "request.hpp"

namespace bench {

constexpr descriptor fp8_layer{
    .precision = {e4m3, e4m3, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

extern "C" bool scaled_fp8(request& asked, const __nv_fp8_e4m3* x, const __nv_fp8_e4m3* w, const float* x_scales,
                           const float* w_scales, brain* y, long long m, long long n, long long k) {
  return serve_product<fp8_layer>(
      asked, make_pipeline(matrix(x, m, k, row_major).scaled<1, 128>(matrix(x_scales, m, k / 128, col_major)),
                           matrix(w, k, n, col_major).scaled<128, 128>(matrix(w_scales, k / 128, n / 128, col_major)),
                           matrix(y, m, n, row_major)));
}

}  // namespace bench
