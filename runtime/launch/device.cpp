#include "device.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "capture.hpp"
#include "driver.hpp"
#include "memo.hpp"

namespace mathdx::detail {
namespace {

status describe_device(device_facts& device) {
  MATHDX_TRY(from_cuda(cudaGetDevice(&device.ordinal), "find the device"));
  const auto read = [&](cudaDeviceAttr attribute, int& value) {
    return from_cuda(cudaDeviceGetAttribute(&value, attribute, device.ordinal), "describe the device");
  };
  int major = 0;
  int minor = 0;
  MATHDX_TRY(read(cudaDevAttrComputeCapabilityMajor, major));
  MATHDX_TRY(read(cudaDevAttrComputeCapabilityMinor, minor));
  device.capability = 10 * major + minor;
  MATHDX_TRY(read(cudaDevAttrMultiProcessorCount, device.multiprocessors));
  MATHDX_TRY(read(cudaDevAttrMaxSharedMemoryPerBlockOptin, device.shared_limit));
  MATHDX_TRY(read(cudaDevAttrL2CacheSize, device.cache_bytes));
  int kilohertz = 0;
  int bus_bits = 0;
  MATHDX_TRY(read(cudaDevAttrMemoryClockRate, kilohertz));
  MATHDX_TRY(read(cudaDevAttrGlobalMemoryBusWidth, bus_bits));
  // Two transfers a cycle. A GPU that shares the host's memory may report nothing.
  constexpr double least_rate = 1e5;
  device.memory_rate = greater(2e-3 * kilohertz * bus_bits / 8, least_rate);
  MATHDX_TRY(find_in_driver("cuPointerGetAttributes", device.describe_pointer));
  MATHDX_TRY(find_in_driver("cuTensorMapEncodeIm2col", device.encode_patch_map));
  return find_in_driver("cuTensorMapEncodeTiled", device.encode_tensor_map);
}

status read_attributes(const void* function, const device_facts& device, cudaFuncAttributes& attributes) {
  const cudaError_t error = cudaFuncGetAttributes(&attributes, function);
  if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction) {
    return from_cuda(error, "load the kernel");
  }
  cudaGetLastError();
  return failure(status_code::no_code, "the program has no code for this GPU, an sm_", device.capability, "; ",
                 advice_on_architecture(device.capability));
}

status describe_kernel(const kernel_description& kernel, kernel_facts& facts) {
  facts.function = kernel.function;
  MATHDX_TRY(describe_device(facts.device));
  cudaFuncAttributes probe{};
  MATHDX_TRY(read_attributes(kernel.function, facts.device, facts.attributes));
  MATHDX_TRY(read_attributes(kernel.probe_of_flags, facts.device, probe));
  facts.flags = probe.maxThreadsPerBlock - 1;
  facts.sm = facts_of(10 * probe.ptxVersion + ((facts.flags & specific_target) != 0 ? 1 : 0)).sm;
  if (kernel.probe_of_views != nullptr) {
    MATHDX_TRY(read_attributes(kernel.probe_of_views, facts.device, probe));
    facts.views_of_tiles = probe.maxThreadsPerBlock - 1;
  }

  const std::span plans(kernel.plans, kernel.count);
  const auto own = std::ranges::find(plans, facts.sm, [](placed_kernel each) { return each.placement->block.sm; });
  if (own == plans.end()) {
    return failure(status_code::no_code, "the kernel's code is for ", name_of(facts.sm),
                   ", but the file that launches it was compiled without that architecture");
  }
  facts.placement = own->placement;
  facts.operations = {own->operations, static_cast<std::size_t>(own->placement->count)};
  facts.forms = {own->operations, static_cast<std::size_t>(own->form_count)};
  for (int i = 0; i < own->placement->count; ++i) {
    if (own->operations[i].is_pipelined()) facts.pipelined.push_back(i);
  }
  // Raised once to all that there is, because launches on other threads may need different amounts.
  const int room = facts.device.shared_limit - static_cast<int>(facts.attributes.sharedSizeBytes);
  return from_cuda(cudaFuncSetAttribute(kernel.function, cudaFuncAttributeMaxDynamicSharedMemorySize, room),
                   "give the kernel its shared memory");
}

status ask_for_resident_blocks(const kernel_facts& kernel, int threads, number shared_bytes, int cluster, int& blocks) {
  const auto bytes = static_cast<std::size_t>(shared_bytes);
  int count = 0;
  if (cluster == 1) {
    MATHDX_TRY(from_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, kernel.function, threads, bytes),
                         "count resident blocks"));
    blocks = count * kernel.device.multiprocessors;
    return {};
  }
  cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension, .pad = {}, .val = {}};
  attribute.val.clusterDim = {static_cast<unsigned>(cluster), 1, 1};
  const cudaLaunchConfig_t config{dim3(cluster), dim3(threads), bytes, nullptr, &attribute, 1};
  MATHDX_TRY(from_cuda(cudaOccupancyMaxActiveClusters(&count, kernel.function, &config), "count resident clusters"));
  blocks = count * cluster;
  return {};
}

constinit memo<std::pair<unsigned long long, const void*>, kernel_facts> known_kernels;
constinit memo<std::tuple<const kernel_facts*, int, number, int>, int> known_counts;

// With this priority it runs after all destructors of the program or shared library.
[[gnu::destructor(101)]] void forget_kernels() {
  known_counts.forget();
  known_kernels.forget();
}

}  // namespace

status find_context(unsigned long long& id) {
  static thread_local decltype(&cuCtxGetId) get_id = nullptr;
  if (get_id != nullptr && get_id(nullptr, &id) == CUDA_SUCCESS) return {};
  const relaxed_capture_mode beside_captures;
  int ordinal = 0;
  MATHDX_TRY(from_cuda(cudaGetDevice(&ordinal), "find the device"));
  MATHDX_TRY(find_in_driver("cuCtxGetId", get_id));
  // A new thread has no context, and compute-sanitizer would report asking for its id as the program's error.
  decltype(&cuCtxGetCurrent) get_current = nullptr;
  MATHDX_TRY(find_in_driver("cuCtxGetCurrent", get_current));
  CUcontext current = nullptr;
  if (get_current(&current) == CUDA_SUCCESS && current != nullptr && get_id(current, &id) == CUDA_SUCCESS) return {};
  MATHDX_TRY(from_cuda(cudaSetDevice(ordinal), "start the device"));
  if (get_id(nullptr, &id) == CUDA_SUCCESS) return {};
  return failure(status_code::cuda_error, "device ", ordinal, " has no usable CUDA context");
}

status find_kernel(const kernel_description& kernel, const kernel_facts*& facts) {
  unsigned long long context = 0;
  MATHDX_TRY(find_context(context));
  return known_kernels.get({context, kernel.function}, facts,
                           [&](kernel_facts& found) { return describe_kernel(kernel, found); });
}

status count_resident_blocks(const kernel_facts& kernel, int threads, number shared_bytes, int cluster, int& blocks) {
  const int* count = &blocks;
  MATHDX_TRY(known_counts.get({&kernel, threads, shared_bytes, cluster}, count, [&](int& found) {
    return ask_for_resident_blocks(kernel, threads, shared_bytes, cluster, found);
  }));
  blocks = *count;
  return {};
}

status find_gpu_share(const kernel_facts& kernel, number shared_bytes, int most_blocks, unsigned clusters,
                      gpu_share& share) {
  const device_facts& device = kernel.device;
  share = {lesser(device.multiprocessors, most_blocks), device.memory_rate, static_cast<double>(device.cache_bytes)};
  for (int size = 1; size <= most_cluster_blocks; ++size) {
    if ((clusters >> size & 1) == 0) continue;
    int blocks = 0;
    const status counted = count_resident_blocks(kernel, kernel.block().launch_threads, shared_bytes, size, blocks);
    // A device that cannot tell how many clusters it runs still runs single blocks.
    if (size == 1) MATHDX_TRY(counted);
    share.resident_blocks[size] = lesser(blocks, most_blocks / size * size);
  }
  return {};
}

}  // namespace mathdx::detail
