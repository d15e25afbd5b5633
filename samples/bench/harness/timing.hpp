// Gives the project's stopwatch the operands of one problem.
#pragma once

#include "../../../runtime/launch/timing.hpp"
#include "reference.hpp"

namespace bench {

using mathdx::detail::median;

class stopwatch {
 public:
  // Draws enough sets of operands that a set has left the L2 cache before its next turn.
  explicit stopwatch(const problem& task) {
    constexpr std::size_t most_sets = 32;
    const std::size_t cache_bytes = device_attribute(cudaDevAttrL2CacheSize);
    do {
      sets_.emplace_back(task, data::uniform, sets_.size());
    } while (sets_.size() < most_sets && sets_.size() * sets_[0].bytes() < 3 * cache_bytes);
  }

  // The median seconds of one run of each, launched back to back.
  std::vector<double> time(const std::vector<runner>& runners, int rounds, double batch_seconds) {
    std::vector<mathdx::detail::stopwatch::contestant> all;
    all.reserve(runners.size());
    for (const runner& run : runners) all.emplace_back([&](int set, cudaStream_t /*null*/) { run(sets_[set]); });
    return watch_.time(all, static_cast<int>(sets_.size()), {rounds, batch_seconds});
  }

 private:
  std::vector<operands> sets_;
  mathdx::detail::stopwatch watch_{mathdx::detail::pacing::back_to_back,
                                   [](cudaError_t error, const char* /*doing*/) { require(error); }};
};

}  // namespace bench
