// Graphs, captured or built node by node.
#include <vector>

#include "api/launch.hpp"
#include "api/transfer.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct CUgraphExec_st {
  std::shared_ptr<const CUgraph_st> graph;
};

using namespace sim;

namespace {

auto& graphs() { return everlasting<handles<CUgraph_st>>(); }
auto& executables() { return everlasting<handles<CUgraphExec_st>>(); }

template <class MakeWork>
cudaError_t add_node(cudaGraphNode_t* node, cudaGraph_t graph, cudaGraphNodeType type, MakeWork make_work) {
  return api_call([&] { required(node) = &graphs().at(graph).nodes.emplace_back(type, make_work()); });
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return api_call([&] { required(graph) = graphs().add({}); });
}
cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api_call([&] { required(clone) = graphs().add(graphs().at(graph)); });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api_call([&] { graphs().remove(graph); });
}
cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api_call([&] {
    size_t index = 0;
    for (CUgraphNode_st& each : graphs().at(graph).nodes) {
      if (nodes != nullptr && index == required(count)) break;
      if (nodes != nullptr) nodes[index] = &each;
      ++index;
    }
    required(count) = index;
  });
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api_call([&] { required(type) = required(node).type; });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*after*/,
                                  size_t /*count*/) {
  return add_node(node, graph, cudaGraphNodeTypeEmpty, [] { return [] {}; });
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*after*/,
                                   size_t /*count*/, const cudaKernelNodeParams* given) {
  return add_node(node, graph, cudaGraphNodeTypeKernel, [&] {
    const cudaLaunchConfig_t config{
        required(given).gridDim, given->blockDim, given->sharedMemBytes, nullptr, nullptr, 0};
    return prepare_launch(config, given->func, given->kernelParams);
  });
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*after*/,
                                 size_t /*count*/, const cudaHostNodeParams* given) {
  return add_node(node, graph, cudaGraphNodeTypeHost,
                  [&] { return [call = required(given)] { call.fn(call.userData); }; });
}
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*after*/,
                                     size_t /*count*/, void* to, const void* from, size_t bytes,
                                     cudaMemcpyKind /*kind*/) {
  return add_node(node, graph, cudaGraphNodeTypeMemcpy,
                  [&] { return prepare_copy({to, bytes}, {from, bytes}, bytes, 1); });
}
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* /*after*/,
                                   size_t /*count*/, const cudaMemsetParams* given) {
  return add_node(node, graph, cudaGraphNodeTypeMemset, [&] {
    const size_t width = required(given).width * given->elementSize;
    return prepare_fill({given->dst, given->height > 1 ? given->pitch : width}, given->value, given->elementSize, width,
                        given->height);
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return api_call(
      [&] { required(executable) = executables().add({std::make_shared<CUgraph_st>(graphs().at(graph))}); });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return api_call([&] { executables().at(executable); });
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api_call([&] {
    submit(stream, cudaGraphNodeTypeGraph, [graph = executables().at(executable).graph] {
      for (const CUgraphNode_st& each : graph->nodes) each.action();
    });
  });
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api_call([&] { executables().remove(executable); });
}
