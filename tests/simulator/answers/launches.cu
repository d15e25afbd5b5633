// Launches that a GPU refuses.
#include "answers.hpp"

namespace {

__global__ void bump(int* counter) { atomicAdd(counter, 1); }

cudaLaunchAttribute cluster_of(unsigned blocks) {
  cudaLaunchAttribute attribute{};
  attribute.id = cudaLaunchAttributeClusterDimension;
  attribute.val.clusterDim = {blocks, 1, 1};
  return attribute;
}

cudaLaunchAttribute flag(int id, int value = 1) {
  cudaLaunchAttribute attribute{};
  attribute.id = static_cast<cudaLaunchAttributeID>(id);
  attribute.val.cooperative = value;
  return attribute;
}

}  // namespace

cudaError_t launch_bump(int* counter, cudaStream_t stream) {
  cudaGetLastError();
  bump<<<1, 1, 0, stream>>>(counter);
  return cudaGetLastError();
}

void ask_about_launches() {
  int* counter = new_counter();
  cudaStream_t stream = new_stream();
  const auto launch = [&](void (*kernel)(int*), dim3 grid, dim3 block, cudaLaunchAttribute attribute = {},
                          std::size_t shared = 0) {
    const cudaLaunchConfig_t config{grid, block, shared, stream, &attribute, 1};
    return cudaLaunchKernelEx(&config, kernel, counter);
  };
  topic("Shapes and attributes");
  ASK(launch(bump, 1, 1025));
  ASK(launch(bump, 1, {1, 1, 65}));
  ASK(launch(bump, 1, {1U << 31, 1U << 31, 4}));
  ASK(launch(bump, {1, 1, 65536}, 1));
  ASK(launch(bump, 1, 1, {}, 49153));
  ASK(launch(bump, 3, 1, cluster_of(2)));
  ASK(launch(bump, 16, 1, cluster_of(16)));
  ASK(launch(bump, 1 << 20, 1, flag(cudaLaunchAttributeCooperative)));
  ASK(launch(bump, 1, 1, flag(30)));
  ASK(launch(bump, 1, 1, flag(cudaLaunchAttributePreferredSharedMemoryCarveout, 101)));
  ASK(launch(nullptr, 1, 1));
  ASK(launch([](int*) {}, 1, 1));
  ASK(cudaFuncSetAttribute(bump, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  ASK(value_of(counter));

  topic("Large clusters");
  constexpr int most_shared = 227 * 1024;
  ASK(cudaFuncSetAttribute(bump, cudaFuncAttributeMaxDynamicSharedMemorySize, most_shared));
  cudaLaunchAttribute eight = cluster_of(8);
  const cudaLaunchConfig_t config{8, 1, most_shared, stream, &eight, 1};
  int clusters = 0;
  ASK((cudaOccupancyMaxActiveClusters(&clusters, bump, &config), clusters > 0));
  ASK(launch(bump, 8, 1, eight, most_shared));
  ASK(value_of(counter));

  topic("A bad launch in a capture");
  cudaGraph_t graph = nullptr;
  ASK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASK(launch(bump, 1, 1025));
  ASK(cudaStreamEndCapture(stream, &graph));

  topic("Flags and directions");
  cudaEvent_t event = nullptr;
  int host = 0;
  ASK(cudaStreamCreateWithFlags(&stream, 64));
  ASK(cudaEventCreateWithFlags(&event, 64));
  ASK(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  ASK(cudaMemcpy(&host, counter, 4, static_cast<cudaMemcpyKind>(7)));
  ASK(cudaMemcpy(&host, counter, 4, cudaMemcpyHostToDevice));
  ASK(cudaMemcpy(counter, &host, 4, cudaMemcpyDeviceToHost));
  ASK(cudaMemcpy(counter, &host, 4, cudaMemcpyDeviceToDevice));
  ASK(cudaMemcpy(counter + 1, counter, 4, cudaMemcpyHostToDevice));
  ASK(cudaMemcpy(counter + 1, counter, 4, cudaMemcpyDeviceToHost));
  ASK(cudaMemPrefetchAsync(counter, 4, {cudaMemLocationTypeDevice, 0}, 0, nullptr));

  topic("A host function calls CUDA");
  const auto allocate = [](void* result) {
    void* memory = nullptr;
    *static_cast<int*>(result) = cudaMalloc(&memory, 4);
  };
  ASK(cudaLaunchHostFunc(nullptr, allocate, &host));
  ASK((cudaDeviceSynchronize(), host));
}
