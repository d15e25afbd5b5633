#include "sm90_weights.hpp"

namespace mathdx::detail::gemm {

template void add_sm90_weights<bf16>(kernel_list& list);

}  // namespace mathdx::detail::gemm
