// What the host tells the general passes, which serve whatever no product kernel fuses.
#pragma once

#include <initializer_list>

#include "finish_job.hpp"

namespace mathdx::detail::gemm {

// The kernels below take any number of blocks. A warp takes a piece of a row or column at a time.
inline constexpr int copy_threads = 512, general_threads = 256;
inline constexpr int patch_length = 32 * finish_run;

// Where a caller's matrix lies, if no pipeline can read or write that. Distances are in bytes.
struct scattered_matrix {
  char* data = nullptr;
  bool is_listed = false;  // `data` is an array of pointers, in which `batch_step` goes
  long long inner_step = 0, outer_step = 0, batch_step = 0;
  long long plane = 0;  // from a real part to its imaginary part; zero if they are one value
};

struct copy_job {
  scattered_matrix scattered;
  matrix_view<char> dense;  // only rows in its groups are copied
  bool scatters = false;
};

// The kernel for values of one or two parts of this size.
const void* find_copy(int part_bytes, bool is_planar);

// One value, or one for each row or column of D.
struct device_factor {
  const void* values = nullptr;  // with none, the epilogue's own factor serves
  bias_axis axis = bias_axis::none;
  long long batch_stride = 0;
};

// A second pass that also reads factors on the device, reads or writes aux, and leaves partial reductions. A warp takes
// a patch of `strip` rows or columns of the accumulators, and patch_length values of each.
struct general_job {
  finish_job finish;
  format scale;
  device_factor alpha, beta;
  raw_matrix aux{};  // the strides of a mask count bits
  bool aux_is_mask = false, stores_aux = false;
  const float* aux_scale = nullptr;
  float* aux_amax = nullptr;  // it holds zero at the start

  int strip = 1;
  long long pieces = 0, strips = 0;  // of patches in a batch, along and across the accumulators' rows or columns
  // A sum_job's terms, in the pass's own type. The first has a column for each piece, the second for each strip.
  matrix_view<char> sums_along{}, sums_across{};

  constexpr long long patches() const { return pieces * strips * finish.accumulators.view.batch_count; }
};

const void* find_general_finish(format accumulator, format scale, std::initializer_list<format> others);

template <class Job>
const void* address_of(void (*kernel)(Job)) {
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace mathdx::detail::gemm
