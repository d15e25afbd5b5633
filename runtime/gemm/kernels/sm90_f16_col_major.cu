#include "sm90_half.hpp"

namespace mathdx::detail::gemm {

template void add_sm90_half<f16, col_major>(kernel_list& list);

}  // namespace mathdx::detail::gemm
