#include "method.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include <mathdx/matmul/view_plans.hpp>

#include "../launch/operands.hpp"
#include "../launch/slices.hpp"
#include "../launch/tuning/names.hpp"
#include "kernels/pass_jobs.hpp"
#include "lifetime.hpp"
#include "scales.hpp"

namespace mathdx::detail::gemm {
namespace {

gpu describe_gpu(int ordinal) {
  cudaDeviceProp properties{};
  require(cudaGetDeviceProperties(&properties, ordinal), "describe the device");
  const int capability = 10 * properties.major + properties.minor;
  std::string name;
  require(name_gpu(ordinal, name));
  return {ordinal, capability, properties.multiProcessorCount, properties.l2CacheSize, name};
}

template <auto... Add>
const kernel_list& collected() {
  static const kernel_list& all = []() -> const kernel_list& {
    kernel_list& list = until_unload(new kernel_list);
    (Add(list), ...);
    return list;
  }();
  return all;
}

const kernel_list& sm90_kernels() {
  return collected<add_sm90_half<bf16, row_major>, add_sm90_half<bf16, col_major>, add_sm90_half<f16, row_major>,
                   add_sm90_half<f16, col_major>, add_sm90_8_bit, add_sm90_other_fp8, add_sm90_wide, add_sm90_k_groups,
                   add_sm90_block_scales, add_sm90_weights<bf16>, add_sm90_weights<f16>, add_sm90_training<bf16>,
                   add_sm90_training<f16>, add_sm90_fp8_training, add_sm90_summing>();
}
const kernel_list& sm80_kernels() {
  return collected<add_sm80_half<bf16>, add_sm80_half<f16>, add_sm80_others, add_sm80_k_groups, add_sm80_views>();
}

// The driver compiles the PTX for sm_80 on GPUs after sm_90.
const kernel_list& kernels_for(const gpu& device) {
  if (device.capability < 80) fail(MATHDX_GEMM_NOT_SUPPORTED, "the GPU (", device.key, ") is older than sm_80");
  return device.capability == 90 ? sm90_kernels() : sm80_kernels();
}

// Whether a kernel's precision gives the products that the compute type asks for.
bool multiplies_as_asked(const problem& task, format stored, format staged) {
  if (stored.complex != staged.complex) return false;
  if (task.is_pedantic()) return staged.part == f32;
  if (task.computes == compute::f32_tf32x3) return staged.part == tf32x3;
  if (stored.complex) return staged == stored || (stored.part == f16 && staged.part == f32);
  switch (task.computes) {
    case compute::f32_fast_f16: return staged.part == f16;
    case compute::f32_fast_bf16: return staged.part == bf16;
    case compute::f32_fast_tf32: return staged.part == tf32;
    // Both 16-bit types hold every fp8 value.
    default: return staged == stored || (is_fp8(stored.part) && (staged.part == f16 || staged.part == bf16));
  }
}

bool fuses_factors(const problem& task, const descriptor& d) {
  return task.factors == pointer_mode::host ||
         (task.factors == pointer_mode::device && task.scale == format{f32} && accumulator_format(d) == format{f32});
}

bool is_fused_bias(format kind, format output) {
  return kind == fused_bias(output) || (is_fp8(output.part) && kind == format{f16});
}

bool fuses_training(const problem& task, format output) {
  const auto is_half = [&](format kind) { return is_fused_bias(kind, output); };
  if (!task.trains() || task.has_scale_vectors() || (task.c.kind != output && !is_half(task.c.kind))) return false;
  if (task.gradient == gradient_of::d && task.groups > 0) return false;
  if (!task.has_aux() || task.aux_type == MATHDX_GEMM_BIT) return true;
  const format aux = format_of_type(task.aux_type);
  return task.stores_aux ? aux == output || is_half(aux) : aux == fused_bias(output);
}

bool fuses_epilogue(const problem& task, const method& how) {
  const descriptor& d = how.described();
  if (how.stored_order() != task.d.view.arrangement) return false;
  if (task.has_scale_vectors() && !fuses_scale_vectors(d)) return false;
  const format output = format_of(d, operand::c);
  if (task.d.kind != output) return false;
  if (task.c.view.arrangement != task.d.view.arrangement || !fuses_factors(task, d)) return false;
  if (task.axis != bias_axis::none && !is_fused_bias(task.bias_type, output)) return false;
  if (how.kernel->trains) return fuses_training(task, output);
  if (task.has_aux_or_sums_d() || (task.d_amax && !is_fp8(output.part)) || task.c.kind != output) return false;
  if (output.part == i32) return task.scale.part == i32;
  if (output.part == f64) return task.axis == bias_axis::none && task.function == activation::none;
  return !task.is_pedantic() || task.function != activation::gelu;
}

ab<bool> conjugates(const problem& task, const method& how) {
  return how.swaps ? ab<bool>{task.conjugate.b, task.conjugate.a} : task.conjugate;
}

bool fit_to(const problem& task, method& how) {
  const descriptor& d = how.described();
  how.swaps = d.arrangement.c != task.d.view.arrangement && task.may_swap();
  if (!serves_scales(how.views(), task, how.swaps)) return false;
  // Such a kernel would gather A element by element.
  if (task.groups > 0 && d.arrangement.a != row_major) return false;
  const bool is_fused = fuses_epilogue(task, how);
  if (!is_fused && how.kernel->trains) return false;
  if (how.kernel->sums_input && !(is_fused && task.sums_input() && task.a.kind == format_of(d, operand::a)))
    return false;
  if (!is_fused && format_of(d, operand::c) != accumulator_format(d) && !how.views().stores_sums) return false;
  if (d.fast_accumulation.value && !task.fast_accumulation) return false;
  const auto [a, b] = planned_inputs(task, how);
  if (!multiplies_as_asked(task, a.kind, {d.precision.a, is_complex(d)}) ||
      (!b.is_packed && !multiplies_as_asked(task, b.kind, {d.precision.b, is_complex(d)})))
    return false;
  const ab<format> staged{stage_format_of(d, operand::a), stage_format_of(d, operand::b)};
  how.repack = {find_repack(a.kind, staged.a, conjugates(task, how).a),
                find_repack(b.is_packed ? staged.b : b.kind, staged.b, conjugates(task, how).b)};
  const format bias = task.axis != bias_axis::none ? task.bias_type : task.d.kind;
  const std::initializer_list<format> others{task.c.kind, task.d.kind, bias};
  if (!is_fused && (task.trains() || task.factors != pointer_mode::host)) {
    how.general_pass = find_general_finish(accumulator_format(d), task.scale, others);
  } else if (!is_fused) {
    how.second_pass = find_finish(accumulator_format(d), task.scale, others);
  }
  if (how.repack.a == nullptr || how.repack.b == nullptr || (!is_fused && how.is_fused())) {
    fail(MATHDX_GEMM_INTERNAL_ERROR, "the library lacks a pass for ", key_of(task));
  }
  return true;
}

// Returns whether the problem is one for a kernel that takes its product from slices.
bool plan_slices(setting& where) {
  const problem& task = where.task;
  if (task.mantissa_bits == 0) return false;
  pipeline_state product{};
  product.inputs[0].given = task.a;
  product.inputs[1].given = task.b;
  const sliced_launch sliced(product, task.d.view.arrangement, task.mantissa_bits);
  if (sliced.is_empty()) return false;
  const auto has_slices = [](const catalogued_kernel& each) { return each.slices != nullptr; };
  const kernel_facts& kernel = method{&*std::ranges::find_if(kernels_for(*where.device), has_slices)}.facts();
  if (!task.always_slice && !sliced.is_faster(kernel.device, kernel.sm, where.most_blocks())) return false;
  // Each launch tells of an obstacle.
  if (sliced.obstacle(kernel.sm) == nullptr) where.slices = sliced.products();
  where.sliced_seconds = 1e-6 * sliced.microseconds(kernel.device, kernel.sm, where.most_blocks());
  return true;
}

void add_forms(method how, std::vector<method>& all) {
  const descriptor& d = how.described();
  const form_list forms = forms_for(d, use_of_stages(d, how.views().plan, d.sm), d.sm);
  for (how.form_index = 0; how.form_index < forms.count; ++how.form_index) {
    how.shape = forms.all[how.form_index];
    all.push_back(how);
  }
}

// The kernel's own blocks of scales.
std::string name_views(const input_views& views) {
  const view_plan& plan = views.plan;
  if (!views.exist()) return {};
  if (views.weights != MATHDX_GEMM_DEFAULT) return concat("-", matrix_type_names[views.weights], "_", plan.b.scale_k);
  return concat("-scaled_", plan.b.scale_k, "x", plan.b.scale_across);
}

[[noreturn]] void refuse_block_types(const setting& where) {
  std::set<std::string> pairs;
  for (const catalogued_kernel& kernel : kernels_for(*where.device)) {
    const descriptor& d = kernel.described;
    if (kernel.views.plan.a.is_scaled()) pairs.insert(concat(name_of(d.precision.a), " x ", name_of(d.precision.b)));
  }
  fail(MATHDX_GEMM_NOT_SUPPORTED, "A and B are ", type_name(where.task.a.kind), " x ", type_name(where.task.b.kind),
       ", but on this GPU scales for blocks have kernels for ", joined(pairs));
}

}  // namespace

const gpu& gpu_at(int ordinal) {
  static std::mutex mutex;
  static auto& known = until_unload(new std::map<int, gpu>);
  const std::scoped_lock lock(mutex);
  const auto found = known.find(ordinal);
  return found != known.end() ? found->second : known.emplace(ordinal, describe_gpu(ordinal)).first->second;
}

const gpu& current_gpu() {
  int ordinal = 0;
  require(cudaGetDevice(&ordinal), "find the device");
  return gpu_at(ordinal);
}

const kernel_facts& method::facts() const {
  const kernel_facts* found = nullptr;
  require(find_kernel(kernel->code, found));
  return *found;
}

mnk<int> method::named_tile() const {
  const auto [m, n] = turned({shape.size.m, shape.size.n});
  return {m, n, shape.size.k};
}

std::string method::id() const {
  const descriptor d = is_named_transposed() ? transposed_product(described()) : described();
  const auto [m, n, k] = named_tile();
  const auto letter = [](arrangement order) { return order == row_major ? "r" : "c"; };
  return concat(name_of(d.sm.value), "-", is_complex(described()) ? "complex-" : "", name_of(d.precision.a), "-",
                name_of(d.precision.b), "-", name_of(d.precision.c), "-", letter(d.arrangement.a),
                letter(d.arrangement.b), letter(d.arrangement.c), "-", m, "x", n, "x", k,
                shape.schedule == ping_pong ? "-ping_pong" : "", d.fast_accumulation.value ? "-fast" : "",
                kernel->slices != nullptr ? "-sliced" : "", kernel->trains ? "-training" : "",
                kernel->groups_k ? "-k_groups" : "", kernel->sums_input ? "-summing" : "", name_views(views()));
}

bool is_kernel_id(std::string_view id) {
  static const auto& all = []() -> const std::vector<std::string>& {
    auto& ids = until_unload(new std::vector<std::string>);
    std::vector<method> methods;
    for (const kernel_list* list : {&sm90_kernels(), &sm80_kernels()}) {
      for (const catalogued_kernel& kernel : *list) add_forms({&kernel}, methods);
    }
    for (const method& how : methods) ids.push_back(how.id());
    return ids;
  }();
  return std::ranges::any_of(all, [&](const std::string& each) { return same_name(each, id); });
}

std::shared_ptr<const setting> make_setting(const problem& task) {
  setting made{task, &current_gpu(), {}};
  const bool takes_slices = plan_slices(made);
  for (const catalogued_kernel& kernel : kernels_for(*made.device)) {
    if ((kernel.slices != nullptr) != takes_slices || kernel.groups_k != (task.k_groups > 0)) continue;
    if (method how{&kernel}; fit_to(task, how)) add_forms(how, made.methods);
  }
  if (made.methods.empty() && task.has_views() && !task.has_weights()) refuse_block_types(made);
  if (made.methods.empty()) fail(MATHDX_GEMM_INTERNAL_ERROR, "the library lacks a kernel for ", key_of(task));
  return std::make_shared<const setting>(std::move(made));
}

void require_current_device(const setting& where) {
  int ordinal = 0;
  require(cudaGetDevice(&ordinal), "find the device");
  if (ordinal == where.device->ordinal) return;
  refuse("the plan was made for device ", where.device->ordinal, ", but the current device is ", ordinal);
}

ab<raw_matrix> planned_inputs(const problem& task, const method& how) {
  const auto least_aligned = [&](const raw_matrix& matrix, bool is_staged) {
    const std::uintptr_t address = is_staged ? max_vector_bytes : greater(task.min_alignment, matrix.kind.bytes());
    return placed(matrix, reinterpret_cast<const void*>(address));
  };
  const ab<raw_matrix> inputs{least_aligned(task.a, task.staged_a.has_value()),
                              least_aligned(task.b, task.staged_b.has_value())};
  return how.swaps ? ab<raw_matrix>{transposed(inputs.b), transposed(inputs.a)} : inputs;
}

void group_along_k(viewed_state& product, int count, const int* offsets) {
  product.reads_views = true;
  product.along_k = {.range = k_range::grouped, .groups = {count, offsets}};
  matrix_view<char>& a = product.inputs[0].given.view;
  matrix_view<char>& b = product.inputs[1].given.view;
  a = a.batched(1, 0);
  b = b.batched(1, 0).grouped(count, offsets);
}

ab<bool> repacks(const problem& task, const method& how) {
  const loader_kind loader = loader_on(how.described().sm);
  const ab<stage_format> stages = stages_of(how);
  const auto [a, b] = planned_inputs(task, how);
  const view_plan& views = how.views().plan;
  return {!views.a.is_scaled() && (conjugates(task, how).a || !is_direct(a, stages.a, loader)),
          !views.b.is_scaled() && (conjugates(task, how).b || !is_direct(b, stages.b, loader))};
}

// From the descriptor, since asking for the kernel's facts would load its code.
ab<stage_format> stages_of(const method& how) {
  const descriptor d = in_form(how.described(), how.shape, how.described().sm);
  const auto stage = [&](operand which) {
    return stage_format{suggested_swizzle(d, which), stage_format_of(d, which)};
  };
  return {stage(operand::a), stage(operand::b)};
}

}  // namespace mathdx::detail::gemm
