// Times batches as graphs, which is how the command and the benchmark compare with cuBLASLt.
#pragma once

#include "../timing.hpp"

namespace command {

namespace gemm = mathdx::detail::gemm;

class graph_stopwatch : public gemm::stopwatch {
  // A failure leaves the stream capturing, and ends the program.
  timed_batch prepare(const std::function<void()>& queue, int /*runs*/) const override {
    gemm::require(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "capture a graph");
    queue();
    cudaGraph_t graph = nullptr;
    gemm::require(cudaStreamEndCapture(stream(), &graph), "capture a graph");
    const gemm::owned<cudaGraph_t, cudaGraphDestroy> captured(graph);
    cudaGraphExec_t made = nullptr;
    gemm::require(cudaGraphInstantiate(&made, graph, 0), "prepare a graph");
    return [this, runnable = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
      return seconds_of([&] { gemm::require(cudaGraphLaunch(runnable.get(), stream()), "launch a graph"); });
    };
  }
};

}  // namespace command
