// The part of a launch that makes a pipeline's f64 product from i8 slices, before its kernel starts.
#pragma once

#include "slice_numbers.hpp"
#include "workspace.hpp"

namespace mathdx::detail {

class sliced_launch {
 public:
  // Of sound matrices. The product is written in the order `of_c`.
  sliced_launch(const pipeline_state& pipeline, arrangement of_c, int mantissa_bits);

  // If so, nothing else may be asked.
  bool is_empty() const { return is_empty_; }
  // With that of the magnitudes.
  int products() const { return count_moduli(bits_, k()) + 1; }

  // For code of `sm` on at most `most_blocks` multiprocessors.
  double microseconds(const device_facts& device, architecture sm, int most_blocks) const;
  bool is_faster(const device_facts& device, architecture sm, int most_blocks) const;
  // Why slices cannot serve, or null.
  const char* obstacle(architecture sm) const;

  // Queues nothing if `memory` only counts, or is short.
  status queue(const slice_kernels& kernels, int most_blocks, workspace& memory, const sliced_product*& outcome) const;

 private:
  class steps;

  long long k() const { return lines_.a.view.cols; }
  // Of each i8 product.
  mn<long long> extents() const { return {all_lines(lines_.a) / pairs_, all_lines(lines_.b) / pairs_}; }
  static long long all_lines(const raw_matrix& lines) { return lines.view.rows * lines.view.batch_count; }

  // The lines of the inputs as rows, with one batch unless they differ. `a` has those of the product's outer dimension.
  ab<raw_matrix> lines_;
  long long pairs_ = 1, batches_;
  int bits_;
  arrangement order_;
  bool is_empty_, has_groups_;
};

}  // namespace mathdx::detail
