// Loops and array indices that suit a block's first threads, but not the threads that follow them.
#include "model/thread_indexing.hpp"

#include <clang/AST/ParentMap.h>

namespace mathdx::plugin {

bool skips_first_step(const counted_loop& loop, int threads, std::deque<thread_values>& trials) {
  return llvm::all_of(trials, [&](thread_values& tried) {
    const long long first = tried.at(loop.first, 0);
    const long long second = tried.at(loop.first, threads);
    return first != thread_values::unknown && second != thread_values::unknown && second > first &&
           second - first == tried.at(loop.step, 0);
  });
}

bool is_accessed(const Expr* element, const invocation& body) {
  const Stmt* user = body.code->getParentMap().getParentIgnoreParens(element);
  if (const auto* cast = dyn_cast_or_null<CastExpr>(user)) return cast->getCastKind() == CK_LValueToRValue;
  if (const auto* binary = dyn_cast_or_null<BinaryOperator>(user)) return binary->isAssignmentOp();
  if (const auto* unary = dyn_cast_or_null<UnaryOperator>(user)) return unary->isIncrementDecrementOp();
  const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(user);
  return call != nullptr && call->isAssignmentOp();
}

bool fits_only_first_threads(const thread_element& element, int threads, thread_values& values) {
  bool overruns = false;
  for (int lane = 0; lane < threads; ++lane) {
    const long long first = values.at(element.index, lane);
    if (first < 0 || first >= element.extent) return false;
    overruns |= threads + lane < values.lanes() && values.at(element.index, threads + lane) >= element.extent;
  }
  return overruns;
}

}  // namespace mathdx::plugin
