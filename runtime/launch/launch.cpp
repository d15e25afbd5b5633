// The steps of `launch` and `prepare`: check everything, then take workspaces, then launch.
#include "launch.hpp"

#include <algorithm>
#include <climits>
#include <utility>

#include <mathdx/launch/runtime.hpp>

#include "capture.hpp"
#include "factor_loading.hpp"
#include "failure.hpp"
#include "open_forms.hpp"
#include "operands.hpp"
#include "ordered_sums.hpp"
#include "slices.hpp"
#include "sum_order.hpp"
#include "validate.hpp"
#include "view_loading.hpp"
#include "view_memory.hpp"
#include "work_order.hpp"

namespace mathdx::detail {
namespace {

enum class purpose : std::uint8_t { launch, count, prepare, list };

// One launch, from its checks to its start.
class launcher {
 public:
  launcher(const kernel_facts& kernel, const launch_config& config, std::span<const argument> arguments,
           workspace& memory, purpose aim, const chosen_launch* chosen = nullptr)
      : kernel_(kernel), config_(config), arguments_(arguments), memory_(memory), aim_(aim), chosen_(chosen) {}

  const launch_shape& shape() const { return shape_; }

  // `addresses` are for a launch only. A success carries a message if memory was short.
  status run(void** addresses) {
    MATHDX_TRY(look_at_arguments());
    std::size_t kept = memory_.used();
    MATHDX_TRY(arrange_work());
    MATHDX_TRY(slice_products());
    if (slices_ > 0) kept = memory_.used();
    if (aim_ == purpose::launch) {
      if (chosen_ != nullptr && chosen_->before_start) MATHDX_TRY(chosen_->before_start());
      const cudaError_t error = start(addresses);
      status started = from_cuda(error, "launch the kernel");
      if (!started.ok() && !(may_be_for_extras(error) && start_plainly(addresses, kept))) return started;
      MATHDX_TRY(sums_.finish(config_.stream, most_blocks_));
    }
    return {status_code::ok, std::move(slower_way_)};
  }

  // For the kernel's first pipeline.
  status list(std::vector<candidate>& all) {
    MATHDX_TRY(look_at_arguments());
    const auto first = std::ranges::find_if(arguments_, [](const argument& each) { return each.pipeline != nullptr; });
    if (first == arguments_.end()) return bad_argument("the kernel takes no pipeline");
    schedule_request request;
    MATHDX_TRY(make_request(kernel_.operation_of(0), *first->pipeline, request));
    return list_work(request, all);
  }

  status foresee(foreseen_launch& first) {
    foreseen_ = &first;
    status result = run(nullptr);
    first.slices = first_slices_;
    return result.ok() && pipelines_ == 0 ? bad_argument("the kernel takes no pipeline") : result;
  }

 private:
  status look_at_arguments() {
    MATHDX_TRY(check());
    MATHDX_TRY(shape_grid());
    MATHDX_TRY(prepare_joins());
    MATHDX_TRY(sums_.prepare(arguments_, memory_));
    return find_inputs();
  }

  bool is_checked() const { return chosen_ != nullptr && chosen_->is_checked; }
  bool has_grid() const { return config_.grid.given || config_.grid.resident; }
  int given_cluster_blocks() const {
    return aim_ != purpose::prepare && has(kernel_.sm, capability::clusters) ? kernel_.block().cluster_blocks : 1;
  }

  status check() {
    const argument* const arguments = arguments_.data();
    const int count = static_cast<int>(arguments_.size());
    MATHDX_TRY(check_config(kernel_, config_, shape_, fitted_));
    MATHDX_TRY(check_multiprocessors(kernel_.device, config_, given_cluster_blocks(), most_blocks_));
    for (int i = 0; i < count; ++i) {
      const argument& each = arguments[i];
      if (each.is_matrix)
        MATHDX_TRY(
            check_matrix(each.matrix, argument_name(i), each.is_written ? matrix_use::written : matrix_use::read));
      if (each.source != nullptr) MATHDX_TRY(check_source(*each.source, argument_name(i)));
      if (each.view != nullptr)
        MATHDX_TRY(
            check_view(*each.view, argument_name(i), each.is_view_written ? matrix_use::written : matrix_use::read));
      if (each.pipeline == nullptr) continue;
      if (kernel_.pipelined.empty()) {
        return bad_argument("the kernel takes a pipeline, but has no matmul attribute with '.with_pipeline = true'");
      }
      const operation_plan& op = kernel_.operation_of(pipelines_++);
      if (!is_checked()) MATHDX_TRY(check_pipeline(*each.pipeline, op, kernel_.has(chooses_tiles)));
      MATHDX_TRY(check_first_row(kernel_, op, config_, *each.pipeline));
    }
    if (config_.first_row.given && pipelines_ == 0)
      return bad_launch("first_row is given, but the kernel takes no pipeline");
    if (aim_ == purpose::launch) MATHDX_TRY(check_stream(config_.stream));
    if (is_checked()) return {};
    const number blocks = config_.grid.resident ? INT_MAX : number{shape_.grid.x} * shape_.grid.y * shape_.grid.z;
    // A count has stand-ins for null matrices, and they overlap.
    if (aim_ == purpose::count) return {};
    MATHDX_TRY(find_safe_forms(kernel_, arguments, count, blocks, safe_forms_));
    MATHDX_TRY(check_view_overlaps(arguments, count));
    MATHDX_TRY(check_uses(kernel_, arguments, count));
    if (aim_ != purpose::prepare) MATHDX_TRY(check_repacks(kernel_, arguments, count));
    MATHDX_TRY(check_workspace(kernel_.device, config_, arguments, count));
    if (config_.workspace.pointer != nullptr) {
      memory_.confine(static_cast<char*>(config_.workspace.pointer), config_.workspace.bytes.value);
    }
    return {};
  }

  status shape_grid() {
    if (config_.grid.resident) {
      const int cluster = given_cluster_blocks();
      int blocks = 0;
      MATHDX_TRY(count_resident_blocks(kernel_, static_cast<int>(shape_.block.x * shape_.block.y * shape_.block.z),
                                       static_cast<number>(shape_.shared_bytes), cluster, blocks));
      shape_.grid = dim3(clamped(blocks, cluster, most_blocks_));
    }
    return shape_given_cluster();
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

  status prepare_joins() {
    bool has_one = false;
    for (int i = 0; i < static_cast<int>(arguments_.size()); ++i) {
      join_state* const joins = arguments_[i].joins;
      if (joins == nullptr) continue;
      // In a graph, a grid that held the memory of one and waited for that of another could deadlock.
      if (std::exchange(has_one, true))
        return bad_argument(argument_name(i), " is a second partial_results; number all results in one");
      if (joins->results < 0 || joins->most_parts < 1 ||
          joins->most_parts > INT_MAX / greater<number>(joins->results, 1)) {
        return bad_argument(argument_name(i), " has ", joins->results, " results of ", joins->most_parts,
                            " parts, but takes from 0 results, from 1 part each, and ", INT_MAX, " parts in all");
      }
      joins->is_prepared = true;
      if (joins->results == 0 || joins->most_parts == 1) continue;
      const auto parts = static_cast<std::size_t>(joins->results * joins->most_parts);
      MATHDX_TRY(needed_for(memory_.take(parts * joins->part_bytes, parts, lessee::join, fallback::none, joins->memory),
                            "the parts of ", argument_name(i), " meet in a workspace"));
    }
    return {};
  }

  // Memory goes first to what suffers most without it: queues, then pipelines' inputs, then splits.
  status find_inputs() {
    for (const argument& each : arguments_) {
      const char* slowed_by = nullptr;
      if (each.sink != nullptr) MATHDX_TRY(prepare_sink(kernel_, each, slowed_by));
      if (slowed_by != nullptr) note("a queue's sink is stored by threads", slowed_by);
      if (each.source == nullptr) continue;
      const status prepared = prepare_source(kernel_, each, {memory_, each.repack, most_blocks_});
      MATHDX_TRY(needed_for(prepared, "a queue's source must be repacked, unless it is in the product's precision, ",
                            "with its start and leading dimension on 16 bytes"));
      if (each.source->is_view)
        static_cast<viewed_source*>(each.source)->way = noted("a queue's source", choose_way(each, kernel_));
      each.source->may_be_written = may_write(each, arguments_.data(), static_cast<int>(arguments_.size()));
    }
    int nth = 0;
    for (const argument& each : arguments_) {
      if (each.pipeline == nullptr) continue;
      const operation_plan& op = kernel_.operation_of(nth++);
      for (pipeline_state& pair : pairs_of(*each.pipeline)) MATHDX_TRY(find_inputs_of(op, pair, each.repack));
    }
    return {};
  }

  status find_inputs_of(const operation_plan& op, pipeline_state& pair, ab<const void*> repack_kernels) {
    const ab<bool> forced = chosen_ != nullptr ? chosen_->choices.repacks : ab<bool>{};
    const fallback otherwise = chosen_ == nullptr || chosen_->may_gather ? fallback::gather : fallback::none;
    find_direct_inputs(op, pair, forced);
    if (aim_ == purpose::prepare) return {};
    const std::size_t used = memory_.used();
    status repacked = repack_inputs(op, pair, {memory_, repack_kernels, most_blocks_, otherwise, forced});
    if (repacked.ok() && gathers(pair))
      note("the inputs are gathered element by element", obstacle_to_streaming(op, pair));
    if (repacked.code() != status_code::out_of_memory || otherwise == fallback::none) return repacked;
    memory_.take_back(used);
    note("the inputs are gathered element by element instead of repacked", repacked.message());
    return {};
  }

  status map_pair(const operation_plan& op, pipeline_state& pair) {
    MATHDX_TRY(map_inputs(kernel_.device, op, pair));
    for (int i = 0; i < pair.input_count && pair.reads_views; ++i) {
      noted(input_names[i], choose_way(pair, i, op));
      const char* const cure = choose_factor_way(with_views(pair).views[i], i, op).slowed_by;
      if (cure != nullptr && with_views(pair).are_tiles_by_tma)
        note(std::string("the scales and any zeros of ") + input_names[i] + " are loaded one by one", cure);
    }
    return {};
  }

  status arrange_work() {
    if (!has_grid() && pipelines_ > 0) shape_.grid.x = 1;
    int nth = 0;
    for (const argument& each : arguments_) {
      if (each.pipeline == nullptr) continue;
      pipeline_state& pipeline = *each.pipeline;
      const std::span<const operation_plan> forms = kernel_.forms_of(nth++);
      int form = 0;
      MATHDX_TRY(schedule(forms, pipeline, form));
      const operation_plan& op = forms[form];
      write_sum_order(op, pipeline);
      for (pipeline_state& pair : pairs_of(pipeline)) MATHDX_TRY(map_pair(op, pair));
      stream_all_pairs_or_none(pipeline);
      MATHDX_TRY(map_output(kernel_.device, pipeline, op));
      describe_memory(op, pipeline);
      pipeline.signature = forms[0].signature();
    }
    shape_.grid.x = round_up(shape_.grid.x, cluster_.x);
    return {};
  }

  // They come last, so that their memory is never missed by what a launch cannot do without.
  status slice_products() {
    int nth = 0;
    for (const argument& each : arguments_) {
      if (each.pipeline == nullptr) continue;
      int slices = 0;
      MATHDX_TRY(slice_product(each, kernel_.operation_of(nth), slices));
      if (nth++ == 0) first_slices_ = slices;
      slices_ += slices;
    }
    return {};
  }

  status slice_product(const argument& given, const operation_plan& op, int& slices) {
    pipeline_state& pipeline = *given.pipeline;
    pipeline.sliced = nullptr;
    const int bits = chosen_ != nullptr ? chosen_->mantissa_bits.value_or(op.mantissa_bits) : op.mantissa_bits;
    if (bits == 0) return {};
    const sliced_launch sliced(pipeline, op.arrangements.c, bits);
    if (sliced.is_empty() || !(config_.always_slice || sliced.is_faster(kernel_.device, kernel_.sm, most_blocks_)))
      return {};
    constexpr const char* instead = "f64 multiplies instead of i8 slices";
    if (const char* const cause = obstacle_to(sliced, given)) {
      note(instead, cause);
      return {};
    }
    status queued = sliced.queue(given.slices(), most_blocks_, memory_, pipeline.sliced);
    if (queued.ok()) slices = sliced.products();
    if (queued.code() != status_code::out_of_memory) return queued;
    note(instead, queued.message());
    return {};
  }

  const char* obstacle_to(const sliced_launch& sliced, const argument& given) const {
    if (aim_ == purpose::prepare) return "only `launch` can queue their kernels";
    // A count has stand-ins for null matrices, and they overlap.
    if (aim_ != purpose::count &&
        may_write_first(kernel_, given, arguments_.data(), static_cast<int>(arguments_.size())))
      return "they are cut before the kernel starts, but it may write A or B; make what is only read const";
    return sliced.obstacle(kernel_.sm);
  }

  number room_for_forms() const {
    return static_cast<number>(shape_.shared_bytes) - round_up(config_.extra_shared_bytes.value, max_vector_bytes);
  }

  // What the launch may choose by itself.
  open_choices open_for(const operation_plan& op, const pipeline_state& pipeline) const {
    const bool is_free = !kernel_.has(chooses_tiles);
    const bool has_clusters = aim_ != purpose::prepare && has(kernel_.sm, capability::clusters);
    const bool has_workspace = aim_ != purpose::prepare || config_.workspace.pointer != nullptr;
    // All pipelines share the launch's cluster, and all passes over one would share its partial results.
    const bool may_cluster =
        has_clusters && is_free && pipelines_ == 1 && given_cluster_blocks() == 1 && !has_grid() && op.cluster.m == 0;
    const bool is_whole =
        pipeline.inputs[0].given.view.row_offsets == nullptr && sum_order_of(pipeline).range == k_range::whole;
    const bool may_split = is_free && !has_grid() && !kernel_.has(repeats_pipeline) && op.split_k == 0 &&
                           (is_whole || !op.batch_invariant);
    // A split that follows from n and k alone takes a block for each part of each tile.
    const bool may_join = op.batch_invariant ? most_blocks_ == INT_MAX : has_extras_;
    open_choices open{.forms = safe_forms_,
                      .may_pair = may_cluster && has_extras_,
                      .may_split = may_split && has_workspace,
                      .may_join = may_split && may_cluster && op.is_form() && may_join,
                      .shared_bytes = op.is_form() ? room_for_forms() : INT_MAX};
    if (has_clusters && op.cluster.m > 0) open.given.cluster = op.cluster;
    if (has_workspace && op.split_k > 0) open.given = {0, open.given.cluster, op.split_k, split_kind::every_tile};
    return open;
  }

  status make_request(const operation_plan& op, const pipeline_state& pipeline, schedule_request& request) const {
    request = {.kernel = &kernel_,
               .op = &op,
               .size = problem_size_of(pipeline),
               .shared_bytes = static_cast<number>(shape_.shared_bytes),
               .open = open_for(op, pipeline),
               .given_blocks = has_grid() ? static_cast<int>(shape_.grid.x * shape_.grid.y * shape_.grid.z) : 0,
               .most_blocks = most_blocks_};
    if (pipeline.reads_views && op.loader == loader_kind::by_tma)
      request.size.ways = {choose_way(pipeline, 0, op).way, choose_way(pipeline, 1, op).way};
    request.size.goes_by_rows |= config_.first_row.given;
    if (is_view(pipeline, 0)) request.size.a_repeats = repeats_in(with_views(pipeline).views[0]);
    return keep_forms_for(kernel_, pipeline, request.open);
  }

  // The caller's choices stand unless the launch has had to give up what they need, such as direct inputs.
  bool follow_caller(open_choices& open) const {
    if (chosen_ == nullptr || (open.forms >> chosen_->choices.form & 1) == 0) return false;
    if (chosen_->may_give_way && !has_extras_) return false;
    open = {.given = chosen_->choices, .forms = 1U << chosen_->choices.form, .shared_bytes = open.shared_bytes};
    return true;
  }

  // A split that was chosen for speed shrinks until its partial results have memory.
  status schedule(std::span<const operation_plan> forms, pipeline_state& pipeline, int& form) {
    schedule_request request;
    MATHDX_TRY(make_request(forms[0], pipeline, request));
    const open_choices own = request.open;
    const bool is_given = (follow_caller(request.open) && !chosen_->may_give_way) || forms[0].split_k > 0;
    candidate chosen;
    while (true) {
      MATHDX_TRY(choose_work(request, chosen));
      const operation_plan& op = forms[chosen.choices.form];
      const detail::schedule& work = chosen.work;
      write_work_order(op, fitted_alone(op.memory, own.shared_bytes).stages, request.size, chosen,
                       config_.first_row.value, pipeline);
      if (split_workspace_bytes(op, work) == 0) break;
      const auto tiles = static_cast<std::size_t>(work.split_tiles * work.cluster_blocks() * op.halves());
      const std::size_t bytes = tiles * work.splits * static_cast<std::size_t>(op.partial_bytes());
      const status taken = memory_.take(bytes, tiles, lessee::pipeline,
                                        is_given ? fallback::none : fallback::fewer_splits, pipeline.work.partials);
      if (taken.ok()) break;
      if (is_given) return needed_for(taken, "split_k is given, and its parts meet in a workspace");
      if (request.open.most_splits == INT_MAX) note("k is split less than would be fastest", taken.message());
      const auto affordable = static_cast<int>(lesser(memory_.own_room(), bytes) / (bytes / work.splits));
      request.open = own;
      request.open.most_splits = clamped(affordable, 1, work.splits - 1);
    }
    form = chosen.choices.form;
    if (foreseen_ != nullptr) *std::exchange(foreseen_, nullptr) = {request, chosen};
    if (!has_grid()) shape_.grid.x = greater(shape_.grid.x, static_cast<unsigned>(chosen.work.blocks()));
    if (given_cluster_blocks() == 1) cluster_ = dim3(chosen.work.launched_cluster());
    return {};
  }

  template <class... Parts>
  static status needed_for(const status& taken, const Parts&... reason) {
    return taken.code() == status_code::out_of_memory ? failure(taken.code(), taken.message(), "; ", reason...) : taken;
  }

  void note(const std::string& slower_way, const std::string& cause) {
    if (slower_way_.empty()) slower_way_ = slower_way + ": " + cause;
  }

  load_way noted(const char* name, way_of_loading chosen) {
    if (chosen.slowed_by != nullptr) {
      note(name + std::string(chosen.way == load_way::elements ? " is loaded element by element"
                                                               : " is converted by the threads that load it"),
           chosen.slowed_by);
    }
    return chosen.way;
  }

  void describe_memory(const operation_plan& op, pipeline_state& pipeline) {
    for (const int index : kernel_.pipelined) {
      const memory_slot slot = op.is_form() ? fitted_alone(op.memory, room_for_forms()) : fitted_.slots[index];
      pipeline.regions[slot.pipeline] = {static_cast<unsigned>(slot.from_end), static_cast<std::uint16_t>(slot.stages),
                                         slot.buffers == kernel_.placement->slots[index].buffers};
      if (slot.pipeline != op.memory.pipeline) continue;
      shape_.depth = slot.stages;
      shape_.buffer_bytes = static_cast<std::size_t>(slot.bytes());
      shape_.buffer_alignment = max_vector_bytes;
    }
    pipeline.waits_for_stores = kernel_.has(observes_stores);
    // Whatever else is in shared memory has one copy, which two epilogues must not use at once.
    pipeline.orders_epilogues = kernel_.operations.size() > 1 || kernel_.attributes.sharedSizeBytes > 0 ||
                                config_.extra_shared_bytes.value > 0 ||
                                (op.is_form() && kernel_.has(reads_block_index));
  }

  // Blocks that start early wait on multiprocessors of their own, beside those of the launch before.
  bool may_start_early() const {
    return has_extras_ && kernel_.has(starts_early) && !kernel_.pipelined.empty() && most_blocks_ == INT_MAX;
  }

  cudaError_t start(void** addresses) const {
    if (shape_.grid.x == 0 || shape_.grid.y == 0 || shape_.grid.z == 0) return cudaSuccess;
    cudaLaunchAttribute attributes[2]{};
    unsigned count = 0;
    if (cluster_.x * cluster_.y > 1) {
      attributes[count].id = cudaLaunchAttributeClusterDimension;
      attributes[count++].val.clusterDim = {cluster_.x, cluster_.y, 1};
    }
    if (may_start_early()) {
      attributes[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
      attributes[count++].val.programmaticStreamSerializationAllowed = 1;
    }
    const cudaLaunchConfig_t native{shape_.grid, shape_.block, shape_.shared_bytes, config_.stream, attributes, count};
    return cudaLaunchKernelExC(&native, kernel_.function, addresses);
  }

  // A share of a GPU, as MPS and green contexts give, may refuse a cluster or an early start.
  bool may_be_for_extras(cudaError_t error) const {
    return (may_start_early() || static_cast<int>(cluster_.x * cluster_.y) > given_cluster_blocks()) &&
           (error == cudaErrorInvalidClusterSize || error == cudaErrorNotSupported || error == cudaErrorInvalidValue ||
            error == cudaErrorInvalidConfiguration || error == cudaErrorLaunchOutOfResources);
  }

  bool start_plainly(void** addresses, std::size_t kept_bytes) {
    has_extras_ = false;
    memory_.take_back(kept_bytes);
    return arrange_work().ok() && from_cuda(start(addresses), "launch the kernel").ok();
  }

  const kernel_facts& kernel_;
  const launch_config& config_;
  std::span<const argument> arguments_;
  workspace& memory_;
  purpose aim_;
  const chosen_launch* chosen_;
  foreseen_launch* foreseen_ = nullptr;
  launch_shape shape_;
  kernel_placement fitted_;
  ordered_sums sums_;
  int pipelines_ = 0;
  int slices_ = 0, first_slices_ = 0;  // the i8 products of all pipelines, and of the first
  int most_blocks_ = INT_MAX;
  unsigned safe_forms_ = ~0U;
  dim3 cluster_;
  bool has_extras_ = true;  // a cluster that is only for speed, and an early start
  std::string slower_way_;
};

// A program may ask for the workspace before it has its matrices.
void stand_in_for_null(argument& given) {
  const auto place = [](raw_matrix& matrix) {
    if (matrix.view.data == nullptr) matrix.view.data = reinterpret_cast<char*>(workspace::alignment);
    // Far enough from the real parts to share nothing with them.
    if (matrix.is_planar && matrix.view.imaginary == nullptr)
      matrix.view.imaginary = reinterpret_cast<char*>(1ULL << 61);
  };
  place(given.matrix);
  if (given.source != nullptr) place(given.source->input.given);
  for_each_view(given, [&](view_state& view, int /*operand*/) {
    for (raw_matrix* const part : {&view.stored, &view.scales, &view.zeros}) place(*part);
    for (index_map& map : view.maps) {
      for (const int** const ints : {&map.table, &map.lengths})
        *ints = *ints != nullptr ? *ints : reinterpret_cast<const int*>(workspace::alignment);
    }
  });
  if (given.pipeline == nullptr) return;
  if (given.pipeline->reads_views) std::ranges::for_each(with_views(*given.pipeline).sides, place);
  for (pipeline_state& pair : pairs_of(*given.pipeline)) {
    place(pair.c);
    for (input_state& input : pair.inputs) place(input.given);
    if (!pair.reads_views) continue;
    if (is_view(pair, output_view)) place(with_views(pair).views[output_view].stored);
    for (awaited_flags& awaited : with_views(pair).flags) {
      if (awaited.flags == nullptr) awaited.flags = reinterpret_cast<const std::uint64_t*>(workspace::alignment);
    }
  }
}

}  // namespace

status MATHDX_VERSION_NAME::launch_kernel(const kernel_description& kernel, const launch_config& config,
                                          void** addresses, const argument* arguments, int count) {
  const kernel_facts* facts = nullptr;
  MATHDX_TRY(find_kernel(kernel, facts));
  workspace memory(facts->device, config.stream);
  return launcher(*facts, config, {arguments, arguments + count}, memory, purpose::launch).run(addresses);
}

std::size_t MATHDX_VERSION_NAME::count_workspace_bytes(const kernel_description& kernel, const launch_config& config,
                                                       argument* arguments, int count) {
  const kernel_facts* facts = nullptr;
  if (!find_kernel(kernel, facts).ok()) return 0;
  std::for_each(arguments, arguments + count, stand_in_for_null);
  workspace memory(facts->device, config.stream);
  memory.count_only();
  launcher steps(*facts, config, {arguments, arguments + count}, memory, purpose::count);
  return steps.run(nullptr).ok() ? memory.used() : 0;
}

status launch_as_chosen(const kernel_facts& kernel, const launch_config& config, void** addresses,
                        std::span<const argument> arguments, const chosen_launch& chosen, workspace& memory) {
  const purpose aim = memory.counts_only() ? purpose::count : purpose::launch;
  return launcher(kernel, config, arguments, memory, aim, &chosen).run(addresses);
}

status list_launches(const kernel_facts& kernel, const launch_config& config, std::span<const argument> arguments,
                     std::vector<candidate>& all) {
  workspace memory(kernel.device, config.stream);
  memory.count_only();
  return launcher(kernel, config, arguments, memory, purpose::list).list(all);
}

status foresee_launch(const kernel_facts& kernel, const launch_config& config, std::span<const argument> arguments,
                      foreseen_launch& foreseen, const chosen_launch* chosen) {
  workspace memory(kernel.device, config.stream);
  memory.count_only();
  return launcher(kernel, config, arguments, memory, purpose::list, chosen).foresee(foreseen);
}

status MATHDX_VERSION_NAME::prepare_pipeline(const kernel_description& kernel, const launch_config& config,
                                             pipeline_state& pipeline, launch_shape& shape) {
  pipeline.signature = 0;
  const kernel_facts* facts = nullptr;
  MATHDX_TRY(find_kernel(kernel, facts));
  const argument only{.pipeline = &pipeline};
  workspace memory(facts->device, config.stream);
  launcher steps(*facts, config, {&only, 1}, memory, purpose::prepare);
  status prepared = steps.run(nullptr);
  if (prepared.ok()) shape = steps.shape();
  return prepared;
}

}  // namespace mathdx::detail
