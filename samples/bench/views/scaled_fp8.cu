// fp8 with a scale for each 1 x 128 values of X, and for each 128 x 128 of W. The scales lie as cuBLASLt has them.
#include "../../block_scaled_fp8.hpp"

#include "request.hpp"

namespace bench {

// With the usual forms, where the sample names two.
constexpr descriptor fp8_layer{
    .precision = {e4m3, e4m3, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

extern "C" bool scaled_fp8(request& asked, const __nv_fp8_e4m3* x, const __nv_fp8_e4m3* w, const float* x_scales,
                           const float* w_scales, brain* y, long long m, long long n, long long k) {
  return serve_product<fp8_layer>(asked, sample::block_scaled_pipeline({x, x_scales}, {w, w_scales}, y, {m, n, k}));
}

}  // namespace bench
