#include "sm90_half.hpp"

namespace mathdx::detail::gemm {

void add_sm90_bf16(kernel_list& list) { add_sm90_half<bf16>(list); }

}  // namespace mathdx::detail::gemm
