// Graphs, above all those that allocate, and pools.
#include <cstdint>

#include "answers.hpp"

namespace {

constexpr std::size_t mib = 1 << 20;

template <class Work>
cudaGraph_t captured(cudaStream_t stream, Work work) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  work();
  ASK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

long long pool_mib(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
  std::uint64_t bytes = 0;
  cudaMemPoolGetAttribute(pool, attribute, &bytes);
  return bytes / mib;
}

long long free_mib() {
  std::size_t free = 0, total = 0;
  cudaMemGetInfo(&free, &total);
  return free / mib;
}

}  // namespace

void ask_about_graphs() {
  int* counter = new_counter();
  cudaStream_t stream = new_stream();
  cudaGraph_t clone = nullptr, parent = nullptr;
  cudaGraphExec_t first = nullptr, second = nullptr;
  cudaGraphNode_t node = nullptr, stranger = nullptr;
  std::size_t count = 0;
  void* memory = nullptr;

  topic("No allocation");
  cudaGraph_t graph = captured(stream, [&] { launch_bump(counter, stream); });
  ASK(cudaGraphCreate(&parent, 1));
  ASK(cudaGraphCreate(&parent, 0));
  ASK(cudaGraphClone(&clone, graph));
  ASK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
  ASK(cudaGraphAddEmptyNode(&stranger, clone, nullptr, 0));
  ASK(cudaGraphAddEmptyNode(&node, parent, &stranger, 1));
  const cudaGraphNode_t twice[] = {stranger, stranger};
  ASK(cudaGraphAddEmptyNode(&node, clone, twice, 2));
  ASK(cudaGraphAddEmptyNode(&node, clone, nullptr, 1));
  ASK(cudaStreamBeginCaptureToGraph(stream, parent, nullptr, nullptr, 0, cudaStreamCaptureModeGlobal));
  ASK(cudaMemsetAsync(counter + 1, 0, 4, stream));
  ASK(cudaStreamEndCapture(stream, &graph));
  ASK(graph == parent);
  ASK((cudaGraphGetNodes(parent, nullptr, &count), count));
  ASK(cudaGraphInstantiate(&first, parent));
  ASK(cudaGraphInstantiate(&second, parent));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaGraphLaunch(second, stream));
  ASK(value_of(counter));

  topic("An allocation and its release");
  graph = captured(stream, [&] {
    cudaMallocAsync(&memory, 4, stream);
    cudaFreeAsync(memory, stream);
  });
  ASK(cudaGraphClone(&clone, graph));
  ASK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, graph));
  ASK(cudaGraphInstantiate(&first, graph));
  ASK(cudaGraphInstantiate(&second, graph));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaStreamSynchronize(stream));
  ASK(cudaFreeAsync(memory, stream));
  captured(stream, [&] { ASK(cudaGraphLaunch(first, stream)); });
  ASK(cudaGraphExecDestroy(first));
  ASK(cudaGraphInstantiate(&second, graph));

  topic("An allocation that outlives the launch");
  graph = captured(stream, [&] { cudaMallocAsync(&memory, 4, stream); });
  ASK(cudaGraphInstantiate(&first, graph));
  ASK(cudaFreeAsync(memory, stream));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaFreeAsync(memory, stream));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaStreamSynchronize(stream));
  ASK(cudaFree(memory));
  ASK(cudaGraphExecDestroy(first));
  ASK(cudaGraphInstantiate(&first, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  ASK(cudaGraphLaunch(first, stream));
  ASK(cudaGraphLaunch(first, stream));

  topic("A release in another graph");
  graph = captured(stream, [&] { ASK(cudaFreeAsync(memory, stream)); });
  ASK(cudaGraphClone(&clone, graph));
  ASK(cudaGraphInstantiate(&second, graph));
  ASK(cudaGraphLaunch(second, stream));
  ASK(cudaGraphLaunch(second, stream));

  topic("Two releases in one graph");
  captured(stream, [&] {
    cudaMallocAsync(&memory, 4, stream);
    ASK(cudaFreeAsync(memory, stream));
    ASK(cudaFreeAsync(memory, stream));
  });
}

void ask_about_pools() {
  cudaStream_t stream = new_stream();
  cudaMemPoolProps properties = pool_properties();
  cudaMemPool_t pool = nullptr, current = nullptr;
  void *first = nullptr, *second = nullptr;
  std::uint64_t everything = UINT64_MAX;
  int allowed = -1;

  topic("Bad arguments");
  ASK(cudaDeviceGetDefaultMemPool(&pool, 0));
  ASK(cudaMemPoolDestroy(pool));
  ASK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &everything));
  ASK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &everything));
  ASK((cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &allowed), allowed));
  ASK(cudaMallocAsync(&first, std::size_t{1} << 50, stream));
  ASK(cudaMallocAsync(&first, 0, stream));
  ASK(cudaFreeAsync(nullptr, stream));
  ASK(cudaMalloc(&first, 4));
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaMallocManaged(&first, 4, 0));
  ASK(cudaMallocManaged(&first, 4));
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaMallocAsync(&first, 4, stream));
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaStreamSynchronize(stream));

  // In steps of 32 MiB, which hides the driver's own tables.
  const long long before = free_mib();
  const auto taken = [&] { return (before - free_mib() + 16) / 32 * 32; };
  topic("A pool gives back at the next wait");
  ASK(cudaMemPoolCreate(&pool, &properties));
  ASK(cudaMallocFromPoolAsync(&first, 1, pool, stream));
  ASK(pool_mib(pool, cudaMemPoolAttrReservedMemCurrent));
  ASK(cudaFreeAsync(first, stream));
  ASK(pool_mib(pool, cudaMemPoolAttrReservedMemCurrent));
  ASK(cudaStreamSynchronize(stream));
  ASK(taken());

  topic("A pool retains up to its threshold");
  ASK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));
  ASK(cudaMallocFromPoolAsync(&first, 100 * mib, pool, stream));
  ASK(pool_mib(pool, cudaMemPoolAttrUsedMemCurrent));
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaStreamSynchronize(stream));
  ASK(pool_mib(pool, cudaMemPoolAttrUsedMemCurrent));
  ASK(pool_mib(pool, cudaMemPoolAttrUsedMemHigh));
  ASK(pool_mib(pool, cudaMemPoolAttrReservedMemCurrent));
  ASK(taken());
  ASK(cudaMemPoolTrimTo(pool, 0));
  ASK(pool_mib(pool, cudaMemPoolAttrReservedMemHigh));
  ASK(taken());

  topic("A pool is destroyed while it lends");
  ASK(cudaDeviceSetMemPool(0, pool));
  ASK(cudaMallocAsync(&first, 128 * mib, stream));
  ASK(pool_mib(pool, cudaMemPoolAttrUsedMemCurrent));
  ASK(cudaMemPoolDestroy(pool));
  ASK((cudaDeviceGetMemPool(&current, 0), current == pool));
  ASK(cudaMemsetAsync(first, 0, 4, stream));
  ASK(taken());
  ASK(cudaFreeAsync(first, stream));
  ASK(cudaStreamSynchronize(stream));
  ASK(taken());

  topic("A pool with a limit");
  properties.maxSize = 64 * mib;
  ASK(cudaMemPoolCreate(&pool, &properties));
  ASK(cudaMallocFromPoolAsync(&first, 64 * mib, pool, stream));
  ASK(cudaMallocFromPoolAsync(&second, 1, pool, stream));
  ASK(cudaMalloc(&second, 256 * mib));
  ASK(taken());
}
