// The kernel's side of the extension. It knows nothing of PyTorch, whose headers `mathdx lower` need not parse.
#include "linear_relu.hpp"

#include "../../linear.hpp"

std::string launch_linear_relu(const linear_operands& on, cudaStream_t stream) {
  using namespace mathdx;
  const auto p = make_pipeline(matrix(static_cast<const __nv_bfloat16*>(on.x), on.m, on.k, row_major, on.x_stride),
                               matrix(static_cast<const __nv_bfloat16*>(on.w), on.k, on.n, col_major, on.w_stride),
                               matrix(static_cast<__nv_bfloat16*>(on.y), on.m, on.n, row_major));
  const status result = launch<sample::linear>({.stream = stream}, p, on.bias);
  return result.ok() ? "" : result.message();
}
