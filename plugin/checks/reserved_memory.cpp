// [mathdx-shared]: no launch reserves memory for a __device__ function's product, so mm.shared() would return the
// memory of the calling kernel's own.
#include "checks/checks.hpp"
#include "model/calls.hpp"

namespace mathdx::plugin {

void check_reserved_memory(session& unit, const FunctionDecl* function) {
  const resolution* resolved = unit.products_of(function);
  if (resolved == nullptr || function->hasAttr<CUDAGlobalAttr>()) return;
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    const auto* call = dyn_cast<CallExpr>(statement);
    if (call == nullptr || !takes_reserved_memory(call)) return;
    const auto* member = dyn_cast<MemberExpr>(as_written(call->getArg(0)));
    const ValueDecl* variable = member != nullptr ? named_variable(member->getBase()) : nullptr;
    const auto is_named = [&](const product& one) { return variable->getName() == one.name; };
    if (variable == nullptr || llvm::none_of(resolved->products, is_named)) return;
    unit.report.error(
        {"shared",
         call->getExprLoc(),
         formatv("only a kernel reserves shared memory; pass this function a pointer, and call {0}.shared(pointer)",
                 variable->getName()),
         call->getSourceRange(),
         {},
         instantiation_notes(function)});
  });
}

}  // namespace mathdx::plugin
