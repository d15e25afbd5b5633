// Stands in for peer.cu where there is no cuBLASDx.
#include "cases.hpp"

namespace bench::small {

std::vector<kernel_pair> peer_kernels() { return std::vector<kernel_pair>(case_count); }

}  // namespace bench::small
