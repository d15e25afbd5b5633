#include "kernel_calls.hpp"

namespace bench {

formed_kernel row_major_a_kernel(bool b_row_major) { return linear_kernel<row_major>(b_row_major); }

}  // namespace bench
