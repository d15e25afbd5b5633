// Times products on the device. The library, its command and its benchmark share this.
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

// A model's weights are not in the cache when their turn comes, so timed runs go through this many sets of inputs.
inline int sets_beyond_cache(std::size_t input_bytes, std::size_t cache_bytes) {
  constexpr std::size_t most_sets = 32;
  return static_cast<int>(std::min(2 * cache_bytes / std::max<std::size_t>(input_bytes, 1) + 1, most_sets));
}

// Times batches of runs. Each kind has its way to keep the host's pace from hiding the differences of short kernels.
class stopwatch {
 public:
  using contestant = std::function<void(int set, cudaStream_t stream)>;

  stopwatch() {
    cudaStream_t stream = nullptr;
    require(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_.reset(stream);
    for (auto* mark : {&start_, &end_}) {
      cudaEvent_t event = nullptr;
      require(cudaEventCreate(&event), "make an event");
      mark->reset(event);
    }
  }
  virtual ~stopwatch() = default;

  cudaStream_t stream() const { return stream_.get(); }

  // The median seconds of one run of each. They take turns, so that changing clocks treat them alike.
  std::vector<double> time(const std::vector<contestant>& all, int sets,
                           const std::function<void(std::int64_t done, std::int64_t total)>& progress) const {
    constexpr int rounds = 5;
    const std::int64_t total = (rounds + 1) * std::ssize(all);
    std::int64_t done = 0;
    std::vector<batch> batches;
    for (const contestant& each : all) {
      batches.push_back(make_batch(each, sets));
      progress(++done, total);
    }
    for (int round = 0; round < rounds; ++round) {
      for (batch& each : batches) {
        each.seconds.push_back(each.run());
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

 protected:
  // Runs the batch once, and returns its seconds.
  using timed_batch = std::function<double()>;

  // `queue` puts that many runs into the stream.
  virtual timed_batch prepare(const std::function<void()>& queue, int runs) const = 0;

  double seconds_of(const std::function<void()>& work) const {
    require(cudaEventRecord(start_.get(), stream()), "record an event");
    work();
    require(cudaEventRecord(end_.get(), stream()), "record an event");
    require(cudaEventSynchronize(end_.get()), "run a product");
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, start_.get(), end_.get()), "read a time");
    return milliseconds / 1e3;
  }

 private:
  struct batch {
    timed_batch run;
    int runs;
    std::vector<double> seconds{};
  };

  batch make_batch(const contestant& run, int sets) const {
    constexpr double batch_seconds = 1e-3;
    // The first run loads the code, and the second sizes the batch.
    run(0, stream());
    const double trial = std::max(seconds_of([&] { run(0, stream()); }), 1e-5);
    const int runs = trial < batch_seconds ? sets * static_cast<int>(std::ceil(batch_seconds / trial / sets)) : 1;
    const auto queue = [this, &run, runs, sets] {
      for (int i = 0; i < runs; ++i) run(i % sets, stream());
    };
    return {prepare(queue, runs), runs};
  }

  owned<cudaStream_t, cudaStreamDestroy> stream_;
  owned<cudaEvent_t, cudaEventDestroy> start_, end_;
};

}  // namespace mathdx::detail::gemm
