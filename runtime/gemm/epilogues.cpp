#include "epilogues.hpp"

#include "kernels/sums.hpp"
#include "operands.hpp"
#include "scales.hpp"

namespace mathdx::detail::gemm {
namespace {

scale_vector as_vector(const raw_matrix& scales) {
  return {scales.as<const float>().data, is_batched(scales.view) ? scales.view.batch_stride : 0};
}

float* scalar_named(const call& arguments, const char* name) {
  return operand_matrix(arguments.operands, name).as<float>().data;
}

}  // namespace

ab<raw_matrix> scales_of(const problem& task, const call& arguments) {
  return {scales_after_op(arguments.extras.a_scales, task.is_transposed.a),
          scales_after_op(arguments.extras.b_scales, task.is_transposed.b)};
}

// The scales of what is not read are dropped, since zero times theirs may be NaN.
epilogue epilogue_of(const problem& task, const call& arguments) {
  epilogue steps{.reads_c = reads_c(task, arguments),
                 .axis = task.axis,
                 .function = task.function,
                 .bias_type = task.bias_type.part,
                 .alpha = {},
                 .beta = beta_of(task, arguments),
                 .bias = arguments.bias,
                 .bias_stride = task.batched_bias ? task.bias_length() : 0,
                 .d_scale = arguments.d_scale,
                 .d_amax = scalar_named(arguments, "d_amax"),
                 .c = placed(task.c, arguments.c)};
  if (reads_inputs(task, arguments)) {
    steps.alpha = alpha_of(task, arguments);
    steps.a_scale = arguments.a_scale;
    steps.b_scale = arguments.b_scale;
    if (task.has_scale_vectors()) {
      const ab<raw_matrix> scales = scales_of(task, arguments);
      steps.row_scales = as_vector(scales.a);
      steps.col_scales = as_vector(scales.b);
    }
  }
  if (steps.reads_c) steps.c_scale = arguments.c_scale;
  if (find_operand(arguments.operands, "bias") != nullptr) {
    const matrix_view<char> bias = operand_matrix(arguments.operands, "bias").view;
    steps.bias = bias.data;
    steps.bias_stride = bias.batch_stride;
  }
  if (task.factors == pointer_mode::device && task.scale == format{f32}) {
    if (steps.alpha != factor{}) steps.alpha_at = static_cast<const float*>(arguments.alpha);
    steps.beta_at = static_cast<const float*>(arguments.beta);
  }
  steps.is_plain = steps.alpha_at == nullptr && steps.alpha == factor{1} && !steps.reads_c &&
                   steps.axis == bias_axis::none && steps.function == activation::none && steps.a_scale == nullptr &&
                   steps.b_scale == nullptr && steps.d_scale == nullptr && steps.d_amax == nullptr &&
                   !task.has_scale_vectors();
  return steps;
}

training_epilogue training_epilogue_of(const problem& task, const call& arguments, const epilogue& steps) {
  training_epilogue made{.steps = steps,
                         .aux_scale = scalar_named(arguments, "aux_scale"),
                         .aux_amax = scalar_named(arguments, "aux_amax")};
  const raw_matrix aux = operand_matrix(arguments.operands, "aux");
  if (task.aux_type == MATHDX_GEMM_BIT) {
    made.mask = {aux.as<unsigned char>().data, aux.view.ld, aux.view.batch_stride};
  } else {
    made.aux = aux;
  }
  return made;
}

status clear_amax(const call& arguments, workspace& memory) {
  return clear_scalars(scalar_named(arguments, "d_amax"), scalar_named(arguments, "aux_amax"), memory);
}

status sum_gradient(const setting& where, const call& arguments, const gradient_terms& of, workspace& memory) {
  const problem& task = where.task;
  const matrix_view<char> sums = operand_matrix(arguments.operands, "bias_gradient").view;
  return launch_sums({.terms = of.terms,
                      .axis = of.axis,
                      .sums = sums.data,
                      .sum_type = task.bias_type.part,
                      .batches = task.gradients(),
                      .sum_stride = sums.batch_stride,
                      .offsets = of.offsets,
                      .strip = of.strip,
                      .scale = of.scale},
                     lesser(task.multiprocessors, where.device->multiprocessors), memory);
}

}  // namespace mathdx::detail::gemm
