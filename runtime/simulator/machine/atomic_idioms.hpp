// Finds the uses of atomics that the race check treats specially.
#pragma once

#include "machine/program.hpp"

namespace sim {

// Sets `discards_result` and `guesses` in the origins of a decoded program.
void mark_atomic_idioms(program& code);

}  // namespace sim
