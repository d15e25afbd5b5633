// What each call means to the checks: who must make it, and what it orders.
#pragma once

#include <cstdint>

#include "base/clang.hpp"

namespace mathdx::plugin {

enum class callers : std::uint8_t { any, product, block };

// Each includes those before it.
enum class ordering : std::uint8_t { none, threads, copies, products };

struct operation {
  StringRef label;
  callers needs = callers::any;
  ordering orders = ordering::none;
};

// Besides the library's labels there are these:
//   block_barrier, warp_barrier  CUDA's own
//   external                     a call that stays one in the PTX and orders nothing, such as printf
//   unknown                      whatever cannot be seen into, and so may order anything
//   helper                       a call of the user's own function
//   bind                         a variable takes the result of one of the library's calls
// A label that has no row is `unknown`, so that a new call of the library cannot cause an error.
const operation& operation_labelled(StringRef label);

// The label of a function of CUDA's, or of one without a body. Empty if it matters to no check, or must be read.
StringRef foreign_label(const FunctionDecl* function);

// Whether inline PTX may wait or synchronise.
bool may_order(const AsmStmt* statement);

}  // namespace mathdx::plugin
