// Turns calls into events. The library's are known by their labels, and the user's own are read in their turn.
#include "model/calls.hpp"
#include "model/kernel_reader.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

const FunctionDecl* function_at(const term* address) {
  return address->is(term_kind::global) ? dyn_cast<FunctionDecl>(address->declaration) : nullptr;
}

}  // namespace

event& kernel_reader::add_event(StringRef label, const Stmt* at, const FunctionDecl* callee) {
  invocation& owner = *frame_->made;
  event& made = kernel_.events.emplace_back(operation_labelled(label), at, callee, &owner);
  made.index = kernel_.events.size();
  made.first_term = terms_.count();
  owner[frame_->block].events.push_back(&made);
  owner.events.push_back(&made);
  return made;
}

argument kernel_reader::argument_of(const Expr* expression) {
  if (expression->getType()->isPointerType() && expression->isPRValue()) {
    return {expression, term_of(expression), nullptr};
  }
  return {expression, value_of(expression), expression->isGLValue() ? term_of(expression) : nullptr,
          kind_of(expression->getType())};
}

const term* kernel_reader::read_call(const CallExpr* call) {
  const FunctionDecl* callee = call->getDirectCallee();
  const auto [object, arguments] = operands_of(call);
  if (callee == nullptr) callee = function_at(term_of(call->getCallee()));
  if (callee == nullptr || is_virtual(callee)) {
    ++epoch_;
    const term_kind target = term_of(call->getCallee())->kind;
    add_event("unknown", call).stays_a_call = callee == nullptr && target == term_kind::uniform;
    return nullptr;
  }
  // A launch, as from a lambda that counts as device code too. The kernel is read for itself.
  if (callee->hasAttr<CUDAGlobalAttr>()) return nullptr;
  if (is_cast_function(callee)) return term_of(arguments[0]);
  if (const term* index = read_index(call)) return index;
  if (callee->getOverloadedOperator() == OO_Equal && object != nullptr &&
      (callee->isTrivial() || file_.functions.is_library(callee))) {
    store(term_of(object), value_of(arguments[0]));
    bind(call, arguments[0], term_of(object), nullptr);
    return term_of(object);
  }

  const StringRef label = file_.functions.label(callee);
  if (file_.functions.is_library(callee)) {
    if (!label.empty() && call->getDirectCallee() != nullptr) return call_library(call, label);
    if (!label.empty()) add_event("unknown", call, callee);
    // A tensor's pointer, or the tensor itself for a structured binding.
    const bool gives_itself = object != nullptr && arguments.empty() && kind_of(object->getType()) == "tensor" &&
                              (call->getType()->isPointerType() || kind_of(call->getType()) == "tensor");
    if (gives_itself && call->isPRValue()) return value_of(object);
    // The extents of a kernel's pipeline or source.
    const bool is_extent = object != nullptr && arguments.empty() && call->getType()->isIntegerType() &&
                           llvm::is_contained({"pipeline", "source"}, kind_of(object->getType()));
    return is_extent ? terms_.make({.kind = term_kind::uniform, .depends = depends_on::run_time}) : nullptr;
  }
  if (!label.empty()) {
    ++epoch_;
    const bool is_undefined =
        label == "unknown" && callee->getBuiltinID() == 0 && !callee->hasBody() && is_users(callee);
    add_event(label, call, callee).stays_a_call = label == "external" || is_undefined;
    return nullptr;
  }
  // The body that the plugin writes is one `execute`.
  if (const resolution* own = file_.unit.products_of(callee); own != nullptr && own->products.front().name.empty()) {
    event& made = add_event("product.execute", call, callee);
    made.product = file_.facts(labelled_class(file_.attributes_of(callee->getDefinition()).front()->getType()));
    for (const Expr* one : arguments) made.arguments.push_back(argument_of(one));
    return nullptr;
  }
  return call_helper(call, callee, object != nullptr ? term_of(object) : nullptr, arguments);
}

const term* kernel_reader::read_index(const CallExpr* call) {
  const std::optional<index_read> read = builtin_index(call->getDirectCallee());
  if (!read) return nullptr;
  const auto along = [&](auto& extents) -> auto& {
    return read->axis == 0 ? extents.x : read->axis == 1 ? extents.y : extents.z;
  };
  if (read->variable == "threadIdx") {
    along(kernel_.reads_thread_index) = true;
    return terms_.make({.kind = term_kind::thread_index, .number = read->axis, .depends = depends_on::thread_index});
  }
  if (read->variable == "blockIdx") {
    along(kernel_.reads_block_index) = true;
    return terms_.make({.kind = term_kind::block_index,
                        .number = read->axis,
                        .depends = depends_on::block_index | depends_on::run_time});
  }
  if (read->variable == "gridDim")
    return terms_.make({.kind = term_kind::grid_extent, .number = read->axis, .depends = depends_on::run_time});
  return terms_.make({term_kind::block_extent, read->axis});
}

const term* kernel_reader::read_construction(const CXXConstructExpr* construction) {
  const CXXConstructorDecl* constructor = construction->getConstructor();
  const bool is_library = file_.functions.is_library(constructor);
  if (constructor->isCopyOrMoveConstructor() && (is_library || !constructor->isUserProvided())) {
    return value_of(construction->getArg(0));
  }
  if (!is_library)
    call_helper(construction, constructor, nullptr, {construction->getArgs(), construction->getNumArgs()});
  return nullptr;
}

void kernel_reader::read_destruction(const Stmt* at, QualType type, const term* address) {
  const FunctionDecl* destructor = destructor_of(file_.context.getBaseElementType(type));
  if (destructor == nullptr) return;
  // Members are destroyed too, and may be queues.
  if (file_.functions.is_library(destructor) || !destructor->isUserProvided() || !destructor->hasBody()) {
    add_event("unknown", at);
  } else {
    call_helper(at, destructor, address, {});
  }
}

const term* kernel_reader::call_helper(const Stmt* at, const FunctionDecl* callee, const term* self,
                                       ArrayRef<const Expr*> arguments) {
  SmallVector<const term*> given;
  unsigned depends = 0;
  for (const Expr* one : arguments) {
    given.push_back(term_of(one));
    depends |= (one->isGLValue() && one->getType()->isIntegerType() ? value_of(one) : given.back())->depends;
  }
  const reach::findings reached = callee->hasBody() ? file_.functions.of(callee) : reach::findings{};
  const QualType type = callee->getReturnType();
  const bool is_traced =
      reached.indices || self != nullptr || (depends & (depends_on::thread | depends_on::block_index)) != 0;
  const bool result_matters =
      type->isIntegralOrEnumerationType() ? is_traced : type->isPointerOrReferenceType() || kind_of(type) == "tensor";
  const bool tests_matter = (frame_->made->is_ping_pong() || kernel_.has_producer()) &&
                            (reached.indices || (depends & depends_on::thread_index) != 0);
  if (!callee->hasBody() || (!reached.effects && !result_matters && !tests_matter)) {
    ++epoch_;
    return nullptr;
  }
  event& made = add_event("helper", at, callee);
  const invocation* run = invoke(callee->getDefinition(), self, given, &made, frame_->made->epilogue);
  ++epoch_;
  if (run == nullptr) {
    if (reached.effects) made.does = operation_labelled("unknown");
    return nullptr;
  }
  made.runs.push_back(run);
  return run->result != nullptr && run->result->newest_symbol < run->first_term ? run->result : nullptr;
}

const term* kernel_reader::call_library(const CallExpr* call, StringRef label) {
  const FunctionDecl* callee = call->getDirectCallee();
  event& made = add_event(label, call, callee);
  auto [object, arguments] = operands_of(call);
  // In mm.shared(), the object is a member of the product.
  if (const auto* member = object != nullptr ? dyn_cast<MemberExpr>(as_written(object)) : nullptr;
      member != nullptr && kind_of(member->getBase()->getType()) == "product") {
    object = member->getBase();
  }
  if (object != nullptr && object->getType()->isPointerType()) {
    const QualType type = object->getType()->getPointeeType();
    made.object = {object, load(term_of(object), type), term_of(object), kind_of(type)};
  } else if (object != nullptr) {
    made.object = argument_of(object);
  }
  for (const Expr* one : arguments) made.arguments.push_back(argument_of(one));

  made.product = file_.facts(dyn_cast<CXXRecordDecl>(callee->getParent()));
  if (made.product == nullptr && object != nullptr) made.product = made.object.value->product;
  for (const argument& one : made.arguments) {
    if (made.product == nullptr && one.is_registers()) made.product = one.value->product;
  }
  if (object != nullptr && made.object.value->is(term_kind::product)) {
    const auto* variable = cast<VarDecl>(made.object.value->declaration);
    const auto* function = dyn_cast<FunctionDecl>(variable->getDeclContext());
    made.is_of_device_function = function != nullptr && !function->hasAttr<CUDAGlobalAttr>() &&
                                 llvm::is_contained(file_.attributes_of(function), variable);
  }
  // Without a buffer a reduction concerns one warp, and a thread clears its own registers.
  const bool finds_buffer =
      made.is("accumulator.reduce_cols") || (made.product != nullptr && !made.product->whole_rows);
  const bool has_buffer =
      made.arguments.size() >= 2 || (made.product != nullptr && made.product->has_forms && finds_buffer);
  if ((made.is({"accumulator.reduce_rows", "accumulator.reduce_cols", "parts.reduce"}) && !has_buffer) ||
      (made.is("clear") && made.arguments[0].kind != "tensor")) {
    made.does.needs = callers::any;
  }
  made.issues_wgmma = file_.functions.of(callee).wgmma;
  run_functors(made);
  return result_of(made);
}

void kernel_reader::run_functors(event& call) {
  for (const auto [index, functor] : llvm::enumerate(call.arguments)) {
    if (!functor.kind.empty()) continue;
    const bool is_epilogue = call.is("product.for_each_tile") && index == 1;
    SmallVector<const FunctionDecl*, 2> bodies = call_operators(functor.written->getType()->getAsCXXRecordDecl());
    if (const FunctionDecl* named = function_at(functor.value); named != nullptr && named->hasBody()) {
      bodies.push_back(named->getDefinition());
    }
    for (const FunctionDecl* body : bodies) {
      if (file_.functions.is_library(body)) continue;
      ++epoch_;
      if (!is_epilogue && !file_.functions.of(body).effects && !frame_->made->is_ping_pong()) continue;
      SmallVector<const term*> given(body->getNumParams());
      for (const auto [parameter, one] : llvm::zip(body->parameters(), given)) {
        if (!is_epilogue) break;
        one = kind_of(parameter->getType()) == "accumulator"
                  ? terms_.make({.kind = term_kind::result, .product = call.product, .source = &call})
                  : terms_.make({.kind = term_kind::uniform, .product = call.product, .depends = depends_on::run_time});
        if (parameter->getType()->isReferenceType()) one = new_object(parameter, nullptr, one);
      }
      const term* self = functor.address != nullptr ? functor.address : new_object(body, nullptr, functor.value);
      const invocation* run = invoke(body, self, given, &call, is_epilogue ? &call : frame_->made->epilogue);
      ++epoch_;
      if (run != nullptr) call.runs.push_back(run);
      if (run == nullptr) call.does.orders = ordering::products;
    }
  }
}

const term* kernel_reader::result_of(const event& call) {
  const auto of_arguments = [&](term_kind kind) {
    // Two parts are the same only if their shapes are, which the result's type holds.
    term made{.kind = kind, .type = cast<Expr>(call.at)->getType().getCanonicalType()};
    for (const argument& one : call.arguments) {
      if (one.written->getType()->isScalarType() || !one.kind.empty()) made.operands.push_back(one.value);
    }
    return made;
  };
  if (call.is({"make_tensor", "transpose_view", "conj_transpose_view", "reshape_view", "padded_view", "planar_view"}))
    return call.arguments[0].value;
  if (call.is("matrix_tile")) return terms_.make(of_arguments(term_kind::matrix_tile));
  if (call.is("tensor_tile")) return terms_.make(of_arguments(term_kind::part));
  if (call.is({"queue.front", "queue.at", "factors.inverse"}))
    return terms_.make({.source = &call, .depends = depends_on::run_time});
  if (call.is("accumulator.get_results")) return call.object.address;
  if (call.is("slice") && call.arguments[0].registers() != nullptr) {
    return terms_.make({.kind = term_kind::part,
                        .operands = {call.arguments[0].registers()},
                        .declaration = call.callee,
                        .product = call.product});
  }
  if (call.product == nullptr || cast<Expr>(call.at)->isGLValue()) return nullptr;
  if (call.is("product.extra_shared")) return terms_.make({term_kind::reserved});
  if (call.is({"product.thread_rank", "product.product_index"})) {
    return terms_.make({.kind = call.is("product.thread_rank") ? term_kind::thread_rank : term_kind::product_index,
                        .number = call.owner->groups(),
                        .product = call.product,
                        .depends = depends_on::thread_group});
  }
  if (call.is("product.shared")) {
    term made = of_arguments(term_kind::reserved);
    made.product = call.product;
    made.depends = call.product->scope == per_thread || call.product->has_groups() ? depends_on::thread_group : 0;
    return terms_.make(made);
  }
  const StringRef kind = kind_of(cast<Expr>(call.at)->getType());
  // A symbol, since each round of a loop has factors of its own.
  if (kind == "factors") return terms_.make({.kind = term_kind::uniform, .product = call.product, .source = &call});
  if (!llvm::is_contained({"accumulator", "fragment", "vector", "queue", "turns", "chosen_tile"}, kind)) return nullptr;
  return terms_.make({.kind = term_kind::result, .product = call.product, .source = &call});
}

}  // namespace mathdx::plugin
