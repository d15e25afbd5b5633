// The functions that device code reaches, each as a flat list of what it evaluates. Every body is read once.
#include "model/call_graph.hpp"

#include <llvm/ADT/SCCIterator.h>

#include "base/library.hpp"
#include "model/labels.hpp"

template <>
struct llvm::GraphTraits<const mathdx::plugin::routine*> {
  // NOLINTBEGIN(readability-identifier-naming): LLVM's protocol
  using NodeRef = const mathdx::plugin::routine*;
  using ChildIteratorType = std::vector<NodeRef>::const_iterator;
  static NodeRef getEntryNode(NodeRef root) { return root; }
  // NOLINTEND(readability-identifier-naming)
  static ChildIteratorType child_begin(NodeRef caller) { return caller->callees.begin(); }
  static ChildIteratorType child_end(NodeRef caller) { return caller->callees.end(); }
};

namespace mathdx::plugin {
namespace {

// Visits what a function evaluates in the order of its text, on a stack of its own. A lambda's body is not part of it.
class evaluation_walker {
 public:
  using visitor = llvm::function_ref<void(const Stmt*, const FunctionDecl* callee, bool is_guarded)>;

  evaluation_walker(const FunctionDecl* function, visitor visit) : function_(function), visit_(visit) {}

  void walk() {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(function_)) {
      for (const CXXCtorInitializer* initializer : constructor->inits()) push(initializer->getInit());
    }
    if (const auto* destructor = dyn_cast<CXXDestructorDecl>(function_)) {
      for (const FieldDecl* field : destructor->getParent()->fields()) destroy(field->getType());
      for (const CXXBaseSpecifier& base : destructor->getParent()->bases()) destroy(base.getType());
    }
    push(function_->getBody());
    std::ranges::reverse(pending_);
    while (!pending_.empty()) {
      const auto [statement, is_guarded] = pending_.back();
      pending_.pop_back();
      is_guarded_ = is_guarded || may_have_left_;
      may_have_left_ |= is_guarded_ && isa<ReturnStmt, BreakStmt, ContinueStmt, GotoStmt>(statement);
      visit_(statement, callee_of(statement), is_guarded_);
      const auto older = static_cast<std::ptrdiff_t>(pending_.size());
      push_parts(statement);
      std::reverse(pending_.begin() + older, pending_.end());
    }
  }

 private:
  static const FunctionDecl* callee_of(const Stmt* statement) {
    if (const auto* call = dyn_cast<CallExpr>(statement)) return call->getDirectCallee();
    if (const auto* name = dyn_cast<DeclRefExpr>(statement)) return dyn_cast<FunctionDecl>(name->getDecl());
    if (const auto* construction = dyn_cast<CXXConstructExpr>(statement)) return construction->getConstructor();
    if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(statement)) return inherited->getConstructor();
    return nullptr;
  }

  void push(const Stmt* statement, bool is_branch = false) {
    if (statement != nullptr) pending_.emplace_back(statement, is_guarded_ || is_branch);
  }

  void destroy(QualType type) {
    const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || !record->hasDefinition() || record->hasTrivialDestructor()) return;
    visit_(nullptr, record->getDestructor(), is_guarded_);
  }

  void push_variables(const DeclStmt* declarations) {
    for (const Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<VarDecl>(declaration);
      if (variable == nullptr || variable->isConstexpr()) continue;
      push(variable->getInit());
      destroy(variable->getType());
      const auto* whole = dyn_cast<DecompositionDecl>(variable);
      if (whole == nullptr) continue;
      for (const BindingDecl* part : whole->flat_bindings()) {
        if (const VarDecl* holder = part->getHoldingVar()) push(holder->getInit());
      }
    }
  }

  void push_branches(const IfStmt* choice) {
    push(choice->getInit());
    if (const std::optional<const Stmt*> kept = choice->getNondiscardedCase(function_->getASTContext())) {
      push(*kept);
      return;
    }
    push(choice->getConditionVariableDeclStmt());
    push(choice->getCond());
    push(choice->getThen(), true);
    push(choice->getElse(), true);
  }

  void push_parts(const Stmt* statement) {
    if (isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr, ConstantExpr>(statement)) return;
    if (const auto* declarations = dyn_cast<DeclStmt>(statement)) return push_variables(declarations);
    if (const auto* choice = dyn_cast<IfStmt>(statement)) return push_branches(choice);
    if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(statement)) return push(argument->getExpr());
    if (const auto* member = dyn_cast<CXXDefaultInitExpr>(statement)) return push(member->getExpr());
    if (const auto* temporary = dyn_cast<CXXBindTemporaryExpr>(statement)) destroy(temporary->getType());
    if (const auto* list = dyn_cast<InitListExpr>(statement)) push(list->getArrayFiller());

    const Stmt* skipped = nullptr;
    if (const auto* lambda = dyn_cast<LambdaExpr>(statement)) skipped = lambda->getBody();
    if (const auto* call = dyn_cast<CallExpr>(statement); call != nullptr && call->getDirectCallee() != nullptr) {
      if (isa<DeclRefExpr>(call->getCallee()->IgnoreParenImpCasts())) skipped = call->getCallee();
    }
    const auto* binary = dyn_cast<BinaryOperator>(statement);
    const bool branches =
        isa<SwitchStmt, AbstractConditionalOperator>(statement) || (binary != nullptr && binary->isLogicalOp());
    bool is_first = true;
    for (const Stmt* part : statement->children()) {
      if (part != skipped) push(part, branches && !is_first);
      is_first = false;
    }
  }

  const FunctionDecl* function_;
  visitor visit_;
  std::vector<std::pair<const Stmt*, bool>> pending_;
  bool is_guarded_ = false;
  bool may_have_left_ = false;
};

// CUDA's functions that the library calls are the library's business. A functor is the user's, wherever it is from.
bool may_be_given_to_library(const FunctionDecl* function) {
  return function->getOverloadedOperator() == OO_Call ||
         !function->getASTContext().getSourceManager().isInSystemHeader(function->getLocation());
}

}  // namespace

routine& call_graph::routine_of(const FunctionDecl* function) {
  routine*& known = by_declaration_[function->getCanonicalDecl()];
  if (known != nullptr) return *known;
  function->hasBody(function);
  ASTContext& context = function->getASTContext();
  const SourceManager& sources = context.getSourceManager();
  const SourceLocation at = sources.getExpansionLoc(function->getLocation());
  const auto [file, is_new] = library_files_.try_emplace(sources.getFileID(at));
  if (is_new) file->second = in_library(context, at);
  // Clang declares a builtin wherever it is first used.
  known = &routines_.emplace_back(routine{function, file->second && function->getBuiltinID() == 0});
  return *known;
}

void call_graph::read(routine& caller) {
  if (!caller.function->doesThisDeclarationHaveABody()) return;
  llvm::SmallPtrSet<const routine*, 16> known;
  const auto add = [&](const Stmt* statement, const FunctionDecl* function, bool is_guarded) {
    if (caller.is_library && (function == nullptr || function->getBuiltinID() != 0)) return;
    if (caller.is_library && !is_ours(function) && !may_be_given_to_library(function)) return;
    const routine* callee = function != nullptr ? &routine_of(function) : nullptr;
    caller.steps.push_back({statement, callee, is_guarded});
    if (callee != nullptr && known.insert(callee).second) caller.callees.push_back(callee);
  };
  evaluation_walker(caller.function, add).walk();
}

routine_list call_graph::reached_from(ArrayRef<const FunctionDecl*> roots) {
  routine start;
  for (const FunctionDecl* root : roots) start.callees.push_back(&routine_of(root));
  while (read_ < routines_.size()) read(routines_[read_++]);
  routine_list reached;
  for (auto component = llvm::scc_begin<const routine*>(&start); !component.isAtEnd(); ++component) {
    llvm::append_range(reached, *component);
    if (!component.hasCycle()) continue;
    ++cycles_;
    for (const routine* member : *component) routine_of(member->function).cycle = cycles_;
  }
  reached.pop_back();
  return reached;
}

routine_list call_graph::own_code_of(const FunctionDecl* root) {
  routine_list own = reached_from(root);
  std::erase_if(own, [](const routine* one) { return one->is_library; });
  return own;
}

StringRef operation_at(const step& one) {
  return one.callee != nullptr && one.callee->is_library ? label_of(one.callee->function) : "";
}

const Expr* object_at(const step& one) {
  if (const auto* call = dyn_cast_or_null<CXXMemberCallExpr>(one.statement)) return call->getImplicitObjectArgument();
  const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(one.statement);
  return call != nullptr && isa_and_nonnull<CXXMethodDecl>(call->getDirectCallee()) ? call->getArg(0) : nullptr;
}

ArrayRef<const Expr*> arguments_at(const step& one) {
  if (const auto* construction = dyn_cast_or_null<CXXConstructExpr>(one.statement)) {
    return {construction->getArgs(), construction->getNumArgs()};
  }
  const auto* call = dyn_cast_or_null<CallExpr>(one.statement);
  if (call == nullptr) return {};
  const bool has_object = isa<CXXOperatorCallExpr>(call) && object_at(one) != nullptr;
  return ArrayRef(call->getArgs(), call->getNumArgs()).drop_front(has_object ? 1 : 0);
}

std::vector<step> own_steps(const routine_list& reached) {
  std::vector<step> steps;
  for (const routine* code : reached) {
    if (!code->is_library) llvm::append_range(steps, code->steps);
  }
  return steps;
}

}  // namespace mathdx::plugin
