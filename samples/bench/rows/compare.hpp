// The two steps that every row with a reference of its own takes: counting wrong elements, and timing beside a
// baseline.
#pragma once

#include "../family.hpp"
#include "../harness/baselines.hpp"
#include "../harness/timing.hpp"
#include "../harness/values.hpp"

namespace bench {

// `count` launches a kernel that adds to the counter on the device.
template <class Count>
void require_none_wrong(Count count) {
  const buffer counter(sizeof(unsigned long long));
  counter.set_bytes(0);
  count(counter.get<unsigned long long>());
  require(cudaGetLastError());
  unsigned long long wrong = 0;
  require(cudaMemcpy(&wrong, counter.get(), sizeof(wrong), cudaMemcpyDeviceToHost));
  if (wrong != 0) throw std::runtime_error(std::to_string(wrong) + " values are wrong");
}

inline outcome time_beside(double operations, stopwatch& watch, const runner& ours, const runner& other,
                           const std::string& others_name, effort level) {
  const std::vector<double> seconds = watch.time({ours, other}, level == effort::quick ? 6 : 18, 4e-3);
  return {operations, seconds[0], seconds[1], others_name};
}

}  // namespace bench
