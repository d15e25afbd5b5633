// Whether one kind of step can follow another within a function, by Clang's control-flow graph.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// A step that does both observes first.
struct step_role {
  bool opens = false;
  bool observes = false;
};

struct step_order {
  bool is_observed = false;  // some path leads from a step that opens to one that observes
  bool stays_open = false;   // or from there to the function's end
};

// The end of a variable of `closing_kind` closes what is open. The library's steps may run in any order, and often.
step_order order_of_steps(const routine& code, llvm::function_ref<step_role(const step&)> role_of,
                          StringRef closing_kind = {});

}  // namespace mathdx::plugin
