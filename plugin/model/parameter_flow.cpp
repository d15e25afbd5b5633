// Follows a kernel's pipelines and views through references, copies, captures and helpers. Each function is summed up
// once, in terms of its own parameters and those that it captures.
#include "model/parameter_flow.hpp"

#include <clang/Basic/Builtins.h>

#include <mathdx/abi/kernel_flags.hpp>

#include "model/labels.hpp"
#include "model/step_order.hpp"

namespace mathdx::plugin {
namespace {

// Null stands for a value of unknown origin.
using parameter_set = std::set<const ParmVarDecl*>;

// What an expression is a copy of, or points or refers to, one step back. Null if it is nothing of the kind.
const Expr* aliased_operand(const Expr* expression) {
  if (const Expr* inner = expression->IgnoreImplicit()->IgnoreParenCasts(); inner != expression) return inner;
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) {
    return unary->getOpcode() == UO_Deref || unary->getOpcode() == UO_AddrOf ? unary->getSubExpr() : nullptr;
  }
  if (const auto* list = dyn_cast<InitListExpr>(expression)) return list->isTransparent() ? list->getInit(0) : nullptr;
  if (const auto* copy = dyn_cast<CXXConstructExpr>(expression)) {
    return copy->getNumArgs() == 1 && kind_of(copy->getType()) == kind_of(copy->getArg(0)->getType()) ? copy->getArg(0)
                                                                                                      : nullptr;
  }
  if (const auto* call = dyn_cast<CXXMemberCallExpr>(expression)) {
    return isa_and_nonnull<CXXConversionDecl>(call->getMethodDecl()) ? call->getImplicitObjectArgument() : nullptr;
  }
  const auto* call = dyn_cast<CallExpr>(expression);
  const unsigned builtin = call != nullptr ? call->getBuiltinCallee() : 0;
  return builtin == Builtin::BImove || builtin == Builtin::BIforward ? call->getArg(0) : nullptr;
}

class parameter_tracker {
 public:
  // A pointer that is not const may have been moved to another object.
  const ParmVarDecl* origin_of(const Expr* expression) {
    SmallVector<const VarDecl*> passed;
    const ParmVarDecl* found = nullptr;
    while (expression != nullptr) {
      const auto* name = dyn_cast<DeclRefExpr>(expression);
      if (name == nullptr) {
        expression = aliased_operand(expression);
        continue;
      }
      const auto* variable = dyn_cast<VarDecl>(name->getDecl());
      found = dyn_cast_or_null<ParmVarDecl>(variable);
      if (variable == nullptr || found != nullptr) break;
      if (variable->getType()->isPointerType() && !variable->getType().isConstQualified()) break;
      const auto [known, is_new] = origins_.try_emplace(variable);
      found = known->second;
      if (!is_new) break;
      passed.push_back(variable);
      expression = variable->getInit();
    }
    for (const VarDecl* variable : passed) origins_[variable] = found;
    return found;
  }

  // What a callee's parameter is in its caller.
  const ParmVarDecl* in_caller(const routine& caller, const step& call, const ParmVarDecl* parameter) {
    if (parameter == nullptr || parameter->getDeclContext() != call.callee->function) return parameter;
    const ArrayRef<const Expr*> arguments = arguments_at(call);
    const unsigned index = parameter->getFunctionScopeIndex();
    return !caller.is_library && index < arguments.size() ? origin_of(arguments[index]) : nullptr;
  }

 private:
  llvm::DenseMap<const VarDecl*, const ParmVarDecl*> origins_;
};

bool is_matrix_kind(StringRef kind) { return kind == "matrix" || kind == "view"; }

// The view that an operand lets its statement change, wholly or in a member.
const Expr* writable_view(const Stmt* operand) {
  const auto* expression = dyn_cast_or_null<Expr>(operand);
  if (expression == nullptr || !expression->isGLValue() || expression->getType().isConstQualified()) return nullptr;
  expression = expression->IgnoreParens();
  if (const auto* member = dyn_cast<MemberExpr>(expression)) expression = member->getBase();
  const QualType type = expression->getType();
  return is_matrix_kind(kind_of(type->isPointerType() ? type->getPointeeType() : type)) ? expression : nullptr;
}

// Calls and declarations that take a whole view only make aliases, which are followed.
void add_changed_views(const step& one, parameter_tracker& tracker, parameter_set& changed) {
  if (one.statement == nullptr || isa<ParenExpr, MemberExpr, LambdaExpr, FullExpr>(one.statement)) return;
  if (isa<CastExpr, MaterializeTemporaryExpr>(one.statement)) return;
  const auto* method = one.callee != nullptr ? dyn_cast<CXXMethodDecl>(one.callee->function) : nullptr;
  const Expr* object = method != nullptr && !method->isConst() ? object_at(one) : nullptr;
  if (const Expr* view = writable_view(object)) changed.insert(tracker.origin_of(view));
  const bool makes_alias = isa<DeclStmt, CallExpr>(one.statement);
  for (const Stmt* operand : one.statement->children()) {
    const Expr* view = writable_view(operand);
    if (view != nullptr && (!makes_alias || view != operand)) changed.insert(tracker.origin_of(view));
  }
}

}  // namespace

bool may_repeat_pipeline(const routine_list& reached) {
  parameter_tracker tracker;
  std::map<const routine*, parameter_set> walked;
  for (const routine* code : reached) {
    std::map<const step*, parameter_set> at_step;
    for (const step& one : code->steps) {
      if (!code->is_library && operation_at(one) == "product.for_each_tile") {
        at_step[&one].insert(arguments_at(one).empty() ? nullptr : tracker.origin_of(arguments_at(one).front()));
      }
      const auto callee = walked.find(one.callee);
      if (callee == walked.end()) continue;
      for (const ParmVarDecl* parameter : callee->second) {
        if (!at_step[&one].insert(tracker.in_caller(*code, one, parameter)).second) return true;
      }
    }
    if (at_step.empty()) continue;
    parameter_set& all = walked[code];
    for (const auto& [one, parameters] : at_step) {
      if (parameters.size() > 1 && parameters.contains(nullptr)) return true;
      all.insert(parameters.begin(), parameters.end());
    }
    for (const ParmVarDecl* parameter : all) {
      const auto role_of = [&](const step& one) {
        const auto found = at_step.find(&one);
        const bool walks =
            found != at_step.end() && (found->second.contains(parameter) || found->second.contains(nullptr));
        return step_role{walks, walks};
      };
      if (order_of_steps(*code, role_of).is_observed) return true;
    }
  }
  return false;
}

unsigned views_of_tiles(const routine_list& reached) {
  struct summary {
    parameter_set tiled, changed;
  };
  parameter_tracker tracker;
  std::map<const routine*, summary> summaries;
  for (const routine* code : reached) {
    summary own;
    for (const step& one : code->steps) {
      if (!code->is_library) add_changed_views(one, tracker, own.changed);
      if (!code->is_library && !one.is_guarded && operation_at(one) == "tile.of" && !arguments_at(one).empty()) {
        own.tiled.insert(tracker.origin_of(arguments_at(one).front()));
      }
      const auto callee = summaries.find(one.callee);
      if (callee == summaries.end()) continue;
      for (const ParmVarDecl* view : callee->second.changed) own.changed.insert(tracker.in_caller(*code, one, view));
      // The library's conditions only choose the threads and tiles for which it calls an epilogue.
      if (one.is_guarded && !code->is_library) continue;
      for (const ParmVarDecl* view : callee->second.tiled) own.tiled.insert(tracker.in_caller(*code, one, view));
    }
    if (!own.tiled.empty() || !own.changed.empty()) summaries[code] = std::move(own);
  }
  const summary& kernel = summaries[reached.back()];
  unsigned bits = 0;
  int nth = 0;
  for (const ParmVarDecl* parameter : reached.back()->function->parameters()) {
    if (!is_matrix_kind(label_of(parameter->getType()->getAsCXXRecordDecl())) || nth == detail::probe_bits) continue;
    if (kernel.tiled.contains(parameter) && !kernel.changed.contains(parameter)) bits |= 1U << nth;
    ++nth;
  }
  return bits;
}

}  // namespace mathdx::plugin
