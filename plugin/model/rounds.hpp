// Counted loops that start at a thread's own index, and so may have more rounds in some threads than in others.
#pragma once

#include "model/thread_values.hpp"

namespace mathdx::plugin {

// Nothing unless the loop's first value, step and bound are known for that lane.
std::optional<long long> rounds_of(const counted_loop& loop, thread_values& values, int lane);

struct repeated_call {
  const counted_loop* loop;
  const event* call;
  const event* through;  // in the loop's own function
};

// For each such loop that nothing leaves early, the first call that `matters` accepts and that every round makes.
std::vector<repeated_call> calls_in_every_round(const kernel& checked, llvm::function_ref<bool(const event&)> matters);

}  // namespace mathdx::plugin
