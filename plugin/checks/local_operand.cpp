// [mathdx-local-operand]: the threads of a per_block product read one A and one B, in shared memory.
#include "checks/checks.hpp"
#include "model/kernel.hpp"

namespace mathdx::plugin {

void check_local_operand(reporter& report, const kernel& checked) {
  for (const event& call : checked.events) {
    if (!call.is_execute() || call.product == nullptr) continue;
    if (call.product->scope != per_block || call.product->threads == 1) continue;
    for (const argument* operand : call.inputs_in_memory()) {
      const term* root = root_of(whole_behind(operand->value));
      const auto* array = root->is(term_kind::object) ? cast_or_null<VarDecl>(root->declaration) : nullptr;
      if (array == nullptr || !array->getType()->isArrayType()) continue;
      report.error_unless_silenced(checked.finding_at(
          call.owner, operand->written, "local-operand",
          formatv("a per_block product reads its operands from shared memory, but '{0}' is a local array, so each "
                  "thread has its own; declare it __shared__, or use {1}.shared()",
                  array->getName(), checked.spelling(call.object.written, "mm")),
          {{array->getLocation(), "it is declared here"}}));
      break;
    }
  }
}

}  // namespace mathdx::plugin
