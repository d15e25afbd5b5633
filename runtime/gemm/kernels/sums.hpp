// The passes around a product in training: bias gradients, and the zeros from which an amax starts.
#pragma once

#include "../../launch/workspace.hpp"
#include "training.hpp"

namespace mathdx::detail::gemm {

// A sum of each row, or of each column, of each batch. Every run adds in the same order.
struct sum_job {
  raw_matrix terms;  // real, of any floating type or i8. Its own groups are ignored
  bias_axis axis = bias_axis::per_column;
  void* sums = nullptr;
  precision sum_type = f32;
  long long batches = 1, sum_stride = 0;  // terms that are not batched serve all
  const int* offsets = nullptr;           // if given, batch g has only the terms from offsets[g] to offsets[g + 1]
  // Unless it is zero, each term is the sum of a strip of so many, and that of strip s and group g is term s + g.
  int strip = 0;
  const float* scale = nullptr;  // of the sums
};

// These launch nothing if `memory` only counts.
status launch_sums(const sum_job& job, int multiprocessors, workspace& memory);
status clear_scalars(float* first, float* second, workspace& memory);  // null ones are skipped

// Lets TMA store aux and `d`, which is not empty, if their alignment allows.
status map_pieces(training_epilogue& fused, const raw_matrix& d, const device_facts& device);

// Takes room for `parts` rows of f32 in each batch. Graphs share it among the launches that write `output`.
status take_partial_sums(const raw_matrix& output, long long parts, long long length, long long batches,
                         workspace& memory, raw_matrix& taken);

// Takes room for the sums of strips, which the product's kernel writes. `d` is as that kernel sees it, and has no
// groups. The result is the `terms` of a job with the same axis.
status take_strip_sums(training_epilogue& fused, const raw_matrix& d, bias_axis axis, bool joins_in_cluster,
                       workspace& memory, raw_matrix& terms);

}  // namespace mathdx::detail::gemm
