// [mathdx-alignment]: a constant alignment passed to a copy must be one that memory can have.
#include <bit>

#include <mathdx/core/architecture.hpp>

#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

// Zero for a fragment, whose registers have no address.
long long value_bytes(const Expr* operand, const ASTContext& context) {
  const auto* tensor = dyn_cast_or_null<ClassTemplateSpecializationDecl>(labelled_class(operand->getType()));
  if (label_of(tensor) != "tensor") return 0;
  const QualType value = tensor->getTemplateArgs()[0].getAsType();
  return value->isIncompleteType() ? 0 : context.getTypeSizeInChars(value).getQuantity();
}

}  // namespace

void check_copy_alignment(session& unit, const FunctionDecl* function) {
  const ASTContext& context = unit.sema.Context;
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    const auto* call = dyn_cast<CallExpr>(statement);
    if (call == nullptr || call->getNumArgs() != 3) return;
    if (!llvm::is_contained({"copy", "product.copy", "copy_fragment"}, operation_of(call))) return;
    const Expr* given = call->getArg(2);
    const std::optional<long long> bytes = given->isDefaultArgument() ? std::nullopt : constant_value(given, context);
    if (!bytes) return;
    const long long needed = std::max(value_bytes(call->getArg(0), context), value_bytes(call->getArg(1), context));
    finding found{"alignment", given->getBeginLoc(), "", given->getSourceRange(), {}, instantiation_notes(function)};
    if (*bytes < 1 || *bytes > detail::max_vector_bytes || !std::has_single_bit(static_cast<unsigned>(*bytes))) {
      found.message = formatv("the copy's alignment is {0} bytes, but must be 1, 2, 4, 8 or 16", *bytes);
    } else if (*bytes < needed) {
      found.message =
          formatv("the copy's alignment is {0}, but its values of {1} bytes need at least {1}", *bytes, needed);
    } else {
      return;
    }
    unit.report.error(found);
  });
}

}  // namespace mathdx::plugin
