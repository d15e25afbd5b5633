// Gathers each expert's tokens, multiplies, weighs, and adds to the tokens' rows of Y.
#include "../../experts.hpp"

#include "request.hpp"

namespace bench {

extern "C" bool experts(request& asked, const brain* x, const brain* w, const int* token_of, const float* weight,
                        const int* offsets, brain* y, long long tokens, long long pairs, long long n, long long k,
                        long long count) {
  auto p = make_pipeline(matrix(x, tokens, k, row_major).rows_at(token_of, pairs).grouped(count, offsets),
                         matrix(w, k, n, col_major).batched(count, k * n),
                         matrix(y, tokens, n, row_major).rows_at(token_of, pairs).grouped(count, offsets));
  return serve<sample::weighted_down<decltype(p)>>(asked, p, weight);
}

}  // namespace bench
