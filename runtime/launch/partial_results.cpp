#include "partial_results.hpp"

#include <atomic>
#include <random>

#include "failure.hpp"

namespace mathdx::detail {

status reserve_partial_results(const operation_plan& op, work_order& work, workspace& memory) {
  const auto parts = static_cast<std::size_t>(work.units - work.whole_units) * work.cluster.m * work.cluster.n;
  if (parts == 0) return {};
  const std::size_t result_bytes = parts * static_cast<std::size_t>(op.partial_bytes());
  MATHDX_TRY(memory.take(result_bytes + parts / work.splits * sizeof(*work.arrivals), work.partial_results));
  work.arrivals = reinterpret_cast<unsigned long long*>(work.partial_results + result_bytes);
  // Whatever the memory held before matches a counter of this launch with a chance of 2^-48.
  static std::atomic<unsigned long long> tags = std::mt19937_64(std::random_device{}())() * launch_tag_step;
  work.launch_tag = tags += launch_tag_step;
  return {};
}

}  // namespace mathdx::detail
