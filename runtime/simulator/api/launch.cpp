// Launches, kernels' attributes and occupancy.
#include "api/launch.hpp"

#include <algorithm>
#include <span>

#include "api/registry.hpp"
#include "machine/block.hpp"

namespace sim {
namespace {

constexpr u32 most_threads = 1024;
constexpr u32 registers_per_sm = 65536;
constexpr u32 default_shared_limit = 48 * 1024;
constexpr u32 portable_cluster = 8;

thread_local std::vector<cudaLaunchConfig_t> pushed_configurations;

extent extent_of(dim3 size) { return {size.x, size.y, size.z}; }

const ptx::function& header_of(const registered_kernel& kernel) { return *kernel.code().kernel().header; }

u32 thread_limit(const ptx::function& header) {
  if (header.required_block) return header.required_block->count();
  return header.max_threads != 0 ? std::min(header.max_threads, most_threads) : most_threads;
}

// PTX has no register allocation, so a kernel is taken to use what its launch bounds ask for, or else few.
u32 registers_of(const ptx::function& header) {
  if (header.max_registers != 0) return header.max_registers;
  if (header.min_blocks == 0) return 32;
  const u64 threads = align_up(std::max(thread_limit(header), 1U), warp_size) * header.min_blocks;
  return std::clamp<u64>(registers_per_sm / threads / 8 * 8, 16, 255);
}

u32 dynamic_shared_limit(const registered_kernel& kernel) {
  return kernel.dynamic_shared_limit.value_or(default_shared_limit -
                                              std::min(kernel.code().static_shared_bytes, default_shared_limit));
}

u32 blocks_per_sm(const registered_kernel& kernel, u64 threads, u64 dynamic_shared) {
  const architecture& arch = device_architecture();
  require(threads != 0);
  if (threads > thread_limit(header_of(kernel)) || dynamic_shared > dynamic_shared_limit(kernel)) return 0;
  threads = align_up(threads, warp_size);
  const u64 shared = align_up(kernel.code().static_shared_bytes + dynamic_shared + arch.reserved_shared(), 128);
  return std::min<u64>({arch.blocks_per_sm, arch.threads_per_sm / threads,
                        arch.shared_per_sm / std::max<u64>(shared, 1),
                        registers_per_sm / (threads * align_up(registers_of(header_of(kernel)), 8))});
}

// All but the grid is checked.
launch_shape shape_of(const cudaLaunchConfig_t& config, const registered_kernel& kernel) {
  const ptx::function& header = header_of(kernel);
  launch_shape shape{extent_of(config.gridDim), extent_of(config.blockDim), header.required_cluster.value_or(extent{})};
  shape.explicit_cluster = header.required_cluster.has_value();
  for (const cudaLaunchAttribute& each : std::span(config.attrs, config.numAttrs)) {
    if (each.id == cudaLaunchAttributeCooperative) shape.cooperative = each.val.cooperative != 0;
    if (each.id != cudaLaunchAttributeClusterDimension) continue;
    const extent asked{each.val.clusterDim.x, each.val.clusterDim.y, each.val.clusterDim.z};
    require(!header.required_cluster || asked == *header.required_cluster, cudaErrorInvalidClusterSize);
    shape.cluster = asked;
    shape.explicit_cluster = true;
  }
  const u64 most_blocks = device_architecture().number < 90 ? 1 : portable_cluster * (kernel.large_clusters ? 2 : 1);
  require(shape.cluster.count() != 0 && shape.cluster.count() <= most_blocks, cudaErrorInvalidClusterSize);
  require(shape.block.count() != 0 && shape.block.count() <= thread_limit(header) && shape.block.z <= 64);
  require(!header.required_block || shape.block == *header.required_block);
  require(config.dynamicSmemBytes <= dynamic_shared_limit(kernel));
  shape.dynamic_shared_bytes = config.dynamicSmemBytes;
  shape.resident_clusters = blocks_per_sm(kernel, shape.block.count(), config.dynamicSmemBytes) *
                            process_options().sms / shape.cluster.count();
  return shape;
}

}  // namespace

work prepare_launch(const cudaLaunchConfig_t& config, const void* function, void** arguments) {
  const registered_kernel& kernel = kernel_at(function);
  launch_shape shape = shape_of(config, kernel);
  const extent grid = shape.grid;
  require(grid.count() != 0 && grid.x <= INT32_MAX && grid.y <= UINT16_MAX && grid.z <= UINT16_MAX);
  require(grid.x % shape.cluster.x == 0 && grid.y % shape.cluster.y == 0 && grid.z % shape.cluster.z == 0,
          cudaErrorInvalidClusterSize);
  require(!shape.cooperative || grid.count() <= shape.resident_clusters * shape.cluster.count(),
          cudaErrorCooperativeLaunchTooLarge);
  // A few simulated multiprocessors should not rule out a cluster that a GPU would run.
  shape.resident_clusters = std::max(shape.resident_clusters, 1U);

  std::vector<u8> parameters(kernel.code().parameter_bytes);
  for (const slice each : kernel.code().parameters()) {
    require(arguments != nullptr);
    std::memcpy(parameters.data() + each.offset, *arguments++, each.bytes);
  }
  return [&kernel, shape, parameters] {
    std::ranges::copy(parameters, parameter_buffer().bytes);
    run_kernel(kernel.code(), shape, process_options(), device_architecture().number);
  };
}

}  // namespace sim

using namespace sim;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return api_call([&] {
    submit(required(config).stream, cudaGraphNodeTypeKernel, prepare_launch(required(config), function, arguments));
  });
}
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared, stream, nullptr, 0};
  return cudaLaunchKernelExC(&config, function, arguments);
}
cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared,
                                        cudaStream_t stream) {
  cudaLaunchAttribute together{};
  together.id = cudaLaunchAttributeCooperative;
  together.val.cooperative = 1;
  const cudaLaunchConfig_t config{grid, block, shared, stream, &together, 1};
  return cudaLaunchKernelExC(&config, function, arguments);
}

// A kernel's handle is the address of its host function.
cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return answer(kernel, static_cast<cudaKernel_t>(const_cast<void*>(function)));
}

extern "C" {

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) { return cudaGetKernel(kernel, function); }
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  pushed_configurations.push_back({grid, block, shared, stream, nullptr, 0});
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  if (pushed_configurations.empty()) return cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t config = pushed_configurations.back();
  pushed_configurations.pop_back();
  *grid = config.gridDim;
  *block = config.blockDim;
  *shared = config.dynamicSmemBytes;
  *stream = config.stream;
  return cudaSuccess;
}

}  // extern "C"

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return api_call([&] {
    const registered_kernel& kernel = kernel_at(function);
    const ptx::function& header = header_of(kernel);
    const extent cluster = header.required_cluster.value_or(extent{0, 0, 0});
    cudaFuncAttributes& result = required(attributes) = {};
    result.sharedSizeBytes = kernel.code().static_shared_bytes;
    result.localSizeBytes = kernel.code().kernel().frame_bytes;
    result.maxThreadsPerBlock = thread_limit(header);
    result.numRegs = registers_of(header);
    result.ptxVersion = kernel.code().source->target;
    result.binaryVersion = device_architecture().number;
    result.maxDynamicSharedSizeBytes = dynamic_shared_limit(kernel);
    result.preferredShmemCarveout = cudaSharedmemCarveoutDefault;
    result.requiredClusterWidth = cluster.x;
    result.requiredClusterHeight = cluster.y;
    result.requiredClusterDepth = cluster.z;
    result.nonPortableClusterSizeAllowed = static_cast<int>(kernel.large_clusters);
  });
}
cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return api_call([&] {
    registered_kernel& kernel = kernel_at(function);
    const u64 static_bytes = kernel.code().static_shared_bytes;
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && static_bytes + value <= device_architecture().shared_per_block);
      kernel.dynamic_shared_limit = value;
    } else if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      kernel.large_clusters = value != 0;
    } else if (attribute != cudaFuncAttributePreferredSharedMemoryCarveout &&
               attribute != cudaFuncAttributeClusterSchedulingPolicyPreference) {
      throw refusal{format("attribute %d of cudaFuncSetAttribute is not simulated", attribute)};
    }
  });
}
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache /*preference*/) {
  return api_call([&] { kernel_at(function); });
}
cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return api_call([&] { required(name) = kernel_at(function).name.c_str(); });
}
cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* size) {
  return api_call([&] {
    const auto parameters = kernel_at(function).code().parameters();
    require(index < parameters.size());
    required(offset) = parameters[index].offset;
    if (size != nullptr) *size = parameters[index].bytes;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared) {
  return api_call([&] { required(blocks) = blocks_per_sm(kernel_at(function), threads, shared); });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function, int threads,
                                                                   size_t shared, unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared);
}
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* config) {
  return api_call([&] { required(clusters) = shape_of(required(config), kernel_at(function)).resident_clusters; });
}
