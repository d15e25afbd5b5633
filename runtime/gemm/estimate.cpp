#include "estimate.hpp"

#include <cmath>

#include "../launch/validate.hpp"
#include "../launch/work_order.hpp"
#include "../schedule/estimate.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr double extra_pass_start = 2;   // microseconds
constexpr double extra_pass_rate = 2e6;  // bytes a microsecond, roughly

double elements_of(const raw_matrix& matrix) {
  const matrix_view<char>& m = matrix.view;
  return static_cast<double>(m.rows) * static_cast<double>(m.cols) *
         static_cast<double>(is_batched(m) ? m.batch_count : 1);
}

// As the kernel sees it. A repacked input has aligned rows or columns.
problem_size size_of(const problem& task, const method& how) {
  const auto [a, b] = planned_inputs(task, how);
  viewed_state product{};
  product.inputs[0].given = product.inputs[0].direct = a;
  product.inputs[1].given = product.inputs[1].direct = b;
  if (task.k_groups > 0) group_along_k(product, task.k_groups, nullptr);
  problem_size size = problem_size_of(product);
  if (task.groups > 0) {
    size.groups = task.groups;
    size.batches = 1;
  }
  const ab<bool> copied = repacks(task, how);
  if (copied.a) size.alignment.a = cache_line_bytes;
  if (copied.b) size.alignment.b = cache_line_bytes;
  return size;
}

number shared_bytes_of(const kernel_facts& kernel) {
  launch_shape shape;
  kernel_placement memory;
  require(check_config(kernel, {}, shape, memory));
  return static_cast<number>(shape.shared_bytes);
}

// `clusters` has a bit for each size that matters.
gpu_share share_of(const setting& where, const kernel_facts& kernel, unsigned clusters) {
  gpu_share share;
  require(find_gpu_share(kernel, shared_bytes_of(kernel), where.most_blocks(), clusters, share));
  return share;
}

gpu_share share_of(const algorithm& chosen) {
  return share_of(*chosen.where, chosen.how->facts(), 1U << chosen.choices.launched_cluster());
}

schedule schedule_on(const algorithm& chosen, const problem_size& size, const gpu_share& share) {
  return make_schedule(chosen.how->planned(), size, chosen.choices,
                       share.resident_blocks[chosen.choices.launched_cluster()]);
}

double input_sums_microseconds(const problem& task, const method& how, const schedule& work) {
  if (how.kernel->sums_input) return work.splits > 1 ? extra_pass_start : 0;
  const raw_matrix& input = task.gradient == gradient_of::a ? task.a : task.b;
  return task.sums_input() ? extra_pass_start + elements_of(input) * input.kind.bytes() / extra_pass_rate : 0;
}

// What the features of training and an fp8 D add, as measured on an H100. Consumers that alternate hide all but the
// last epilogue, unless their K loop has sums of its own to add.
double training_microseconds(const problem& task, const method& how, const schedule& work) {
  const double sums = input_sums_microseconds(task, how, work);
  const bool scales_to_fp8 = is_fp8(format_of(how.described(), operand::c).part);
  if (!how.kernel->trains && !scales_to_fp8) return sums;
  // For a consumer's part of a tile of this size.
  constexpr double narrowing = 1.5, masking = 2.5, gelu = 6, reducing = 1;
  constexpr double consumer_values = 64 * 256;
  const bool is_gelu = task.function == activation::gelu || task.function == activation::gelu_gradient;
  const int reductions = int{task.gradient == gradient_of::d} + int{task.d_amax} + int{task.aux_amax};
  const operation_plan& op = how.planned();
  const double least = how.kernel->trains ? masking : narrowing;
  const double each = ((is_gelu ? gelu : least) + reductions * reducing) * op.tile.m * op.tile.n / op.halves();
  const auto tiles = static_cast<double>(op.alternates() && !op.promotes ? 1 : ceil_div(work.tile_count, work.workers));
  return sums + tiles * each / consumer_values;
}

}  // namespace

detour detour_of(const problem& task, const method& how) {
  const auto pass = [](bool runs, const raw_matrix& matrix, format staged) {
    const double bytes = elements_of(matrix) * (matrix.kind.bytes() + staged.bytes());
    return runs ? extra_pass_start + bytes / extra_pass_rate : 0;
  };
  const auto transposes = [](const raw_matrix& input, const stage_format& stage) {
    return input.view.arrangement != stage.layout.order ? 1 : 0;
  };
  const auto [a, b] = planned_inputs(task, how);
  const ab<stage_format> stages = stages_of(how);
  const ab<bool> copied = repacks(task, how);
  double copies = 0;
  for (const auto* each : {&task.staged_a, &task.staged_b, &task.staged_d}) {
    if (*each) copies += pass(true, (*each)->dense, (*each)->dense.kind);
  }
  return {stages.a.kind.bytes() > a.kind.bytes(),
          copies + pass(copied.a, a, stages.a.kind) + pass(copied.b, b, stages.b.kind) +
              pass(!how.is_fused(), task.d, accumulator_format(how.described())),
          transposes(a, stages.a) + transposes(b, stages.b), how.views().stores_sums};
}

std::vector<algorithm> list_algorithms(const std::shared_ptr<const setting>& where, const method& first) {
  const kernel_facts& kernel = first.facts();
  const bool has_clusters = has(kernel.sm, capability::clusters);
  const open_choices open{.forms = ~0U,
                          .may_pair = has_clusters,
                          .may_split = true,
                          .may_join = has_clusters,
                          .shared_bytes = shared_bytes_of(kernel)};
  const gpu_share share = share_of(*where, kernel, has_clusters ? ~0U : 1U << 1);
  const double passes = detour_of(where->task, first).microseconds;
  std::vector<algorithm> all;
  for (const candidate& each : list_candidates(kernel.forms, size_of(where->task, first), open, share)) {
    const method& how = (&first)[each.choices.form];
    all.push_back({.where = where,
                   .how = &how,
                   .choices = each.choices,
                   .estimated_seconds =
                       1e-6 * (each.microseconds + passes + training_microseconds(where->task, how, each.work))});
  }
  return all;
}

schedule schedule_of(const algorithm& chosen) {
  return schedule_on(chosen, size_of(chosen.where->task, *chosen.how), share_of(chosen));
}

double estimate_seconds(const algorithm& chosen) {
  const problem& task = chosen.where->task;
  const method& how = *chosen.how;
  const problem_size size = size_of(task, how);
  const gpu_share share = share_of(chosen);
  const schedule work = schedule_on(chosen, size, share);
  if (work.workers == 0) return HUGE_VAL;
  return 1e-6 * (estimate_microseconds(how.planned(), size, work, share) + detour_of(task, how).microseconds +
                 training_microseconds(task, how, work));
}

int count_stages(const method& how) { return fitted_alone(how.planned().memory, shared_bytes_of(how.facts())).stages; }

bool has_room_to_join(const algorithm& chosen) {
  const method& how = *chosen.how;
  return joined_warps(how.planned(), size_of(chosen.where->task, how), chosen.choices.splits, count_stages(how)) > 0;
}

}  // namespace mathdx::detail::gemm
