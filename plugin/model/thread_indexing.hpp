// Loops and array indices that suit a block's first `threads`, but not the threads that follow them.
#pragma once

#include "model/thread_values.hpp"

namespace mathdx::plugin {

// The later threads start where the first take their second step.
bool skips_first_step(const counted_loop& loop, int threads, std::deque<thread_values>& trials);

bool fits_only_first_threads(const thread_element& element, int threads, thread_values& values);

// Its address alone, or a reference to it, may go unused.
bool is_accessed(const Expr* element, const invocation& body);

}  // namespace mathdx::plugin
