// Gathers each expert's tokens, multiplies, weighs, and adds to the tokens' rows of Y.
#include "request.hpp"

namespace bench {

template <class Pipeline>
[[mathdx::matmul(mm, bf16_layer)]] __global__ void weighted_sum(Pipeline p, const float* weight) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int row, int /*col*/) { return x * weight[row]; });
    acc.store(tile.c(), combine::add);
  });
}

extern "C" bool experts(request& asked, const brain* x, const brain* w, const int* token_of, const float* weight,
                        const int* offsets, brain* y, long long tokens, long long pairs, long long n, long long k,
                        long long count) {
  auto p = make_pipeline(matrix(x, tokens, k, row_major).rows_at(token_of, pairs).grouped(count, offsets),
                         matrix(w, k, n, col_major).batched(count, k * n),
                         matrix(y, tokens, n, row_major).rows_at(token_of, pairs).grouped(count, offsets));
  return serve<weighted_sum<decltype(p)>>(asked, p, weight);
}

}  // namespace bench
