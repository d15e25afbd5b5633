// What the host tells the pass that follows a product.
#pragma once

#include "epilogue.hpp"

namespace mathdx::detail::gemm {

// The second pass, for types that no product kernel stores.
struct finish_job {
  epilogue steps;
  raw_matrix accumulators{}, d{};          // the pass goes along the first, whose groups say which rows exist
  int first_batch = 0, first_strided = 0;  // of one launch; the latter counts the rows of row-major accumulators
};

inline constexpr int finish_threads = 128;
inline constexpr int finish_rows = 4;  // of that many threads, in a block that strides
inline constexpr int finish_run = 8;   // values of one thread in each row or column

}  // namespace mathdx::detail::gemm
