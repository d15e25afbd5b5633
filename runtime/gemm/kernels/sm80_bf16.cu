#include "sm80_half.hpp"

namespace mathdx::detail::gemm {

template void add_sm80_half<bf16>(kernel_list& list);

}  // namespace mathdx::detail::gemm
