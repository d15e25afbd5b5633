// In this file the null stream is the calling thread's own.
#define CUDA_API_PER_THREAD_DEFAULT_STREAM
#include <thread>

#include "answers.hpp"

void ask_about_per_thread_streams() {
  int* counter = new_counter();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCaptureStatus status{};
  std::size_t nodes = 0;
  int host = 0;

  topic("The null stream is captured");
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeThreadLocal));
  ASK(cudaMemsetAsync(counter, 1, 1));
  ASK(DRIVER(cuMemsetD8Async)(reinterpret_cast<CUdeviceptr>(counter) + 1, 1, 1, nullptr));
  ASK(launch_bump(counter, cudaStreamPerThread));
  ASK((cudaStreamIsCapturing(cudaStreamPerThread, &status), status));
  std::thread([&] { ASK((cudaStreamIsCapturing(nullptr, &status), status)); }).join();
  std::thread([&] { ASK(cudaMemcpy(&host, counter, 4, cudaMemcpyDefault)); }).join();
  ASK(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  ASK((cudaGraphGetNodes(graph, nullptr, &nodes), nodes));
  ASK(value_of(counter));
  ASK(cudaGraphInstantiate(&ready, graph));
  ASK(cudaGraphLaunch(ready, nullptr));
  ASK(value_of(counter));

  topic("Another file's null stream is the legacy one");
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  ASK(launch_bump(counter, nullptr));
  ASK(cudaStreamEndCapture(nullptr, &graph));

  topic("Calls that wait");
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  ASK(cudaMemcpy(&host, counter, 4, cudaMemcpyDefault));
  ASK(cudaStreamEndCapture(nullptr, &graph));
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  ASK(cudaMemset(counter, 0, 4));
  ASK(cudaStreamEndCapture(nullptr, &graph));

  topic("Entry points");
  void* found = nullptr;
  ASK(cudaGetDriverEntryPointByVersion("cuStreamIsCapturing", &found, 12000, cudaEnableDefault));
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  CUstreamCaptureStatus seen{};
  ASK((reinterpret_cast<decltype(&cuStreamIsCapturing)>(found)(nullptr, &seen), seen));
  ASK(cudaStreamEndCapture(nullptr, &graph));
}
