// A 3 x 3 convolution of square channels-last images, padded to keep their size.
#include "request.hpp"

namespace bench {

extern "C" bool convolution(request& asked, const brain* x, const brain* w, brain* y, long long images, long long side,
                            long long channels, long long filters) {
  return serve_product(
      asked,
      make_pipeline(patches(image(x, images, side, side, channels), {.filter = {3, 3}, .padding = {1, 1}}),
                    matrix(w, 9 * channels, filters, col_major), matrix(y, images * side * side, filters, row_major)));
}

}  // namespace bench
