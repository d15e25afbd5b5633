#include <algorithm>
#include <climits>

#include "failure.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

status check_extents(const char* name, xyz<number> given, number least, xyz<number> most, dim3& extents) {
  const auto check = [&](const char* axis, number value, number limit) -> status {
    if (value >= least && value <= limit) return {};
    return bad_launch(name, ".", axis, " is ", value, ", but must be from ", least, " to ", limit);
  };
  MATHDX_TRY(check("x", given.x, most.x));
  MATHDX_TRY(check("y", given.y, most.y));
  MATHDX_TRY(check("z", given.z, most.z));
  extents = dim3(given.x, given.y, given.z);
  return {};
}

xyz<number> planned_block(const kernel_facts& kernel) {
  if (!kernel.pipelined.empty() || kernel.block().has_producer) return {kernel.block().launch_threads};
  return kernel.block().dim;
}

// Registers move between warpgroups only if the block starts with all that its plan counts on.
status check_registers(const kernel_facts& kernel) {
  const int threads = kernel.block().launch_threads;
  if (!kernel.block().moves_registers || kernel.attributes.maxThreadsPerBlock == threads) return {};
  return bad_launch("the kernel is compiled for blocks of up to ", kernel.attributes.maxThreadsPerBlock,
                    " threads, but its ", kernel.pipelined.empty() ? "producer" : "pipeline", " needs ", threads,
                    " threads of ", registers_per_thread(threads),
                    " registers; remove its __launch_bounds__ or register limit");
}

bool is_product(const operation_plan& op) { return op.input_count > 0; }
bool is_queue(const operation_plan& op) { return op.memory.needs.is_pooled; }

const char* promise_of_block(const kernel_facts& kernel) {
  if (!kernel.pipelined.empty()) return "the pipeline needs exactly ";
  return std::ranges::all_of(kernel.operations, is_product) ? "static_block_dim promises "
                                                            : "its attributes need exactly ";
}

status check_block(const kernel_facts& kernel, const launch_extents& block, dim3& extents) {
  const xyz<number> planned = planned_block(kernel);
  const xyz<number> wanted = block.given ? block.value : planned;
  if (!block.given && kernel.operations.empty()) {
    return bad_launch("the kernel has no matmul attribute to take a block size from; give .block");
  }
  MATHDX_TRY(check_extents("block", wanted, 1, {max_block_threads, max_block_threads, 64}, extents));
  const number threads = wanted.x * wanted.y * wanted.z;
  if (threads < kernel.block().launch_threads) {
    return bad_launch("the block has ", threads, " threads, but the kernel needs ", kernel.block().launch_threads);
  }
  if (kernel.block().is_exact && wanted != planned) {
    return bad_launch("the block is ", wanted.x, " x ", wanted.y, " x ", wanted.z, ", but ", promise_of_block(kernel),
                      planned.x, " x ", planned.y, " x ", planned.z, "; leave .block out");
  }
  if (threads > kernel.attributes.maxThreadsPerBlock) {
    return bad_launch("the block has ", threads, " threads, but the kernel's registers and launch bounds allow ",
                      kernel.attributes.maxThreadsPerBlock);
  }
  return check_registers(kernel);
}

std::string cure_for_shared_memory(const kernel_facts& kernel, number own_bytes) {
  if (kernel.operations.empty()) return "use less";
  if (!kernel.forms.empty()) return "use less of your own, or name a smaller form in 'forms'";
  if (std::ranges::any_of(kernel.operations, is_queue))
    return std::string("give a queue a smaller depth or size") + (own_bytes > 0 ? ", or use less of your own" : "");
  if (!std::ranges::all_of(kernel.operations, is_product))
    return std::string("give an attribute a smaller size, or fewer problems or signals") +
           (own_bytes > 0 ? ", or use less of your own" : "");
  const auto is_deep = [](const operation_plan& op) { return op.memory.needs.least_stages > 2; };
  return std::string(std::ranges::any_of(kernel.operations, is_deep) ? "lower pipeline_depth, or " : "") +
         "give the product a smaller size, first in k" + (own_bytes > 0 ? ", or use less of your own" : "");
}

status check_shared_bytes(const kernel_facts& kernel, number extra, std::size_t& bytes, kernel_placement& memory) {
  const int limit = kernel.device.shared_limit;
  if (extra < 0 || extra > limit) {
    return bad_launch("extra_shared_bytes is ", extra, ", but must be from 0 to the device's ", limit);
  }
  const auto fixed = static_cast<number>(kernel.attributes.sharedSizeBytes);
  const number own = kernel.operations.empty() ? extra : round_up(extra, max_vector_bytes);
  memory = fitted(*kernel.placement, limit - fixed - own);
  number planned = memory.shared_bytes();
  for (const operation_plan& form : kernel.forms)
    planned = lesser(planned, fitted_alone(form.memory, limit - fixed - own).bytes());
  const number dynamic = planned + (fixed + planned + extra > limit ? extra : own);
  if (fixed + dynamic > limit) {
    return bad_launch("the kernel needs ", fixed + dynamic, " bytes of shared memory (static ", fixed, " + dynamic ",
                      dynamic, ", of which ", extra, " are extra_shared_bytes) and this sm_", kernel.device.capability,
                      " has ", limit, "; ", cure_for_shared_memory(kernel, fixed + extra));
  }
  // All forms ask for all of the memory, so that the device need not divide it anew.
  bytes =
      static_cast<std::size_t>(kernel.forms.empty() ? dynamic : (limit - fixed) / max_vector_bytes * max_vector_bytes);
  return {};
}

}  // namespace

status check_config(const kernel_facts& kernel, const launch_config& config, launch_shape& shape,
                    kernel_placement& memory) {
  constexpr number max_grid_yz = 65535;
  MATHDX_TRY(check_extents("grid", config.grid.value, 0, {INT_MAX, max_grid_yz, max_grid_yz}, shape.grid));
  const number blocks = config.grid.value.x * config.grid.value.y * config.grid.value.z;
  if (!kernel.pipelined.empty() && (blocks == 0 || blocks > INT_MAX)) {
    return bad_launch("the grid has ", blocks, " blocks, but a pipeline needs from 1 to ", INT_MAX,
                      "; leave .grid out");
  }
  if (kernel.has(needs_grid) && !config.grid.given && !config.grid.resident) {
    return bad_launch(
        "the kernel chooses its tiles by blockIdx and does not stride by gridDim, so it needs a block for ",
        "each; give .grid");
  }
  MATHDX_TRY(check_block(kernel, config.block, shape.block));
  return check_shared_bytes(kernel, config.extra_shared_bytes.value, shape.shared_bytes, memory);
}

status check_multiprocessors(const device_facts& device, const launch_config& config, int cluster_blocks,
                             int& most_blocks) {
  most_blocks = INT_MAX;
  if (!config.multiprocessors.given) return {};
  const number most = config.multiprocessors.value;
  if (most < 1) return bad_launch("multiprocessors is ", most, ", but must be at least 1; leave it out to use all");
  if (most >= device.multiprocessors) return {};
  if (most < cluster_blocks) {
    return bad_launch("multiprocessors is ", most, ", but the kernel's cluster occupies ", cluster_blocks);
  }
  const number blocks = config.grid.value.x * config.grid.value.y * config.grid.value.z;
  if (config.grid.given && blocks > most) {
    return bad_launch("multiprocessors is ", most, ", but the grid's ", blocks, " blocks would spread over more; ",
                      "give at most ", most, " blocks, or .grid = resident and stride by gridDim");
  }
  most_blocks = static_cast<int>(most) / cluster_blocks * cluster_blocks;
  return {};
}

}  // namespace mathdx::detail
