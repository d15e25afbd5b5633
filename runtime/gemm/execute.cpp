#include "execute.hpp"

#include <variant>

#include <mathdx/stream/pipeline.hpp>

#include "../launch/capture.hpp"
#include "../launch/launch.hpp"
#include "../launch/validate.hpp"
#include "kernels/catalogue.hpp"
#include "kernels/sums.hpp"
#include "operands.hpp"
#include "scales.hpp"
#include "second_pass.hpp"
#include "staging.hpp"

namespace mathdx::detail::gemm {
namespace {

// As D's transpose is B's times A's.
void swap_operands(pipeline_state& product, epilogue& steps, ab<bool>& conjugate) {
  std::swap(product.inputs[0].given, product.inputs[1].given);
  for (raw_matrix* matrix : {&product.inputs[0].given, &product.inputs[1].given, &product.c, &steps.c}) {
    *matrix = transposed(*matrix);
  }
  std::swap(conjugate.a, conjugate.b);
  std::swap(steps.row_scales, steps.col_scales);
  steps.axis = other_axis(steps.axis);
}

// The product has its matrices, as the kernel sees them.
void attach_views(viewed_state& product, const problem& task, const method& how, const call& arguments) {
  const bool are_read = reads_inputs(task, arguments);
  ab<raw_matrix> scales = are_read ? scales_of(task, arguments) : ab<raw_matrix>{};
  if (how.swaps) scales = {transposed(scales.b), transposed(scales.a)};
  const ab<extents> blocks = scale_blocks(task, how.swaps);
  const view_plan& own = how.views().plan;
  product.reads_views = true;
  if (own.a.is_scaled()) {
    product.views[0] = scaled_view(product.inputs[0].given, scales.a, blocks.a, {own.a.scale_across, own.a.scale_k});
    product.viewed |= 1 << 0;
  }
  product.views[1] = scaled_view(product.inputs[1].given, scales.b, blocks.b, {own.b.scale_k, own.b.scale_across});
  product.viewed |= 1 << 1;
  product.views[1].has_zeros = task.zero_points && are_read;
  if (product.views[1].has_zeros)
    product.views[1].zeros = scales_after_op(arguments.extras.b_zero_points, task.is_transposed.b);
}

// Gathering reads the inputs as the kernel's own types, and conjugates nothing.
bool may_gather(const pipeline_state& product, const method& how, ab<bool> conjugates) {
  return !conjugates.a && !conjugates.b && product.inputs[0].given.kind == format_of(how.described(), operand::a) &&
         (is_view(product, 1) || product.inputs[1].given.kind == format_of(how.described(), operand::b));
}

bias_axis gradient_axis_in_kernel(const algorithm& chosen) {
  const bias_axis axis = chosen.where->task.gradient_axis;
  return chosen.how->swaps ? other_axis(axis) : axis;
}

// What a kernel for training takes, in its own terms.
class fused_training {
 public:
  fused_training(const algorithm& chosen, const call& arguments, const epilogue& steps)
      : chosen_(chosen), arguments_(arguments), fused_(training_epilogue_of(chosen.where->task, arguments, steps)) {
    if (chosen.how->swaps) fused_.aux = transposed(fused_.aux);
    sums_.axis = gradient_axis_in_kernel(chosen);
  }

  void* parameter() { return &fused_; }
  status before(const raw_matrix& d, workspace& memory) {
    const bool joins = chosen_.choices.splitting == split_kind::in_cluster;
    if (has_sums()) MATHDX_TRY(take_strip_sums(fused_, d, sums_.axis, joins, memory, sums_.terms));
    return memory.counts_only() ? status{} : map_pieces(fused_, d, chosen_.how->facts().device);
  }
  status after(workspace& memory) const {
    return has_sums() ? sum_gradient(*chosen_.where, arguments_, sums_, memory) : status{};
  }

 private:
  bool has_sums() const { return chosen_.where->task.gradient == gradient_of::d; }

  const algorithm& chosen_;
  const call& arguments_;
  training_epilogue fused_;
  gradient_terms sums_;
};

// Whether the product's kernel gives the bias gradient of an input. It needs steps along k for that.
bool product_sums_input(const algorithm& chosen, const call& arguments) {
  return chosen.how->kernel->sums_input && reads_inputs(chosen.where->task, arguments);
}

// What such a kernel takes. The parts of a split k go to the workspace, and a pass adds them up.
class fused_input_sums {
 public:
  fused_input_sums(const algorithm& chosen, const call& arguments, const epilogue& steps)
      : chosen_(chosen), arguments_(arguments), given_{steps, {}} {}

  void* parameter() { return &given_; }
  status before(workspace& memory) {
    if (!product_sums_input(chosen_, arguments_)) return {};
    const problem& task = chosen_.where->task;
    const bias_axis axis = gradient_axis_in_kernel(chosen_);
    const raw_matrix result = operand_matrix(arguments_.operands, "bias_gradient");
    if (chosen_.choices.splits == 1 && (task.bias_type == task.a.kind || task.bias_type.part == f32)) {
      given_.sums = {.sums = result.view.data,
                     .axis = axis,
                     .sum_type = task.bias_type.part,
                     .batch_stride = result.view.batch_stride};
      return {};
    }
    const long long length = task.gradient == gradient_of::a ? task.d.view.rows : task.d.view.cols;
    MATHDX_TRY(take_partial_sums(result, chosen_.choices.splits, length, task.gradients(), memory, parts_));
    given_.sums = {parts_.view.data, axis, f32, chosen_.choices.splits, parts_.view.ld, parts_.view.batch_stride};
    return {};
  }
  status after(workspace& memory) const {
    if (parts_.view.rows == 0) return {};
    return sum_gradient(*chosen_.where, arguments_, {parts_, bias_axis::per_column}, memory);
  }

 private:
  const algorithm& chosen_;
  const call& arguments_;
  summing_epilogue given_;
  raw_matrix parts_{};
};

// On dense matrices, of which D is not empty.
status run_product(workspace& memory, const algorithm& chosen, const call& arguments, chosen_by chooser,
                   bool may_slice) {
  const problem& task = chosen.where->task;
  const method& how = *chosen.how;
  epilogue steps = epilogue_of(task, arguments);
  const bool multiplies = steps.alpha != factor{};
  const raw_matrix d = in_row_groups(task, arguments, placed(task.d, arguments.d));
  std::optional<second_pass> pass;
  if (!how.is_fused()) MATHDX_TRY(pass.emplace(chosen, arguments, std::exchange(steps, {}), d).take_memory(memory));

  // The types of a pipeline change its bytes only by whether it has a viewed_state.
  std::variant<device_pipeline<float>, device_pipeline<float, uint4x2>> pipeline;
  if (task.has_views() || task.k_groups > 0) pipeline.emplace<1>();
  pipeline_state& product = std::visit([](auto& typed) -> pipeline_state& { return typed.state; }, pipeline);
  product.inputs[0].given = in_row_groups(task, arguments, placed(task.a, arguments.a));
  product.inputs[1].given = placed(task.b, arguments.b);
  product.c = pass ? pass->accumulators() : d;
  product.has_c = true;
  if (!multiplies) product.inputs[0].given.view.cols = product.inputs[1].given.view.rows = 0;

  pipeline_choices choices = chosen.choices;
  if (product.inputs[0].given.view.cols > 0) choices.repacks = task.conjugate;
  if (how.swaps) swap_operands(product, steps, choices.repacks);
  if (task.has_views()) attach_views(with_views(product), task, how, arguments);
  if (task.k_groups > 0) group_along_k(with_views(product), task.k_groups, arguments.extras.group_offsets);
  if (pass && how.views().stores_sums) {
    steps.sums = product.c.as<float>();
    product.has_c = false;
  }
  std::optional<fused_training> training;
  if (how.kernel->trains) MATHDX_TRY(training.emplace(chosen, arguments, steps).before(product.c, memory));
  std::optional<fused_input_sums> summing;
  if (how.kernel->sums_input) MATHDX_TRY(summing.emplace(chosen, arguments, steps).before(memory));
  void* addresses[] = {&product, training ? training->parameter() : summing ? summing->parameter() : &steps};
  const argument described{.pipeline = &product, .repack = how.repack, .slices = how.kernel->slices};
  launch_config config{.stream = memory.stream(), .always_slice = true};
  config.multiprocessors = task.multiprocessors;
  status launched =
      launch_as_chosen(how.facts(), config, addresses, {&described, 1},
                       {.choices = choices,
                        .may_give_way = chooser == chosen_by::library,
                        .may_gather = may_gather(product, how, choices.repacks),
                        .is_checked = true,
                        .mantissa_bits = may_slice && how.kernel->slices != nullptr ? task.mantissa_bits : 0,
                        .before_start = [&] { return clear_amax(arguments, memory); }},
                       memory);
  if (!launched.ok()) return launched;
  if (training) MATHDX_TRY(training->after(memory));
  if (summing) MATHDX_TRY(summing->after(memory));
  if (pass) MATHDX_TRY(pass->launch(memory));
  if (how.stored_order() == task.d.view.arrangement) return launched;
  const std::string earlier = launched.message().empty() ? "" : launched.message() + "; ";
  return {status_code::ok,
          earlier + "D is transposed by a second pass: groups and a 4-bit B are faster with a row_major D"};
}

// An empty D still has an amax and sums, which are zeros.
status reduce_nothing(const setting& where, const call& arguments, workspace& memory) {
  const problem& task = where.task;
  MATHDX_TRY(clear_amax(arguments, memory));
  if (task.gradient != gradient_of::d) return {};
  return sum_gradient(where, arguments, {{task.d.view, {f32}}, task.gradient_axis}, memory);
}

status sum_input(const setting& where, const call& arguments, workspace& memory) {
  const problem& task = where.task;
  if (!task.sums_input()) return {};
  const bool is_a = task.gradient == gradient_of::a;
  return sum_gradient(where, arguments,
                      {.terms = is_a ? placed(task.a, arguments.a) : placed(task.b, arguments.b),
                       .axis = task.gradient_axis,
                       .offsets = task.k_groups > 0 ? arguments.extras.group_offsets : nullptr,
                       .scale = is_a ? arguments.a_scale : arguments.b_scale},
                      memory);
}

status run_in(workspace& memory, const algorithm& chosen, const call& arguments, chosen_by chooser,
              bool may_slice = true) {
  const setting& where = *chosen.where;
  const bool has_product = !is_empty(where.task.d.view);
  if (!where.task.has_operands() && (!has_product || !where.task.is_staged()))
    return has_product ? run_product(memory, chosen, arguments, chooser, may_slice) : status{};
  // Passes come before the product's own check.
  if (!memory.counts_only()) MATHDX_TRY(check_stream(memory.stream()));
  call dense = arguments;
  MATHDX_TRY(stage_matrices(where, dense, memory));
  status done =
      has_product ? run_product(memory, chosen, dense, chooser, may_slice) : reduce_nothing(where, dense, memory);
  if (!done.ok()) return done;
  if (!product_sums_input(chosen, dense)) MATHDX_TRY(sum_input(where, dense, memory));
  MATHDX_TRY(unstage_d(where, dense, arguments.d, memory));
  return done;
}

std::size_t count_bytes(const algorithm& chosen, const call& arguments, bool may_slice) {
  workspace memory(chosen.how->facts().device, nullptr);
  memory.count_only();
  require(run_in(memory, chosen, arguments, chosen_by::user, may_slice));
  return memory.used();
}

call planned_arguments(const problem& task) {
  const auto [a, b] = planned_inputs(task, {});
  void* const stand_in = reinterpret_cast<void*>(max_vector_bytes);
  call planned{gemm_arguments(a.view.data, b.view.data, stand_in)};
  planned.extras.group_offsets = static_cast<const int*>(stand_in);
  return planned;
}

}  // namespace

std::size_t count_workspace(const algorithm& chosen, const call& arguments, std::size_t limit) {
  const std::size_t most = count_bytes(chosen, arguments, true);
  return most <= limit || chosen.where->slices == 0 ? most : count_bytes(chosen, arguments, false);
}

std::size_t count_workspace(const algorithm& chosen) {
  const problem& task = chosen.where->task;
  return count_workspace(chosen, planned_arguments(task), task.max_workspace_bytes);
}

int count_slices(const algorithm& chosen) {
  const setting& where = *chosen.where;
  const bool fits =
      where.slices > 0 && count_bytes(chosen, planned_arguments(where.task), true) <= where.task.max_workspace_bytes;
  return fits ? where.slices : 0;
}

std::string execute(const algorithm& chosen, const call& arguments, chosen_by chooser) {
  const bool is_given = arguments.workspace != nullptr;
  const std::size_t capacity = is_given ? arguments.workspace_bytes : chosen.where->task.max_workspace_bytes;
  // Only inputs that are less aligned than planned need more than planned.
  const auto addresses = reinterpret_cast<std::uintptr_t>(arguments.a) | reinterpret_cast<std::uintptr_t>(arguments.b);
  if (chosen.workspace_bytes > capacity || addresses % max_vector_bytes != 0) {
    algorithm least = chosen;
    if (chooser == chosen_by::library) least.choices = {.form = chosen.choices.form};
    if (const std::size_t needed = count_workspace(least, arguments, capacity); needed > capacity) {
      fail(MATHDX_GEMM_WORKSPACE_TOO_SMALL, "the algorithm needs a workspace of ", needed, " bytes, but ",
           is_given ? "workspace_bytes" : "max_workspace_bytes", " is ", capacity,
           needed > chosen.workspace_bytes ? "; A or B is less aligned than the preference's min_alignment" : "");
    }
  }
  workspace memory({.ordinal = chosen.where->device->ordinal}, arguments.stream);
  memory.confine(static_cast<char*>(arguments.workspace), capacity);
  status launched = run_in(memory, chosen, arguments, chooser);
  require(launched);
  return std::move(launched).message();
}

}  // namespace mathdx::detail::gemm
