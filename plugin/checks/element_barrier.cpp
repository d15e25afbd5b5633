// [mathdx-element-barrier]: a function on values runs once for each that a thread holds inside the matrix, so threads
// would reach a barrier in it different numbers of times.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {
namespace {

bool needs_other_threads(const event& call) {
  // In an epilogue, [mathdx-epilogue-barrier] refuses the whole block's calls.
  if (call.is("block_barrier") || call.does.needs == callers::block) return call.owner->epilogue == nullptr;
  return call.does.needs == callers::product && call.product != nullptr && call.product->threads > 1;
}

bool visits_values(const event& call) {
  return call.is({"accumulator.transform", "accumulator.map", "accumulator.for_each", "vector.for_each"});
}

struct reached_barrier {
  const event* call = nullptr;
  const event* through = nullptr;
};

}  // namespace

void check_element_barrier(reporter& report, const kernel& checked) {
  if (checked.widest_product != nullptr && checked.widest_product->launch_threads == 1) return;
  llvm::DenseMap<const invocation*, reached_barrier> first_in;
  for (const invocation* body : checked.callees_first) {
    for (const event* call : body->events) {
      ++checked.work;
      if (needs_other_threads(*call)) first_in.try_emplace(body, reached_barrier{call, call});
      for (const invocation* callee : call->runs) {
        const reached_barrier found = first_in.lookup(callee);
        if (found.call == nullptr) continue;
        if (!visits_values(*call)) {
          first_in.try_emplace(body, reached_barrier{found.call, call});
          continue;
        }
        std::vector<note> notes;
        if (found.through != found.call) notes.push_back({found.call->location(), "the call leads here"});
        notes.push_back({call->location(), "the function is passed here"});
        report.error_unless_silenced(checked.finding_at(
            *found.through, "element-barrier",
            formatv("threads must call '{0}' together, but '{1}' runs its function more often in some than in others "
                    "at a matrix's edge; move the call before or after '{1}'",
                    found.call->name(), call->name()),
            notes));
        break;
      }
    }
  }
}

}  // namespace mathdx::plugin
