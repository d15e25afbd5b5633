// Follows control flow: each block of an invocation is read once, in reverse post-order.
#include "model/kernel_reader.hpp"

#include <clang/AST/ASTLambda.h>
#include <clang/Analysis/Analyses/PostOrderCFGView.h>

#include "model/calls.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

// Deeper calls count as unknown ones, which bounds the stack.
constexpr int deepest_call = 100;

const Expr* whole_condition(const CFGBlock* block) {
  const bool tests =
      is_loop(block->getTerminatorStmt()) || isa_and_nonnull<IfStmt, ConditionalOperator>(block->getTerminatorStmt());
  return tests ? dyn_cast_or_null<Expr>(block->getTerminatorCondition()) : nullptr;
}

// A test on run-time values is there because it can pass. One on constants must be seen to.
bool is_meant_to_pass(const term* test) {
  return test->is(term_kind::constant) ? test->number != 0 : (test->depends & depends_on::run_time) != 0;
}

// Of `counter < bound` or `counter <= bound`.
const term* end_of_count(const term* test, const term* counter, terms& values) {
  if (!test->is(term_kind::arithmetic) || (test->number != BO_LT && test->number != BO_LE)) return nullptr;
  const term* tested = test->operands[0];
  const term* bound = test->operands[1];
  if (tested != counter && (!tested->is(term_kind::arithmetic) || tested != values.converted(counter, tested->type)))
    return nullptr;
  return test->number == BO_LT ? bound : values.arithmetic(BO_Add, bound, values.constant(1), values.widest_type());
}

}  // namespace

program::program(session& file, architecture sm)
    : unit(file), context(file.sema.Context), functions(file.calls), sm_(sm), code_(file.sema.Context) {
  CFG::BuildOptions& options = code_.getCFGBuildOptions();
  options.setAllAlwaysAdd();
  options.AddImplicitDtors = true;
  options.AddInitializers = true;
}

std::unique_ptr<kernel> program::read(const FunctionDecl* function) {
  if (!functions.of(function).library) return nullptr;
  auto made = std::make_unique<kernel>(function, terms(context));
  kernel_reader(*this, *made).read();
  return made->callees_first.empty() || made->callees_first.back()->caller != nullptr ? nullptr : std::move(made);
}

AnalysisDeclContext* program::code_for(const FunctionDecl* function) {
  read_.insert(function);
  variables.read(function);
  return code_.getContext(function);
}

const product_facts* program::facts(const CXXRecordDecl* record) {
  const CXXRecordDecl* product = product_behind(record);
  if (product == nullptr) return nullptr;
  const auto [known, is_new] = facts_.try_emplace(product->getCanonicalDecl());
  if (is_new) known->second = facts_of_product(unit, product, sm_);
  return &known->second;
}

SmallVector<const VarDecl*, 2> program::attributes_of(const FunctionDecl* function) const {
  SmallVector<const VarDecl*, 2> found;
  const resolution* resolved = unit.products_of(function);
  if (resolved == nullptr) return found;
  // They open the body.
  for (const Stmt* statement : function->getBody()->children()) {
    const auto* declaration = dyn_cast<DeclStmt>(statement);
    if (declaration == nullptr || found.size() == resolved->products.size()) break;
    const auto* variable = dyn_cast<VarDecl>(*declaration->decl_begin());
    if (variable != nullptr && kind_of(variable->getType()) == "product") found.push_back(variable);
  }
  return found;
}

void kernel_reader::read() {
  const auto widen = [&](const product_facts* product) {
    const product_facts*& widest = kernel_.widest_product;
    if (widest == nullptr || product->launch_threads > widest->launch_threads) widest = product;
  };
  for (const VarDecl* attribute : file_.attributes_of(kernel_.function)) {
    const product_facts* own = kernel_.own_products.emplace_back(file_.facts(labelled_class(attribute->getType())));
    kernel_.has_exact_block |= own->static_block_dim || own->pipelined || own->has_producer;
    widen(own);
  }
  SmallVector<const term*> arguments(kernel_.function->getNumParams());
  for (const term*& one : arguments) one = terms_.make({.kind = term_kind::uniform, .depends = depends_on::run_time});
  kernel_.arguments.assign(arguments.begin(), arguments.end());
  invoke(kernel_.function, nullptr, arguments, nullptr, nullptr);
  for (const event& call : kernel_.events) {
    if (call.product != nullptr && !kernel_.has_exact_block) widen(call.product);
  }
  if (llvm::any_of(kernel_.events, [](const event& call) { return call.issues_wgmma; }))
    kernel_.recursive_calls = file_.functions.recursive_calls(kernel_.function);
}

// A function is read again for other arguments only while that costs no more than reading each function once did. After
// that, one invocation with unknown arguments serves all its calls.
const invocation* kernel_reader::invoke(const FunctionDecl* function, const term* self,
                                        SmallVector<const term*> arguments, const event* caller,
                                        const event* epilogue) {
  const auto key = [&] {
    std::vector<const void*> parts{function, self, epilogue};
    llvm::append_range(parts, arguments);
    return parts;
  };
  if (active_.contains(function)) return nullptr;
  const bool is_first = !invoked_.contains(function);
  if (!is_first && spare_work_ <= 0 && !invocations_.contains(key())) {
    self = nullptr;
    llvm::fill(arguments, nullptr);
  }
  const invocation*& known = invocations_[key()];
  if (known != nullptr || depth_ == deepest_call) return known != nullptr && known->is_complete ? known : nullptr;
  AnalysisDeclContext* code = file_.code_for(function);
  if (code->getCFG() == nullptr) return nullptr;
  invoked_.insert(function);
  for (const CFGBlock* block : *code->getCFG()) spare_work_ += (is_first ? 1LL : -1LL) * (block->size() + 1);

  invocation& made = kernel_.invocations.emplace_back(function, code, caller, epilogue, terms_.count());
  known = &made;
  frame own{&made, self != nullptr ? self : terms_.unknown()};
  const llvm::SaveAndRestore current(frame_, &own);
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  if (isLambdaCallOperator(function)) {
    cast<CXXMethodDecl>(function)->getParent()->getCaptureFields(own.captures, own.captured_this);
  }
  ++epoch_;
  arguments.resize(function->getNumParams());
  for (const auto [parameter, given] : llvm::zip(function->parameters(), arguments)) {
    declare(parameter, given != nullptr ? given : terms_.unknown());
    if (caller == nullptr) kernel_.parameters.push_back(own.addresses[parameter]);
  }
  active_.insert(function);
  read_body();
  active_.erase(function);
  if (!made.is_complete) return nullptr;
  kernel_.callees_first.push_back(&made);
  return &made;
}

void kernel_reader::read_body() {
  invocation& made = *frame_->made;
  const CFG& graph = *made.code->getCFG();
  made.blocks.resize(graph.getNumBlockIDs());
  const PostOrderCFGView& blocks = *made.code->getAnalysis<PostOrderCFGView>();
  unsigned count = 0;
  for (const CFGBlock* block : blocks) made[block].order = ++count;
  made[&graph.getEntry()].is_reached = true;

  SmallVector<const CFGBlock*> headers;
  unsigned loop_end = 0;
  for (const CFGBlock* block : blocks) {
    basic_block& current = made[block];
    if (!current.is_reached) continue;
    current.first_term = terms_.count();
    for (const CFGBlock* from : block->preds()) {
      if (from == nullptr || made[from].order < current.order) continue;
      loop_end = std::max(loop_end, made[from].order);
      if (headers.empty() || headers.back() != block) headers.push_back(block);
      if (frame_->first_counter != 0) current.first_term = std::exchange(frame_->first_counter, 0);
    }
    const bool goes_straight_on = block->pred_size() == 1 && *block->pred_begin() == frame_->block;
    if (!goes_straight_on && block != &graph.getEntry()) ++epoch_;
    frame_->block = block;
    frame_->in_loop = current.order <= loop_end;
    made.order.push_back(block);
    read_block(block);
    read_branches(block);
    for (const branch& taken : current.branches) {
      if (made[taken.to].order <= current.order && !made[taken.to].is_reached) return;
      made[taken.to].is_reached = true;
    }
  }
  for (const CFGBlock* header : headers) read_loop(header);
  made.is_complete = true;
}

void kernel_reader::read_block(const CFGBlock* block) {
  kernel_.work += block->size() + 1;
  for (const CFGElement& element : *block) {
    if (const auto statement = element.getAs<CFGStmt>()) {
      read_statement(statement->getStmt());
    } else if (const auto end = element.getAs<CFGAutomaticObjDtor>()) {
      const VarDecl* variable = end->getVarDecl();
      read_destruction(end->getTriggerStmt(), variable->getType().getNonReferenceType(), address_of(variable));
    } else if (element.getAs<CFGImplicitDtor>()) {
      add_event("unknown", frame_->made->function->getBody());
    }
  }
}

void kernel_reader::read_branches(const CFGBlock* block) {
  invocation& made = *frame_->made;
  const Stmt* terminator = block->getTerminatorStmt();
  if (const auto* cases = dyn_cast_or_null<SwitchStmt>(terminator)) return read_switch(block, cases);
  const Expr* whole = whole_condition(block);
  if (const term* value = whole != nullptr ? term_of(whole) : nullptr;
      value != nullptr && (value->depends & depends_on::thread_index) != 0) {
    made.thread_tests.push_back({terminator, whole, value});
  }

  // Each operand of && and || ends a block of its own.
  const bool tests = block->succ_size() == 2 && (whole != nullptr || isa_and_nonnull<BinaryOperator>(terminator));
  const Expr* condition = tests ? block->getLastCondition() : nullptr;
  for (const auto [index, to] : llvm::enumerate(block->succs())) {
    if (to.getReachableBlock() == nullptr) continue;
    const term* guard = condition != nullptr ? term_of(condition) : nullptr;
    if (guard != nullptr && index == 1) guard = terms_.negation(guard);
    if (guard != nullptr && guard->is(term_kind::constant) && guard->number == 0) continue;
    made[block].branches.push_back({to, guard, condition});
  }

  // Who fails the first test of a counted loop never enters it.
  const auto* loop = dyn_cast_or_null<ForStmt>(terminator);
  const std::optional<loop_counter> counted = loop != nullptr && condition != nullptr ? counter_of(loop) : std::nullopt;
  const term* counter = counted ? load_tracked(address_of(counted->variable)) : nullptr;
  if (counter == nullptr || !counter->is(term_kind::counter) || condition != whole) return;
  for (branch& taken : made[block].branches) {
    if (taken.to != *block->succ_begin()) continue;
    taken.guard = terms_.replaced(taken.guard, counter, counter->operands[0]);
  }
  llvm::erase_if(made[block].branches, [&](const branch& taken) { return taken.guard == terms_.constant(0); });
}

void kernel_reader::read_switch(const CFGBlock* block, const SwitchStmt* cases) {
  const term* value = term_of(cases->getCond());
  const term* none = terms_.constant(1);
  const QualType truth = file_.context.BoolTy;
  for (const auto [index, to] : llvm::enumerate(block->succs())) {
    if (to.getReachableBlock() == nullptr) continue;
    // The last successor is the default, or else what follows the statement.
    const term* guard = none;
    if (index + 1 != block->succ_size()) {
      const auto* label = dyn_cast_or_null<CaseStmt>(to->getLabel());
      guard = label == nullptr || label->caseStmtIsGNURange()
                  ? terms_.unknown()
                  : terms_.arithmetic(BO_EQ, value, constant_or_unknown(label->getLHS()), truth);
      none = terms_.arithmetic(BO_LAnd, none, terms_.negation(guard), truth);
    }
    if (guard != terms_.constant(0)) (*frame_->made)[block].branches.push_back({to, guard, cases->getCond()});
  }
}

void kernel_reader::read_loop(const CFGBlock* header) {
  invocation& made = *frame_->made;
  basic_block& start = made[header];
  const Stmt* loop = nullptr;
  for (const CFGBlock* from : header->preds()) {
    if (from != nullptr && made[from].order >= start.order && from->getLoopTarget() != nullptr)
      loop = from->getLoopTarget();
  }
  const Expr* condition = nullptr;
  if (const auto* counted = dyn_cast_or_null<ForStmt>(loop)) condition = counted->getCond();
  if (const auto* before = dyn_cast_or_null<WhileStmt>(loop)) condition = before->getCond();
  if (const auto* after = dyn_cast_or_null<DoStmt>(loop)) condition = after->getCond();
  if (!isa_and_nonnull<ForStmt, WhileStmt, DoStmt>(loop)) return;

  const term* first_test = condition != nullptr ? term_of(condition) : terms_.constant(1);
  const term* second_test = first_test;
  const std::optional<loop_counter> counted = isa<ForStmt>(loop) ? counter_of(cast<ForStmt>(loop)) : std::nullopt;
  if (const term* counter = counted ? load_tracked(address_of(counted->variable)) : nullptr;
      counter != nullptr && counter->is(term_kind::counter)) {
    const term* first = counter->operands[0];
    const term* step = counted->step != nullptr ? term_of(counted->step) : terms_.constant(1);
    const term* second = terms_.arithmetic(counted->operation, first, step, counted->variable->getType());
    const term* end = end_of_count(first_test, counter, terms_);
    second_test = terms_.replaced(first_test, counter, second);
    first_test = terms_.replaced(first_test, counter, first);
    if ((first->depends & depends_on::thread) != 0 && counted->operation == BO_Add) {
      made.thread_loops.push_back({cast<ForStmt>(loop), first, step, end});
    }
  }
  const bool tests_here = header->getTerminatorStmt() == loop && !isa<DoStmt>(loop);
  start.loop_body = tests_here ? header->succ_begin()->getReachableBlock() : header;
  start.is_entered = is_meant_to_pass(first_test);
  start.repeats = start.is_entered && is_meant_to_pass(second_test);
}

}  // namespace mathdx::plugin
