// What a step does by a builtin, by inline PTX, or by a call that cannot be followed. CUDA's functions end in those.
#pragma once

#include "model/call_graph.hpp"

namespace mathdx::plugin {

// A call through a pointer, or of a function that has no definition here and is not one of CUDA's own.
bool is_opaque_call(const step& one);

// A fence, a barrier of any scope, an atomic with an ordering, or inline PTX that touches memory.
bool orders_memory(const step& one);

bool is_atomic(const step& one);

// Whether any of this code may name a barrier but 0.
bool may_name_barrier(const routine_list& reached);
bool names_barrier_in_text(StringRef ptx);

// The highest barrier that a call or inline PTX names by a constant, or else 0.
long long constant_barrier_in(const Stmt* statement, const ASTContext& context);

// Bits 0 to 2 are the axes x to z.
struct grid_reads {
  unsigned index = 0;   // of blockIdx
  unsigned extent = 0;  // of gridDim
};

grid_reads grid_reads_at(const step& one);

}  // namespace mathdx::plugin
