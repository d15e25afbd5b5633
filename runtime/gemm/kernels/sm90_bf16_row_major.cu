#include "sm90_half.hpp"

namespace mathdx::detail::gemm {

template void add_sm90_half<bf16, row_major>(kernel_list& list);

}  // namespace mathdx::detail::gemm
