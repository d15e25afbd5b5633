// The steps of `launch` and `prepare`: check everything, then take workspaces, then launch.
#include "launch.hpp"

#include <algorithm>
#include <climits>

#include <mathdx/launch/runtime.hpp>

#include "failure.hpp"
#include "operands.hpp"
#include "partial_results.hpp"
#include "validate.hpp"
#include "work_order.hpp"

namespace mathdx::detail {
namespace {

// One launch, from its checks to its start.
class launcher {
 public:
  launcher(const kernel_facts& kernel, const launch_config& config, const pipeline_choices* choices = nullptr)
      : kernel_(kernel), config_(config), choices_(choices) {}

  const launch_shape& shape() const { return shape_; }

  status check(const argument* arguments, int count) {
    MATHDX_TRY(check_config(kernel_, config_, shape_, fitted_));
    for (int i = 0; i < count; ++i) {
      const argument& each = arguments[i];
      if (each.is_matrix) MATHDX_TRY(check_matrix(each.matrix, argument_name(i)));
      if (each.source != nullptr) MATHDX_TRY(check_tiled_matrix(each.source->input.given, argument_name(i)));
      if (each.pipeline == nullptr) continue;
      if (kernel_.pipelined.empty()) {
        return bad_argument("the kernel takes a pipeline, but has no matmul attribute with '.with_pipeline = true'");
      }
      const operation_plan& op = kernel_.operation_of(pipelines_++);
      if (choices_ == nullptr) MATHDX_TRY(check_pipeline(*each.pipeline, op));
    }
    if (choices_ != nullptr) return {};
    const number blocks = config_.grid.resident ? INT_MAX : number{shape_.grid.x} * shape_.grid.y * shape_.grid.z;
    MATHDX_TRY(check_overlaps(kernel_, arguments, count, blocks));
    return check_uses(kernel_, arguments, count);
  }

  // Without `memory`, for a launch of the user's own.
  status prepare(const argument* arguments, int count, workspace* memory) {
    if (config_.grid.resident) {
      int blocks = 0;
      MATHDX_TRY(count_resident_blocks(kernel_, static_cast<int>(shape_.block.x * shape_.block.y * shape_.block.z),
                                       static_cast<number>(shape_.shared_bytes), 1, blocks));
      const int cluster = memory != nullptr ? given_cluster_blocks() : 1;
      shape_.grid = dim3(greater(blocks / cluster, 1) * cluster);
    }
    if (memory != nullptr) MATHDX_TRY(shape_given_cluster());
    if (memory != nullptr && choices_ == nullptr) MATHDX_TRY(check_repacks(kernel_, arguments, count));
    int nth = 0;
    for (int i = 0; i < count; ++i) {
      if (arguments[i].source != nullptr && memory != nullptr) {
        MATHDX_TRY(prepare_source(kernel_, arguments[i], *memory));
        arguments[i].source->may_be_written = may_write(arguments[i], arguments, count);
      }
      if (arguments[i].pipeline != nullptr) MATHDX_TRY(prepare_one(arguments[i], nth++, memory));
    }
    shape_.grid.x = round_up(shape_.grid.x, cluster_.x);
    return {};
  }

  status start(void** addresses) const {
    if (shape_.grid.x == 0 || shape_.grid.y == 0 || shape_.grid.z == 0) return {};
    cudaLaunchAttribute attributes[2]{};
    unsigned count = 0;
    if (cluster_.x * cluster_.y > 1) {
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {cluster_.x, cluster_.y, 1};
    }
    if (kernel_.has(starts_early) && !kernel_.pipelined.empty()) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    const cudaLaunchConfig_t native{shape_.grid, shape_.block, shape_.shared_bytes, config_.stream, attributes, count};
    return from_cuda(cudaLaunchKernelExC(&native, kernel_.function, addresses), "launch the kernel");
  }

 private:
  bool has_grid() const { return config_.grid.given || config_.grid.resident; }
  int given_cluster_blocks() const {
    return has(kernel_.sm, capability::clusters) ? kernel_.block().cluster_blocks : 1;
  }

  // Where the user maps blocks to tiles, x goes with m and y with n if the grid allows.
  status shape_given_cluster() {
    const auto blocks = static_cast<unsigned>(given_cluster_blocks());
    if (blocks == 1) return {};
    cluster_ = dim3(blocks);
    const auto clustered = [](const operation_plan& op) { return op.cluster.m * op.cluster.n > 1; };
    const mn<int> asked = std::ranges::find_if(kernel_.operations, clustered)->cluster;
    if (kernel_.has(chooses_tiles) && has_grid() && shape_.grid.x % asked.m == 0 && shape_.grid.y % asked.n == 0)
      cluster_ = dim3(asked.m, asked.n);
    if (!has_grid() || shape_.grid.x % cluster_.x == 0) return {};
    return bad_launch("grid.x is ", shape_.grid.x, ", but must be a multiple of the cluster's ", blocks, " blocks");
  }

  status schedule(const operation_plan& op, pipeline_state& pipeline, bool has_workspace) {
    const bool is_free = !kernel_.has(chooses_tiles);
    // All pipelines share the launch's cluster, and all passes over one would share its partial results.
    const bool may_choose_cluster = is_free && pipelines_ == 1 && given_cluster_blocks() == 1;
    const bool may_choose_split = is_free && !has_grid() && !kernel_.has(repeats_pipeline) &&
                                  pipeline.inputs[0].given.view.row_offsets == nullptr;
    const schedule_request request{
        .kernel = kernel_,
        .op = op,
        .shape = shape_,
        .given_blocks = has_grid() ? static_cast<int>(shape_.grid.x * shape_.grid.y * shape_.grid.z) : 0,
        .may_cluster =
            has_workspace && has(kernel_.sm, capability::clusters) && (op.cluster.m > 0 || may_choose_cluster),
        .may_split = has_workspace && (op.split_k > 0 || may_choose_split),
        .choices = choices_};
    int blocks = 0;
    MATHDX_TRY(plan_work(request, pipeline, blocks));
    if (!has_grid()) shape_.grid.x = greater(shape_.grid.x, static_cast<unsigned>(blocks));
    if (given_cluster_blocks() == 1) cluster_ = dim3(pipeline.work.cluster.m * pipeline.work.cluster.n);
    return {};
  }

  void describe_memory(const operation_plan& op, pipeline_state& pipeline) {
    for (const int index : kernel_.pipelined) {
      const memory_slot& slot = fitted_.slots[index];
      pipeline.regions[slot.pipeline] = {static_cast<unsigned>(slot.from_end), static_cast<std::uint16_t>(slot.stages),
                                         slot.buffers == kernel_.placement->slots[index].buffers};
      if (slot.pipeline != op.memory.pipeline) continue;
      shape_.depth = slot.stages;
      shape_.buffer_bytes = static_cast<std::size_t>(slot.bytes());
      shape_.buffer_alignment = max_vector_bytes;
    }
    pipeline.waits_for_stores = kernel_.has(observes_stores);
    // Whatever else is in shared memory has one copy, which two epilogues must not use at once.
    pipeline.orders_epilogues =
        kernel_.operations.size() > 1 || kernel_.attributes.sharedSizeBytes > 0 || config_.extra_shared_bytes.value > 0;
  }

  status prepare_one(const argument& given, int nth, workspace* memory) {
    const operation_plan& op = kernel_.operation_of(nth);
    pipeline_state& pipeline = *given.pipeline;
    MATHDX_TRY(schedule(op, pipeline, memory != nullptr));
    const ab<bool> forced = choices_ != nullptr ? choices_->repacks : ab<bool>{};
    MATHDX_TRY(prepare_inputs(kernel_, op, pipeline, {memory, given.repack, forced}));
    MATHDX_TRY(map_output(kernel_.device, pipeline, op));
    if (memory != nullptr) MATHDX_TRY(reserve_partial_results(op, pipeline.work, *memory));
    describe_memory(op, pipeline);
    pipeline.signature = op.signature();
    return {};
  }

  const kernel_facts& kernel_;
  const launch_config& config_;
  const pipeline_choices* choices_;
  launch_shape shape_;
  kernel_placement fitted_;
  int pipelines_ = 0;
  dim3 cluster_;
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
