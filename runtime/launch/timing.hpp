// The stopwatch of autotuning, the mathdx-gemm command and the benchmarks. Header-only, so that a program which times
// nothing holds none of it.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace mathdx::detail {

template <class Handle, cudaError_t (*Destroy)(Handle)>
struct destroyer {
  void operator()(Handle handle) const { Destroy(handle); }
};

template <class Handle, cudaError_t (*Destroy)(Handle)>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, destroyer<Handle, Destroy>>;

inline double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// A model's weights are not in the cache when their turn comes, so timed runs go through this many sets of inputs.
inline int sets_beyond_cache(std::size_t input_bytes, std::size_t cache_bytes) {
  constexpr std::size_t most_sets = 32;
  return static_cast<int>(std::min(2 * cache_bytes / std::max<std::size_t>(input_bytes, 1) + 1, most_sets));
}

// How a batch of runs reaches the GPU. The last two leave out the host's time, and wait for each batch.
enum class pacing : std::uint8_t {
  // In the null stream, as a program launches them. Nothing is read until all are queued, so the GPU never rests.
  back_to_back,
  // A failure during the capture leaves the stream capturing.
  in_graphs,
  // Behind a kernel that outlasts the queueing. A graph would need a capture, which breaks other threads'
  // cudaDeviceSynchronize, and a kernel that waited for the host could deadlock with their calls.
  behind_delay,
};

struct timing_effort {
  int rounds = 5;
  double batch_seconds = 1e-3;
  int most_runs = INT_MAX;  // in a batch
};

class stopwatch {
 public:
  using contestant = std::function<void(int set, cudaStream_t stream)>;
  using progress = std::function<void(std::int64_t done, std::int64_t total)>;
  // Throws the caller's kind of exception on an error. `doing` completes "CUDA could not ...".
  using error_check = void (*)(cudaError_t error, const char* doing);

  static constexpr int trial_rounds = 2;  // the first loads the code

  // `delay_kernel` is for behind_delay. It takes the clock cycles to wait, as a long long.
  stopwatch(pacing pace, error_check require, const void* delay_kernel = nullptr)
      : pace_(pace), require_(require), delay_kernel_(delay_kernel) {
    if (!waits()) return;
    cudaStream_t stream = nullptr;
    require_(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "make a stream");
    stream_.reset(stream);
  }

  cudaStream_t stream() const { return stream_.get(); }
  // What is queued before each graph, and not timed.
  void lead_graphs_with(std::function<void()> lead_in) { graph_lead_in_ = std::move(lead_in); }
  // The same before each batch of any kind, trials included.
  void lead_batches_with(std::function<void()> lead_in) { batch_lead_in_ = std::move(lead_in); }

  // The median seconds of one run of each. A round gives each a batch, so that changing clocks treat them alike.
  // Successive runs take successive sets of operands.
  std::vector<double> time(
      const std::vector<contestant>& all, int sets, timing_effort effort = {},
      const progress& report = [](std::int64_t, std::int64_t) {}) {
    const std::int64_t total = (trial_rounds + effort.rounds) * std::ssize(all);
    std::int64_t done = 0;
    const auto count_batch = [&] { report(++done, total); };

    std::vector<batch> batches;
    batches.reserve(all.size());
    for (const contestant& each : all) batches.push_back({queue_of(each, 1, sets), 1});
    const auto trials = sample(batches, trial_rounds, count_batch);

    double round_seconds = 0;
    for (std::size_t who = 0; who < all.size(); ++who) {
      const double one_run = std::max(std::ranges::min(trials[who]), waits() ? 1e-5 : 1e-6);
      // A batch that stands alone goes through all the sets equally often.
      const int step = waits() && one_run < effort.batch_seconds ? sets : 1;
      const int wanted = step * static_cast<int>(std::ceil(effort.batch_seconds / one_run / step));
      const int runs = std::min(wanted, effort.most_runs);
      batches[who] = paced({queue_of(all[who], runs, sets), runs}, wanted > 1);
      round_seconds += runs * one_run;
    }
    // Where single runs outlast a batch, fewer rounds take the same time.
    const int affordable = static_cast<int>(1.5 * effort.rounds * effort.batch_seconds * all.size() / round_seconds);
    const int rounds = waits() ? effort.rounds : std::clamp(affordable, std::min(effort.rounds, 4), effort.rounds);
    std::vector<double> medians(all.size());
    std::ranges::transform(sample(batches, rounds, count_batch), medians.begin(), median);
    return medians;
  }

 private:
  using event = owned<cudaEvent_t, cudaEventDestroy>;

  struct batch {
    std::function<void()> queue;
    int runs;
    std::function<void()> lead_in = [] {};  // is not timed
  };

  bool waits() const { return pace_ != pacing::back_to_back; }

  std::function<void()> queue_of(const contestant& run, int runs, int sets) {
    return [this, &run, runs, sets] {
      for (int i = 0; i < runs; ++i) run(static_cast<int>(turn_++ % sets), stream());
    };
  }

  // Beside a long run the host's time does not count.
  batch paced(const batch& plain, bool runs_are_short) const {
    if (pace_ == pacing::in_graphs) return in_graph(plain);
    return pace_ == pacing::behind_delay && runs_are_short ? behind_delay(plain) : plain;
  }

  batch in_graph(const batch& plain) const {
    require_(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeRelaxed), "capture a graph");
    plain.queue();
    cudaGraph_t graph = nullptr;
    require_(cudaStreamEndCapture(stream(), &graph), "capture a graph");
    const owned<cudaGraph_t, cudaGraphDestroy> captured(graph);
    cudaGraphExec_t made = nullptr;
    require_(cudaGraphInstantiate(&made, graph, 0), "prepare a graph");
    const std::shared_ptr<CUgraphExec_st> runnable(made, cudaGraphExecDestroy);
    return {[this, runnable] { require_(cudaGraphLaunch(runnable.get(), stream()), "launch a graph"); }, plain.runs,
            graph_lead_in_};
  }

  batch behind_delay(const batch& plain) const {
    constexpr double usual_call_seconds = 10e-6;
    constexpr double fastest_clock_rate = 3e9;
    static constexpr double longest_delay_seconds = 20e-3;
    // The host's least time so far, since a call that waited for the delay must not lengthen the next one.
    const auto least = std::make_shared<double>(HUGE_VAL);
    const auto queue = [plain, least] {
      const auto start = std::chrono::steady_clock::now();
      plain.queue();
      *least = std::min(*least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    };
    const auto delay = [this, least, runs = plain.runs] {
      const double host_seconds = *least < HUGE_VAL ? *least : runs * usual_call_seconds;
      auto cycles = static_cast<long long>(std::min(1.5 * host_seconds, longest_delay_seconds) * fastest_clock_rate);
      void* addresses[] = {&cycles};
      require_(cudaLaunchKernel(delay_kernel_, 1, 1, addresses, 0, stream()), "launch a delay");
    };
    return {queue, plain.runs, delay};
  }

  event new_event() const {
    cudaEvent_t made = nullptr;
    require_(cudaEventCreate(&made), "make an event");
    return event(made);
  }

  // Back to back, a batch inherits its predecessor's clocks and cache, so the order rotates and reverses.
  std::size_t whose_turn(int round, std::size_t place, std::size_t count) const {
    return waits() ? place : (round / 2 + (round % 2 == 0 ? place : count - 1 - place)) % count;
  }

  // The seconds of one run, by contestant and round.
  std::vector<std::vector<double>> sample(const std::vector<batch>& batches, int rounds,
                                          const std::function<void()>& count_batch) const {
    struct interval {
      std::size_t who;
      cudaEvent_t start, end;
    };
    std::vector<event> events;
    std::vector<interval> intervals;
    const auto record = [&](event made) {
      require_(cudaEventRecord(made.get(), stream()), "record an event");
      return events.emplace_back(std::move(made)).get();
    };
    for (int round = 0; round < rounds; ++round) {
      for (std::size_t place = 0; place < batches.size(); ++place) {
        const std::size_t who = whose_turn(round, place, batches.size());
        event end = new_event();
        batch_lead_in_();
        batches[who].lead_in();
        cudaEvent_t start = waits() || events.empty() ? record(new_event()) : events.back().get();
        batches[who].queue();
        intervals.push_back({who, start, record(std::move(end))});
        if (waits()) require_(cudaStreamSynchronize(stream()), "run a product");
        count_batch();
      }
    }
    require_(cudaStreamSynchronize(stream()), "run a product");
    std::vector<std::vector<double>> seconds(batches.size());
    for (const interval& each : intervals) {
      float milliseconds = 0;
      require_(cudaEventElapsedTime(&milliseconds, each.start, each.end), "read a time");
      seconds[each.who].push_back(milliseconds / 1e3 / batches[each.who].runs);
    }
    return seconds;
  }

  pacing pace_;
  error_check require_;
  const void* delay_kernel_;
  owned<cudaStream_t, cudaStreamDestroy> stream_;
  std::size_t turn_ = 0;
  std::function<void()> graph_lead_in_ = [] {};
  std::function<void()> batch_lead_in_ = [] {};
};

}  // namespace mathdx::detail
