// Runs a command, and outlasts every process that it starts.
#pragma once

namespace sim {

// Ends this process with the worst status that any of them reported, or else as the command ended.
[[noreturn]] void supervise(char** command);

}  // namespace sim
