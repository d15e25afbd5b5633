// [mathdx-shared-memory]: a kernel's __shared__ variables and its products must fit in a block together.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

// Null unless a queue has the most memory.
const product* largest_queue(ArrayRef<product> all, const detail::kernel_placement& placed) {
  int index = 0;
  for (int i = 1; i < placed.count; ++i) index = placed.slots[i].bytes() > placed.slots[index].bytes() ? i : index;
  return all[index].kind().facts({all[index].described, placed, index}).is_queue ? &all[index] : nullptr;
}

}  // namespace

void check_static_shared(session& unit, const FunctionDecl* function) {
  const resolution* resolved = unit.products_of(function);
  const std::optional<architecture> sm = device_target(unit.sema);
  if (resolved == nullptr || !sm || !function->hasAttr<CUDAGlobalAttr>()) return;

  const auto bytes_of = [&](const ValueDecl* variable) -> long long {
    return variable != nullptr ? unit.sema.Context.getTypeSizeInChars(variable->getType()).getQuantity() : 0;
  };
  llvm::SmallPtrSet<const ValueDecl*, 4> counted;
  const ValueDecl* largest = nullptr;
  long long fixed = 0;
  for (const routine* code : unit.calls.own_code_of(function)) {
    for (const step& one : code->steps) {
      const auto* use = dyn_cast_or_null<DeclRefExpr>(one.statement);
      if (use == nullptr || use->isNonOdrUse() != NOUR_None) continue;
      const ValueDecl* variable = use->getDecl();
      if (!variable->hasAttr<CUDASharedAttr>() || variable->getType()->isIncompleteType()) continue;
      if (counted.insert(variable).second) fixed += bytes_of(variable);
      if (bytes_of(variable) > bytes_of(largest)) largest = variable;
    }
  }

  const int limit = detail::shared_memory_limit(*sm);
  const detail::kernel_placement placed = detail::fitted(place_products(resolved->products, *sm), limit - fixed);
  const product& first = resolved->products.front();
  const product_facts facts = first.kind().facts({first.described, placed, 0});
  const long long dynamic = facts.has_forms ? facts.least_form_bytes : placed.shared_bytes();
  if (largest == nullptr || fixed + dynamic <= limit) return;
  finding found{"shared-memory", largest->getLocation(),
                formatv("the kernel needs {0} bytes of shared memory (static {1} + dynamic {2}) and {3} has {4}",
                        fixed + dynamic, fixed, dynamic, detail::name_of(*sm), limit)};
  const detail::memory_slot& planned = placed.slots[0];
  const long long stages =
      planned.stages - detail::ceil_div(fixed + dynamic - limit, std::max(1LL, planned.needs.stage_bytes));
  if (const product* queue = largest_queue(resolved->products, placed)) {
    found.notes.push_back({queue->spelling.of("depth").value.getBegin(),
                           "the dynamic part holds this queue's stages; give it a smaller 'depth' or 'size'"});
  } else if (facts.has_forms) {
    found.notes.push_back({first.spelling.of("forms").value.getBegin(),
                           "the dynamic part holds the smallest form; each epilogue has its own copy of a __shared__ "
                           "variable in it, so declare those before for_each_tile"});
  } else {
    found.notes.push_back(
        {first.spelling.of(stages >= 2 ? "pipeline_depth" : "size").value.getBegin(),
         stages >= 2
             ? formatv("the dynamic part is the pipeline's {0} stages; set a smaller 'pipeline_depth'", planned.stages)
                   .str()
             : "the dynamic part holds this tile; shrink it, or reserve less with 'shared'"});
  }
  llvm::append_range(found.notes, instantiation_notes(function));
  unit.report.error_unless_silenced(found);
}

}  // namespace mathdx::plugin
