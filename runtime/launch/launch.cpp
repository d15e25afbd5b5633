// The steps of `launch` and `prepare`: check everything, then take workspaces, then launch.
#include <climits>

#include <mathdx/launch/runtime.hpp>

#include "failure.hpp"
#include "operands.hpp"
#include "schedule.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

stage_format stage_of_input(const planned_product& product, int input) {
  const operand which = input == 0 ? operand::a : operand::b;
  return {suggested_swizzle(product.described, which), format_of(product.described, which)};
}

// Without `memory` nothing is repacked, and the kernel gathers what it cannot stream.
status prepare_inputs(const kernel_facts& kernel, const planned_product& product, pipeline_state& p,
                      ab<const void*> repack, ab<bool> forced, workspace* memory) {
  // A group starts at any row, which must not fall inside a line.
  p.direct_inputs =
      p.inputs[0].given.view.row_offsets == nullptr || stage_of_input(product, 0).layout.order == row_major;
  for (int i = 0; i < p.input_count && p.direct_inputs; ++i) {
    input_state& input = p.inputs[i];
    const stage_format stage = stage_of_input(product, i);
    input.direct = input.given;
    if ((i == 0 ? forced.a : forced.b) || !is_direct(input.given, stage, kernel.sm)) {
      p.direct_inputs = memory != nullptr && p.work.units > 0;
      if (!p.direct_inputs) break;
      MATHDX_TRY(repack_input(input, stage, i == 0 ? repack.a : repack.b, *memory));
    }
    // An empty matrix has no map, and only a tile order of the user's own would load from it.
    p.direct_inputs = !is_empty(input.direct.view);
    if (product.planned.detail.tma)
      MATHDX_TRY(map_input(kernel.device, input, stage, i == 0 ? p.work.cluster.n : p.work.cluster.m, p.readings[i]));
  }
  return {};
}

status prepare_source(const kernel_facts& kernel, const argument& given, workspace& memory) {
  source_state& source = *given.source;
  const stage_format stage{given.stage, given.stage_kind};
  source.input.direct = source.input.given;
  source.prepared = true;
  if (is_empty(source.input.given.view)) {
    // TMA needs a map even to load zeros.
    source.skipped_batches = 1;
    char* unread = nullptr;
    MATHDX_TRY(memory.take(max_vector_bytes, unread));
    source.input.direct = {{unread, 1, 1, stage.layout.order}, stage.kind};
  } else if (!is_direct(source.input.given, stage, kernel.sm)) {
    MATHDX_TRY(repack_input(source.input, stage, given.repack.a, memory));
  }
  return kernel.sm == sm_90a ? map_input(kernel.device, source.input, stage, 1, source.reading) : status{};
}

// One launch, from its checks to its start.
class launcher {
 public:
  launcher(const kernel_facts& kernel, const launch_config& config, const pipeline_choices* choices = nullptr)
      : kernel_(kernel), config_(config), choices_(choices) {}

  const launch_shape& shape() const { return shape_; }

  status check(const argument* arguments, int count) {
    MATHDX_TRY(check_config(kernel_, config_, shape_));
    for (int i = 0; i < count; ++i) {
      const argument& each = arguments[i];
      if (each.is_matrix) MATHDX_TRY(check_matrix(each.matrix, argument_name(i)));
      if (each.source != nullptr) MATHDX_TRY(check_tiled_matrix(each.source->input.given, argument_name(i)));
      if (each.pipeline == nullptr) continue;
      if (kernel_.pipelined.empty()) {
        return bad_argument("the kernel takes a pipeline, but has no matmul attribute with '.with_pipeline = true'");
      }
      const planned_product& product = kernel_.product_of(pipelines_++);
      if (choices_ == nullptr) MATHDX_TRY(check_pipeline(*each.pipeline, product.described));
    }
    if (choices_ != nullptr) return {};
    const number blocks = config_.grid.resident ? INT_MAX : number{shape_.grid.x} * shape_.grid.y * shape_.grid.z;
    return check_overlaps(kernel_, arguments, count, blocks);
  }

  // Without `memory`, for a launch of the user's own.
  status prepare(const argument* arguments, int count, workspace* memory) {
    if (config_.grid.resident) {
      int blocks = 0;
      MATHDX_TRY(count_resident_blocks(kernel_, static_cast<int>(shape_.block.x * shape_.block.y * shape_.block.z),
                                       static_cast<number>(shape_.shared_bytes), 1, blocks));
      shape_.grid = dim3(greater(blocks, 1));
    }
    int nth = 0;
    for (int i = 0; i < count; ++i) {
      if (arguments[i].source != nullptr && memory != nullptr)
        MATHDX_TRY(prepare_source(kernel_, arguments[i], *memory));
      if (arguments[i].pipeline != nullptr) MATHDX_TRY(prepare_one(arguments[i], nth++, memory));
    }
    return {};
  }

  status start(void** addresses) const {
    if (shape_.grid.x == 0 || shape_.grid.y == 0 || shape_.grid.z == 0) return {};
    cudaLaunchAttribute attributes[2]{};
    unsigned count = 0;
    if (cluster_ > 1) {
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {cluster_, 1, 1};
    }
    if ((kernel_.flags & starts_early) != 0 && !kernel_.pipelined.empty()) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    const cudaLaunchConfig_t native{shape_.grid, shape_.block, shape_.shared_bytes, config_.stream, attributes, count};
    return from_cuda(cudaLaunchKernelExC(&native, kernel_.function, addresses), "launch the kernel");
  }

 private:
  status prepare_one(const argument& given, int nth, workspace* memory) {
    const planned_product& product = kernel_.product_of(nth);
    pipeline_state& pipeline = *given.pipeline;
    const bool has_grid = config_.grid.given || config_.grid.resident;
    const schedule_request request{
        .kernel = kernel_,
        .product = product,
        .shape = shape_,
        .given_blocks = has_grid ? static_cast<int>(shape_.grid.x * shape_.grid.y * shape_.grid.z) : 0,
        .may_cluster = memory != nullptr && product.planned.detail.tma && pipelines_ == 1,
        .may_split = memory != nullptr && pipeline.inputs[0].given.view.row_offsets == nullptr &&
                     (!has_grid || product.described.split_k.given()),
        .choices = choices_};
    int blocks = 0;
    MATHDX_TRY(plan_work(request, pipeline, blocks));
    if (!has_grid) shape_.grid.x = greater(shape_.grid.x, static_cast<unsigned>(blocks));
    cluster_ = pipeline.work.cluster.m * pipeline.work.cluster.n;

    const ab<bool> forced = choices_ != nullptr ? choices_->repacks : ab<bool>{};
    MATHDX_TRY(prepare_inputs(kernel_, product, pipeline, given.repack, forced, memory));
    MATHDX_TRY(map_output(kernel_.device, pipeline, product));
    if (memory != nullptr) MATHDX_TRY(reserve_partial_sums(product, pipeline.work, *memory));
    pipeline.signature = product.signature;
    shape_.depth = product.planned.stages;
    shape_.buffer_bytes = static_cast<std::size_t>(product.planned.shared_bytes);
    shape_.buffer_alignment = max_vector_bytes;
    return {};
  }

  const kernel_facts& kernel_;
  const launch_config& config_;
  const pipeline_choices* choices_;
  launch_shape shape_;
  int pipelines_ = 0;
  unsigned cluster_ = 1;
};

}  // namespace

status MATHDX_VERSION_NAME::launch_kernel(const kernel_description& kernel, const launch_config& config,
                                          void** addresses, const argument* arguments, int count) {
  const kernel_facts* facts = nullptr;
  MATHDX_TRY(find_kernel(kernel, facts));
  launcher steps(*facts, config);
  MATHDX_TRY(steps.check(arguments, count));
  workspace memory(facts->device, config.stream);
  MATHDX_TRY(steps.prepare(arguments, count, &memory));
  return steps.start(addresses);
}

// The caller has checked the matrices.
status launch_as_chosen(const kernel_facts& kernel, void** addresses, const argument& pipeline,
                        const pipeline_choices& choices, workspace& memory) {
  const launch_config config{.stream = memory.stream()};
  launcher steps(kernel, config, &choices);
  MATHDX_TRY(steps.check(&pipeline, 1));
  MATHDX_TRY(steps.prepare(&pipeline, 1, &memory));
  return memory.counts_only() ? status{} : steps.start(addresses);
}

status MATHDX_VERSION_NAME::prepare_pipeline(const kernel_description& kernel, const launch_config& config,
                                             pipeline_state& pipeline, launch_shape& shape) {
  pipeline.signature = 0;
  const kernel_facts* facts = nullptr;
  MATHDX_TRY(find_kernel(kernel, facts));
  launcher steps(*facts, config);
  const argument only{.pipeline = &pipeline};
  MATHDX_TRY(steps.check(&only, 1));
  MATHDX_TRY(steps.prepare(&only, 1, nullptr));
  shape = steps.shape();
  return {};
}

}  // namespace mathdx::detail
