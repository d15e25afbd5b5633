// Device memory that serves every problem of the set: for an exact check, and for timing with a cold cache.
#pragma once

#include <map>

#include "../../../runtime/launch/timing.hpp"
#include "../harness/baselines.hpp"
#include "shape_set.hpp"

namespace bench {

using contestant = std::function<void(const pointers&, cudaStream_t)>;

class arena {
 public:
  explicit arena(const std::vector<set_member>& all);

  // Computes the problem on small integers with cuBLAS, into f32, where every sum is exact.
  void take(const problem& task);
  // Throws unless every element is right, and nothing beside C is written.
  void check(const contestant& run, bool adds_bias_and_relu, const std::string& name) const;
  pointers exact_operands() const { return set_of(*exact_inputs_, 0); }
  // Of cuBLAS and cuBLASLt's first choices, by a short heat.
  contestant fastest_peer();
  // The median microseconds of each in a graph, on uniform data. No run finds an operand in the L2 cache.
  std::vector<double> time(const std::vector<contestant>& all, mathdx::detail::timing_effort effort);

 private:
  struct inputs {
    buffer a, b;
  };
  const inputs& inputs_of(format type, data kind);
  pointers set_of(const inputs& from, int set) const;

  std::size_t a_count_ = 0, b_count_ = 0, c_count_ = 0;
  std::map<std::pair<format, data>, inputs> inputs_;
  problem task_{};
  const inputs* exact_inputs_ = nullptr;
  buffer c_, sums_, bias_, wrong_, evictor_;
  mathdx::detail::stopwatch watch_;
};

}  // namespace bench
