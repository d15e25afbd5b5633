// Scales for the rows, columns or blocks of A and B, and the views that carry those which vary along k.
#pragma once

#include "kernels/catalogue.hpp"
#include "problem.hpp"

namespace mathdx::detail::gemm {

// Reads the scale modes and what goes with a 4-bit B. The types have been resolved.
void resolve_scales(const operation& op, problem& task);

// What one scale serves of op(A) and of op(B); nothing for an input that has no matrix of scales.
ab<extents> scale_blocks(const problem& task);
// The same for a kernel's own A and B.
ab<extents> scale_blocks(const problem& task, bool swaps);

// Whether the kernel's views can hold the problem's inputs.
bool serves_scales(const input_views& views, const problem& task, bool swaps);

// As a matrix that goes with op(A) or op(B).
raw_matrix scales_after_op(const mathdx_gemm_scales& given, bool is_transposed);

// `stored` with its scales, for a kernel whose own blocks are `own`.
view_state scaled_view(const raw_matrix& stored, const raw_matrix& scales, extents block, extents own);

}  // namespace mathdx::detail::gemm
