// Whether one kind of step can follow another within a function, by Clang's control-flow graph.
#include "model/step_order.hpp"

#include <clang/Analysis/CFG.h>

#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

using step_roles = llvm::DenseMap<const Stmt*, step_role>;

// Nothing if the graph does not show when one of the steps runs.
std::optional<step_order> trace_paths(const CFG& graph, const step_roles& roles, StringRef closing_kind) {
  step_order order;
  llvm::DenseSet<const Stmt*> placed;
  // Each block is passed once with nothing open, and at most once more.
  std::vector<std::pair<const CFGBlock*, bool>> pending;
  for (const CFGBlock* block : graph) pending.emplace_back(block, false);
  llvm::BitVector entered_open(graph.getNumBlockIDs());
  while (!pending.empty()) {
    auto [block, is_open] = pending.back();
    pending.pop_back();
    for (const CFGElement& element : *block) {
      if (const auto end = element.getAs<CFGAutomaticObjDtor>()) {
        is_open &= closing_kind.empty() || kind_of(end->getVarDecl()->getType()) != closing_kind;
      }
      const auto statement = element.getAs<CFGStmt>();
      const auto found = statement ? roles.find(statement->getStmt()) : roles.end();
      if (found == roles.end()) continue;
      placed.insert(found->first);
      order.is_observed |= is_open && found->second.observes;
      is_open |= found->second.opens;
    }
    if (!is_open) continue;
    for (const CFGBlock* next : block->succs()) {
      if (next == nullptr || entered_open.test(next->getBlockID())) continue;
      entered_open.set(next->getBlockID());
      pending.emplace_back(next, true);
    }
  }
  order.stays_open = entered_open.test(graph.getExit().getBlockID());
  return placed.size() == roles.size() ? std::optional(order) : std::nullopt;
}

}  // namespace

step_order order_of_steps(const routine& code, llvm::function_ref<step_role(const step&)> role_of,
                          StringRef closing_kind) {
  step_roles roles;
  step_role any;
  for (const step& one : code.steps) {
    const step_role role = role_of(one);
    if (role.opens || role.observes) roles[one.statement] = role;
    any = {any.opens || role.opens, any.observes || role.observes};
  }
  const step_order in_any_order{any.opens && any.observes, any.opens};
  if (!any.opens || code.is_library || code.cycle != 0) return in_any_order;
  CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  options.AddImplicitDtors = options.AddInitializers = true;
  const std::unique_ptr<CFG> graph =
      CFG::buildCFG(code.function, code.function->getBody(), &code.function->getASTContext(), options);
  return graph != nullptr ? trace_paths(*graph, roles, closing_kind).value_or(in_any_order) : in_any_order;
}

}  // namespace mathdx::plugin
