// Times products on the device. The library and its command share this, so that their figures compare.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "error.hpp"

namespace mathdx::detail::gemm {

template <class Handle, cudaError_t (*Destroy)(Handle)>
struct destroyer {
  void operator()(Handle handle) const { Destroy(handle); }
};

template <class Handle, cudaError_t (*Destroy)(Handle)>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, destroyer<Handle, Destroy>>;

using device_memory = owned<void*, cudaFree>;

inline device_memory allocate(std::size_t bytes) {
  void* memory = nullptr;
  require(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)), concat("allocate ", bytes, " bytes").c_str());
  return device_memory(memory);
}

// A model's weights are not in the cache when their turn comes, so timed runs go through this many sets of inputs.
inline int sets_beyond_cache(std::size_t input_bytes, std::size_t cache_bytes) {
  constexpr std::size_t most_sets = 32;
  return static_cast<int>(std::min(2 * cache_bytes / std::max<std::size_t>(input_bytes, 1) + 1, most_sets));
}

// Runs are captured in graphs, so that the host's pace does not hide the differences between short kernels.
class stopwatch {
 public:
  using contestant = std::function<void(int set, cudaStream_t stream)>;

  explicit stopwatch(int sets) : sets_(sets) {
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_.reset(stream);
    for (auto* mark : {&start_, &end_}) {
      cudaEvent_t event = nullptr;
      require(cudaEventCreate(&event), "make an event");
      mark->reset(event);
    }
  }

  // The median seconds of one run of each. They take turns, so that changing clocks treat them alike.
  std::vector<double> time(const std::vector<contestant>& all,
                           const std::function<void(std::int64_t done, std::int64_t total)>& progress) const {
    constexpr int rounds = 5;
    const std::int64_t total = (rounds + 1) * std::ssize(all);
    std::int64_t done = 0;
    std::vector<batch> batches;
    for (const contestant& each : all) {
      batches.push_back(make_batch(each));
      progress(++done, total);
    }
    for (int round = 0; round < rounds; ++round) {
      for (batch& each : batches) {
        each.seconds.push_back(
            seconds_of([&] { require(cudaGraphLaunch(each.graph.get(), stream_.get()), "launch a graph"); }));
        progress(++done, total);
      }
    }
    std::vector<double> medians;
    for (batch& each : batches) {
      std::ranges::sort(each.seconds);
      medians.push_back(each.seconds[rounds / 2] / each.runs);
    }
    return medians;
  }

 private:
  struct batch {
    owned<cudaGraphExec_t, cudaGraphExecDestroy> graph{};
    int runs = 1;
    std::vector<double> seconds{};
  };

  double seconds_of(const std::function<void()>& work) const {
    require(cudaEventRecord(start_.get(), stream_.get()), "record an event");
    work();
    require(cudaEventRecord(end_.get(), stream_.get()), "record an event");
    require(cudaEventSynchronize(end_.get()), "run a product");
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "read a time");
    return milliseconds / 1e3;
  }

  batch make_batch(const contestant& run) const {
    constexpr double batch_seconds = 1e-3;
    // The first run loads the code, and the second sizes the batch.
    run(0, stream_.get());
    const double trial = std::max(seconds_of([&] { run(0, stream_.get()); }), 1e-5);
    batch made;
    if (trial < batch_seconds) made.runs = sets_ * static_cast<int>(std::ceil(batch_seconds / trial / sets_));

    require(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeThreadLocal), "capture a graph");
    std::exception_ptr thrown;
    try {
      for (int i = 0; i < made.runs; ++i) run(i % sets_, stream_.get());
    } catch (...) {
      thrown = std::current_exception();
    }
    cudaGraph_t graph = nullptr;
    const cudaError_t ended = cudaStreamEndCapture(stream_.get(), &graph);
    const owned<cudaGraph_t, cudaGraphDestroy> captured(graph);
    if (thrown) std::rethrow_exception(thrown);
    require(ended, "capture a graph");
    cudaGraphExec_t runnable = nullptr;
    require(cudaGraphInstantiate(&runnable, graph, 0), "prepare a graph");
    made.graph.reset(runnable);
    return made;
  }

  int sets_;
  owned<cudaStream_t, cudaStreamDestroy> stream_;
  owned<cudaEvent_t, cudaEventDestroy> start_, end_;
};

}  // namespace mathdx::detail::gemm
