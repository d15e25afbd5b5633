// 4-bit weights with a scale and a zero point for each 128 values along k.
#include "request.hpp"

namespace bench {

extern "C" bool four_bit(request& asked, const brain* x, const uint4x2* w, const brain* scales, const brain* zeros,
                         brain* y, long long m, long long n, long long k) {
  const auto weights = matrix(w, k, n, col_major)
                           .scaled<128, 1>(matrix(scales, k / 128, n, row_major), matrix(zeros, k / 128, n, row_major));
  return serve_product(asked, make_pipeline(matrix(x, m, k, row_major), weights, matrix(y, m, n, row_major)));
}

}  // namespace bench
