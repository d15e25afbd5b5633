// The command line of mathdx-sim.
#pragma once

namespace sim {

// Passes the options on to the runtime, and returns the program's own command line. Throws a refusal, or prints the
// help and exits.
char** take_options(int count, char** arguments);

}  // namespace sim
