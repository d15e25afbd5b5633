// Interleaved timing with device events.
#include "timing.hpp"

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

// An event, recorded when it is made.
class moment {
 public:
  moment() {
    cudaEvent_t event{};
    require(cudaEventCreate(&event));
    event_.reset(event);
    require(cudaEventRecord(event, nullptr));
  }

  double seconds_since(const moment& earlier) const {
    float milliseconds = 0;
    require(cudaEventElapsedTime(&milliseconds, earlier.event_.get(), event_.get()));
    return milliseconds / 1e3;
  }

 private:
  std::unique_ptr<CUevent_st, decltype([](cudaEvent_t event) { cudaEventDestroy(event); })> event_;
};

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

stopwatch::stopwatch(const problem& task) {
  constexpr std::size_t most_sets = 32;
  const std::size_t cache_bytes = device_attribute(cudaDevAttrL2CacheSize);
  do {
    sets_.emplace_back(task, data::uniform, sets_.size());
  } while (sets_.size() < most_sets && sets_.size() * sets_[0].bytes() < 3 * cache_bytes);
}

std::vector<std::vector<double>> stopwatch::sample(const std::vector<runner>& contestants,
                                                   const std::vector<int>& batches, int rounds) {
  // Everything is queued before anything is read, so that the GPU never rests between batches.
  const std::size_t count = contestants.size();
  std::vector<std::size_t> order;
  std::vector<moment> moments(1);
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t place = 0; place < count; ++place) {
      const std::size_t who = (round / 2 + (round % 2 == 0 ? place : count - 1 - place)) % count;
      for (int i = 0; i < batches[who]; ++i) contestants[who](sets_[turn_++ % sets_.size()]);
      order.push_back(who);
      moments.emplace_back();
    }
  }
  require(cudaDeviceSynchronize());
  std::vector<std::vector<double>> seconds(count);
  for (std::size_t i = 0; i < order.size(); ++i) {
    seconds[order[i]].push_back(moments[i + 1].seconds_since(moments[i]) / batches[order[i]]);
  }
  return seconds;
}

std::vector<double> stopwatch::time(const std::vector<runner>& contestants, int rounds, double batch_seconds) {
  // The first of two single runs loads the code, and the second sizes the batch.
  std::vector<int> batches(contestants.size(), 1);
  const auto trials = sample(contestants, batches, 2);
  double round_seconds = 0;
  for (std::size_t who = 0; who < batches.size(); ++who) {
    const double one_run = std::max(std::ranges::min(trials[who]), 1e-6);
    batches[who] = static_cast<int>(std::ceil(batch_seconds / one_run));
    round_seconds += batches[who] * one_run;
  }
  // Where single runs outlast a batch, fewer rounds take the same time.
  const int affordable = static_cast<int>(1.5 * rounds * batch_seconds * batches.size() / round_seconds);
  std::vector<double> medians;
  for (const auto& seconds : sample(contestants, batches, std::clamp(affordable, std::min(rounds, 4), rounds))) {
    medians.push_back(median(seconds));
  }
  return medians;
}

}  // namespace bench
