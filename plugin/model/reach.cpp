// What each function can reach through its calls, so that those which matter to no check are never analysed.
#include "model/reach.hpp"

#include "base/library.hpp"
#include "model/calls.hpp"
#include "model/labels.hpp"
#include "model/operations.hpp"
#include "model/register_types.hpp"

namespace mathdx::plugin {

SmallVector<const FunctionDecl*, 2> call_operators(const CXXRecordDecl* functor) {
  SmallVector<const FunctionDecl*, 2> found;
  if (functor == nullptr || !functor->hasDefinition()) return found;
  const auto add = [&](const FunctionDecl* one) {
    if (one->hasBody() && !one->isTemplated()) found.push_back(one->getDefinition());
  };
  for (const NamedDecl* member :
       functor->lookup(functor->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call))) {
    if (const auto* plain = dyn_cast<FunctionDecl>(member)) add(plain);
    if (const auto* generic = dyn_cast<FunctionTemplateDecl>(member)) llvm::for_each(generic->specializations(), add);
  }
  return found;
}

bool reach::is_library(const FunctionDecl* function) {
  const auto [known, is_new] = in_library_.try_emplace(function);
  if (is_new) known->second = is_ours(function) && in_library(function->getASTContext(), function->getLocation());
  return known->second;
}

StringRef reach::label(const FunctionDecl* function) {
  const auto [known, is_new] = labels_.try_emplace(function);
  if (!is_new) return known->second;
  if (!is_library(function)) return known->second = foreign_label(function);
  // What has no label and no result is called for an effect that is unknown here.
  const bool acts = function->getReturnType()->isVoidType() && !function->isConstexpr() && !function->isTrivial() &&
                    !isa<CXXConstructorDecl>(function);
  const StringRef written = label_of(function);
  return known->second = written.empty() && acts ? "unknown" : written;
}

void reach::findings::add(const findings& more) {
  *this = {library || more.library, effects || more.effects, indices || more.indices, wgmma || more.wgmma};
}

reach::findings reach::of(const FunctionDecl* function) {
  function = function->getCanonicalDecl();
  if (found_.contains(function)) return found_[function];
  const routine_list reached = calls_.reached_from(function);
  for (std::size_t first = 0, end = 0; first < reached.size(); first = end) {
    // Functions that reach each other follow each other, and reach the same.
    const unsigned cycle = reached[first]->cycle;
    for (end = first + 1; cycle != 0 && end < reached.size() && reached[end]->cycle == cycle;) ++end;
    ++work_;
    if (found_.contains(reached[first]->function->getCanonicalDecl())) continue;
    findings joint;
    for (std::size_t i = first; i < end; ++i) joint.add(summarise(*reached[i]));
    for (std::size_t i = first; i < end; ++i) found_[reached[i]->function->getCanonicalDecl()] = joint;
  }
  return found_[function];
}

std::vector<const Stmt*> reach::recursive_calls(const FunctionDecl* root) {
  llvm::MapVector<unsigned, const Stmt*> by_cycle;
  holding_finder holdings;
  for (const routine* code : calls_.own_code_of(root)) {
    ++work_;
    if (code->cycle == 0) continue;
    if (code->function->isConstexpr() || !is_users(code->function) || holdings.of(code->function) == holding::registers)
      by_cycle[code->cycle] = nullptr;
    for (const step& one : code->steps) {
      if (isa_and_nonnull<CallExpr>(one.statement) && one.callee != nullptr && one.callee->cycle == code->cycle)
        by_cycle.try_emplace(code->cycle, one.statement);
    }
  }
  std::vector<const Stmt*> calls;
  llvm::copy_if(llvm::make_second_range(by_cycle), std::back_inserter(calls),
                [](const Stmt* call) { return call != nullptr; });
  return calls;
}

reach::findings reach::summarise(const routine& body) {
  findings own{.wgmma = label_of(body.function) == "wgmma"};
  for (const routine* callee : body.callees) {
    const findings inner = found_.lookup(callee->function->getCanonicalDecl());
    own.wgmma |= inner.wgmma;
    if (body.is_library) continue;
    const bool is_operation = !label(callee->function).empty();
    own.add({is_operation && callee->is_library && !label_of(callee->function).empty(),
             is_operation || is_virtual(callee->function), builtin_index(callee->function).has_value()});
    if (!is_operation && !callee->is_library) own.add(inner);
  }
  if (body.is_library) return own;
  for (const step& one : body.steps) {
    ++work_;
    const auto* assembly = dyn_cast_or_null<AsmStmt>(one.statement);
    own.effects |=
        assembly != nullptr ? may_order(assembly) : one.callee == nullptr && isa_and_nonnull<CallExpr>(one.statement);
  }
  return own;
}

}  // namespace mathdx::plugin
