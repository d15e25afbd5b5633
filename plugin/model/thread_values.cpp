// Works out a condition for each thread of a block, to tell whether the threads of one group agree on it.
#include "model/thread_values.hpp"

#include <mathdx/core/architecture.hpp>

#include "model/calls.hpp"

namespace mathdx::plugin {
namespace {

constexpr std::array<long long, 6> guesses{0, 1, 2, 7, 33, 1000};

long long combine(BinaryOperatorKind operation, long long x, long long y) {
  // Unsigned, so that overflow wraps.
  const auto left = static_cast<unsigned long long>(x);
  const auto right = static_cast<unsigned long long>(y);
  switch (operation) {
    case BO_Add: return static_cast<long long>(left + right);
    case BO_Sub: return static_cast<long long>(left - right);
    case BO_Mul: return static_cast<long long>(left * right);
    case BO_Shl: return static_cast<long long>(left << (right % 64));
    case BO_Shr: return x >> (right % 64);
    case BO_Div: return y > 0 ? x / y : 0;
    case BO_Rem: return y > 0 ? x % y : 0;
    case BO_And: return x & y;
    case BO_Or: return x | y;
    case BO_Xor: return x ^ y;
    case BO_LT: return x < y;
    case BO_GT: return x > y;
    case BO_LE: return x <= y;
    case BO_GE: return x >= y;
    case BO_EQ: return x == y;
    case BO_NE: return x != y;
    case BO_LAnd: return x != 0 && y != 0;
    case BO_LOr: return x != 0 || y != 0;
    default: return y;
  }
}

}  // namespace

thread_values::thread_values(const FunctionDecl* function, xyz<long long> block)
    : context_(function->getASTContext()), block_(block), threads_(static_cast<int>(block.x * block.y * block.z)) {
  // A loop's counter keeps its first value: threads that start apart do not end together.
  std::set<const Stmt*> steps;
  for_each_statement(function->getBody(), [&](const Stmt* statement) {
    if (const auto* loop = dyn_cast<ForStmt>(statement)) steps.insert(loop->getInc());
    if (steps.contains(statement)) return;
    for (const ValueDecl* variable : changed_variables(statement)) changing_.insert(variable);
  });
}

std::optional<std::pair<int, int>> thread_values::disagreement(const Expr* condition, int group) {
  const values found = of(condition);
  for (int i = 0; std::cmp_less(i, found.size()); ++i) {
    const int thread = i % threads_;
    if (found[i] != found[i - thread % group]) return std::pair(thread - thread % group, thread);
  }
  return std::nullopt;
}

thread_values::values thread_values::generate(llvm::function_ref<long long(int, int)> value) const {
  values made(guesses.size() * threads_);
  for (int i = 0; std::cmp_less(i, made.size()); ++i) made[i] = value(i / threads_, i % threads_);
  return made;
}

thread_values::values thread_values::unknown() const {
  return generate([](int trial, int /*thread*/) { return guesses[trial]; });
}

thread_values::values thread_values::of(const Expr* expression) {
  if (const auto constant = constant_value(expression, context_)) return generate([&](int, int) { return *constant; });
  expression = expression->IgnoreParens();
  if (const auto* property = dyn_cast<PseudoObjectExpr>(expression); property && property->getResultExpr()) {
    return of(property->getResultExpr());
  }
  if (const auto* full = dyn_cast<FullExpr>(expression)) return of(full->getSubExpr());
  if (const auto* call = dyn_cast<CallExpr>(expression)) return of_call(call);
  if (const auto* name = dyn_cast<DeclRefExpr>(expression)) return of_variable(name->getDecl());
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression)) return of_load(element->getIdx());
  if (const auto* cast = dyn_cast<CastExpr>(expression)) {
    values inner = of(cast->getSubExpr());
    if (!cast->getType()->isBooleanType()) return inner;
    for (long long& value : inner) value = value != 0;
    return inner;
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(expression); unary && unary->isArithmeticOp()) {
    values inner = of(unary->getSubExpr());
    for (long long& value : inner) {
      if (unary->getOpcode() == UO_LNot) value = value == 0;
      if (unary->getOpcode() == UO_Not) value = ~value;
      if (unary->getOpcode() == UO_Minus) value = combine(BO_Sub, 0, value);
    }
    return inner;
  }
  if (const auto* binary = dyn_cast<BinaryOperator>(expression); binary && !binary->isAssignmentOp()) {
    values left = of(binary->getLHS());
    for (const auto [x, y] : llvm::zip(left, of(binary->getRHS()))) x = combine(binary->getOpcode(), x, y);
    return left;
  }
  return unknown();
}

thread_values::values thread_values::of_call(const CallExpr* call) {
  if (const auto product = calls_ours(call, {"product_index"}) ? product_called(call) : std::nullopt) {
    const int group = product->execution.value == per_thread ? 1 : detail::warp_threads;
    return generate([&](int, int thread) { return product->execution.value == per_block ? 0 : thread / group; });
  }
  // Clang spells threadIdx.x as __cuda_builtin_threadIdx_t::__fetch_builtin_x().
  StringRef axis = called_name(call);
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(call->getDirectCallee());
  if (method == nullptr || !axis.consume_front("__fetch_builtin_")) return unknown();
  const long long extent = axis == "x" ? block_.x : axis == "y" ? block_.y : block_.z;
  const long long stride = axis == "x" ? 1 : axis == "y" ? block_.x : block_.x * block_.y;
  const StringRef variable = method->getParent()->getName();
  if (variable.contains("threadIdx")) return generate([&](int, int thread) { return thread / stride % extent; });
  if (variable.contains("blockDim")) return generate([&](int, int) { return extent; });
  // The first block is the one that a small count splits.
  return variable.contains("blockIdx") ? generate([](int, int) { return 0; }) : unknown();
}

thread_values::values thread_values::of_variable(const ValueDecl* variable) {
  const auto [known, is_new] = variables_.try_emplace(variable, unknown());
  const auto* local = dyn_cast<VarDecl>(variable);
  if (is_new && local != nullptr && local->isLocalVarDecl() && local->hasInit() && !changing_.contains(variable)) {
    known->second = of(local->getInit());
  }
  return known->second;
}

// Different elements of an array may hold anything.
thread_values::values thread_values::of_load(const Expr* index) {
  values loaded = of(index);
  for (long long& value : loaded) value = guesses[static_cast<unsigned long long>(value) % guesses.size()];
  return loaded;
}

}  // namespace mathdx::plugin
