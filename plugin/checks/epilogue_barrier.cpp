// [mathdx-epilogue-barrier]: only the computing threads run an epilogue, so a barrier of the whole block never opens.
#include "checks/checks.hpp"
#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

// A generic lambda's own body too, because the host pass may not instantiate it.
SmallVector<const Stmt*> bodies_of(const CXXRecordDecl* functor) {
  SmallVector<const Stmt*> bodies;
  if (functor == nullptr || !functor->hasDefinition()) return bodies;
  const auto add = [&](const FunctionDecl* call_operator) {
    const FunctionDecl* pattern = call_operator->getTemplateInstantiationPattern();
    bodies.push_back(call_operator->hasBody() || pattern == nullptr ? call_operator->getBody() : pattern->getBody());
  };
  const DeclarationName name = functor->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  for (const NamedDecl* member : functor->lookup(name)) {
    if (const FunctionDecl* call_operator = member->getAsFunction()) add(call_operator);
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(member)) llvm::for_each(generic->specializations(), add);
  }
  return bodies;
}

void judge_in_epilogue(session& unit, const CallExpr* call, const CallExpr* loop) {
  const bool is_block_copy = calls_ours(call, {"copy", "copy_wait"}) && !product_called(call);
  if (!is_block_copy && !is_block_barrier(call)) return;
  const StringRef name = called_name(call);
  const StringRef product = source_text(unit.sema, loop->getCallee()->getSourceRange()).rsplit('.').first;
  const std::string instead = formatv("{0}.{1}", product.empty() ? "mm" : product, is_block_copy ? name : "sync");
  finding found{
      "epilogue-barrier", call->getBeginLoc(),
      formatv("'{0}' needs the whole block, but only the computing threads run an epilogue; use '{1}'", name, instead),
      call->getSourceRange()};
  found.notes.push_back({loop->getExprLoc(), "the epilogue is passed here"});
  const SourceRange callee = call->getCallee()->getSourceRange();
  const bool sees_product = unit.sema.SourceMgr.isPointWithin(found.at, loop->getBeginLoc(), loop->getEndLoc());
  if (sees_product && !product.empty() && !source_text(unit.sema, callee).empty() &&
      (is_block_copy || name == "__syncthreads")) {
    found.fixes.push_back(FixItHint::CreateReplacement(callee, instead));
  }
  unit.report.warning(found);
}

}  // namespace

void check_epilogue_barrier(session& unit, const FunctionDecl* function) {
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    const auto* loop = dyn_cast<CallExpr>(statement);
    if (loop == nullptr || loop->getNumArgs() < 2 || !calls_ours(loop, {"for_each_tile"})) return;
    for (const Stmt* body : bodies_of(loop->getArg(1)->getType()->getAsCXXRecordDecl())) {
      for_each_reachable(body, [&](const Stmt* inner) {
        if (const auto* call = dyn_cast<CallExpr>(inner)) judge_in_epilogue(unit, call, loop);
      });
    }
  });
}

}  // namespace mathdx::plugin
