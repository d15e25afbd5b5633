// Groups of rows, each with weights of its own: by a kernel that names no tile, and by two that do.
#include "../grouped_layer.hpp"
#include "request.hpp"

namespace bench {
namespace {

constexpr descriptor small_tile = merge(bf16_layer, {.size = {64, 128, 128}});

}  // namespace

// `tile_rows` is zero for the kernel with no tile.
extern "C" bool groups(request& asked, const brain* x, const brain* w, const int* offsets, brain* y, long long m,
                       long long n, long long k, long long count, long long tile_rows) {
  const auto p = make_pipeline(matrix(x, m, k, row_major).grouped(count, offsets),
                               matrix(w, k, n, col_major).batched(count, k * n),
                               matrix(y, m, n, row_major).grouped(count, offsets));
  if (tile_rows == 0) return serve_product(asked, p);
  return tile_rows == 64 ? serve<grouped_layer<small_tile>>(asked, p) : serve<grouped_layer<expert_layer>>(asked, p);
}

}  // namespace bench
