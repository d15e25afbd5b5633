#include "second_pass.hpp"

#include "kernels/sums.hpp"
#include "operands.hpp"

namespace mathdx::detail::gemm {
namespace {

// A matrix like D, whose rows or columns are aligned.
status take_accumulators(const raw_matrix& d, const method& how, workspace& memory, raw_matrix& taken) {
  const format kind = accumulator_format(how.described());
  taken = {d.view, kind};
  matrix_view<char>& m = taken.view;
  m.arrangement = how.stored_order();
  m.ld = round_up(inner_extent(m), max_vector_bytes / kind.bytes());
  m.batch_stride = m.ld * outer_extent(m);
  return memory.take(span_bytes(taken) + max_vector_bytes, {d, how.finisher(), m.arrangement}, fallback::none, m.data);
}

status launch_finish(finish_job job, finish_kernels kernels, int most_blocks, cudaStream_t stream) {
  constexpr int max_grid_yz = 65535;
  const matrix_view<char>& d = job.accumulators.view;
  void* addresses[] = {&job};
  if (most_blocks < INT32_MAX) {
    return from_cuda(
        cudaLaunchKernel(kernels.striding, most_blocks, dim3(finish_threads, finish_rows), addresses, 0, stream),
        "launch the second pass");
  }
  for (job.first_batch = 0; job.first_batch < d.batch_count; job.first_batch += max_grid_yz) {
    for (job.first_strided = 0; job.first_strided < outer_extent(d); job.first_strided += max_grid_yz) {
      const dim3 grid(ceil_div(inner_extent(d), finish_threads * finish_run),
                      lesser<long long>(outer_extent(d) - job.first_strided, max_grid_yz),
                      lesser<long long>(d.batch_count - job.first_batch, max_grid_yz));
      MATHDX_TRY(from_cuda(cudaLaunchKernel(kernels.whole, grid, finish_threads, addresses, 0, stream),
                           "launch the second pass"));
    }
  }
  return {};
}

device_factor factor_on_device(const problem& task, const call& arguments, const char* name, const void* scalar) {
  if (task.factors == pointer_mode::device) return {scalar};
  const matrix_view<char> vector = operand_matrix(arguments.operands, name).view;
  const bool per_row = vector.rows == task.d.view.rows && vector.cols == 1;
  return {vector.data, per_row ? bias_axis::per_row : bias_axis::per_column, vector.batch_stride};
}

}  // namespace

second_pass::second_pass(const algorithm& chosen, const call& arguments, const epilogue& steps, const raw_matrix& d)
    : where_(*chosen.where), how_(*chosen.how), arguments_(arguments) {
  job_.finish = {.steps = steps, .d = d};
}

status second_pass::take_memory(workspace& memory) {
  MATHDX_TRY(take_accumulators(job_.finish.d, how_, memory, job_.finish.accumulators));
  if (how_.general_pass == nullptr) return {};
  const problem& task = where_.task;
  const matrix_view<char>& m = accumulators().view;
  const bool sums_across =
      task.gradient == gradient_of::d && (task.gradient_axis == bias_axis::per_column) == (m.arrangement == row_major);
  job_.strip = sums_across ? 16 : 4;
  job_.pieces = ceil_div(inner_extent(m), patch_length);
  job_.strips = ceil_div(outer_extent(m), job_.strip);
  if (task.gradient != gradient_of::d) return {};

  raw_matrix& terms = partial_sums_.terms;
  terms = {{nullptr, sums_across ? inner_extent(m) : outer_extent(m),
            sums_across ? job_.strips + m.group_count : job_.pieces, col_major},
           {accumulators().kind.part == f32 ? f32 : f64}};
  terms.view.ld = round_up(terms.view.rows, 4);
  terms.view = terms.view.batched(m.batch_count, terms.view.ld * terms.view.cols);
  if (sums_across) {
    partial_sums_.offsets = m.row_offsets;
    partial_sums_.strip = job_.strip;
  }
  const memory_key key{reinterpret_cast<std::int64_t>(how_.general_pass),
                       reinterpret_cast<std::int64_t>(operand_matrix(arguments_.operands, "bias_gradient").view.data),
                       terms.view.ld, terms.view.cols};
  MATHDX_TRY(memory.take(span_bytes(terms) + max_vector_bytes, key, fallback::none, terms.view.data));
  (sums_across ? job_.sums_across : job_.sums_along) = terms.view;
  return {};
}

status second_pass::launch_general(workspace& memory) {
  const problem& task = where_.task;
  const training_epilogue asked = training_epilogue_of(task, arguments_, {});
  job_.scale = task.scale;
  if (reads_inputs(task, arguments_)) job_.alpha = factor_on_device(task, arguments_, "alpha", arguments_.alpha);
  job_.beta = factor_on_device(task, arguments_, "beta", arguments_.beta);
  job_.aux = asked.aux;
  job_.aux_is_mask = task.aux_type == MATHDX_GEMM_BIT;
  if (job_.aux_is_mask) {
    job_.aux.view = task.d.view.batched(task.d.view.batch_count, 8 * asked.mask.batch_stride);
    job_.aux.view.data = reinterpret_cast<char*>(asked.mask.data);
    job_.aux.view.ld = 8 * asked.mask.ld;
  }
  job_.stores_aux = task.stores_aux;
  job_.aux_scale = asked.aux_scale;
  job_.aux_amax = asked.aux_amax;
  void* addresses[] = {&job_};
  return from_cuda(cudaLaunchKernel(how_.general_pass, where_.blocks_for(job_.patches(), general_threads),
                                    general_threads, addresses, 0, memory.stream()),
                   "launch the second pass");
}

status second_pass::launch(workspace& memory) {
  if (!memory.counts_only()) {
    MATHDX_TRY(how_.general_pass != nullptr
                   ? launch_general(memory)
                   : launch_finish(job_.finish, how_.second_pass, where_.most_blocks(), memory.stream()));
  }
  return where_.task.gradient == gradient_of::d ? sum_gradient(where_, arguments_, partial_sums_, memory) : status{};
}

}  // namespace mathdx::detail::gemm
