#include "kernel_calls.hpp"

namespace bench {

formed_kernel col_major_a_kernel(bool b_row_major) { return linear_kernel<col_major>(b_row_major); }

}  // namespace bench
