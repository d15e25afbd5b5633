// Gives each expression its term. The CFG lists operands first, so nothing here recurses through the kernel.
#include "model/calls.hpp"
#include "model/kernel_reader.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

// The CFG has no element for these.
const Expr* without_wrappers(const Expr* expression) {
  for (const Expr* outer = nullptr; outer != expression;) {
    outer = expression;
    expression = expression->IgnoreParens();
    if (const auto* full = dyn_cast<FullExpr>(expression)) expression = full->getSubExpr();
    if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(expression)) expression = bound->getSubExpr();
    if (const auto* opaque = dyn_cast<OpaqueValueExpr>(expression); opaque && opaque->getSourceExpr()) {
      expression = opaque->getSourceExpr();
    }
    if (const auto* property = dyn_cast<PseudoObjectExpr>(expression); property && property->getResultExpr()) {
      expression = property->getResultExpr();
    }
  }
  return expression;
}

bool has_size(QualType type) { return !type->isIncompleteType() && type->isObjectType() && type->isConstantSizeType(); }

}  // namespace

void kernel_reader::read_statement(const Stmt* statement) {
  if (const auto* expression = dyn_cast<Expr>(statement)) {
    if (hides_effects(expression)) add_event("unknown", statement);
    if (without_wrappers(expression) != expression) return;
    if (const term* value = evaluate(expression)) frame_->values[expression] = value;
  } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
    const auto* variable = dyn_cast<VarDecl>(*declarations->decl_begin());
    if (variable == nullptr || !variable->hasLocalStorage()) return;
    const term* value = variable->hasInit() ? term_of(variable->getInit()) : terms_.unknown();
    declare(variable, value);
    if (variable->hasInit()) bind(statement, variable->getInit(), frame_->addresses[variable], variable);
  } else if (const auto* exit = dyn_cast<ReturnStmt>(statement); exit != nullptr && exit->getRetValue() != nullptr) {
    const term* value = term_of(exit->getRetValue());
    const term*& result = frame_->made->result;
    result = result == nullptr || result == value ? value : terms_.unknown();
  } else if (const auto* assembly = dyn_cast<AsmStmt>(statement)) {
    ++epoch_;
    if (may_order(assembly)) add_event("unknown", statement);
  }
}

// The CFG leaves out default arguments and initialisers, inherited constructors and the destructors of temporaries.
bool kernel_reader::hides_effects(const Expr* expression) {
  const auto has_effects = [&](const FunctionDecl* function) {
    return function != nullptr && (!file_.functions.label(function).empty() || file_.functions.of(function).effects);
  };
  if (isa<CXXBindTemporaryExpr>(expression)) return has_effects(destructor_of(expression->getType()));
  if (const auto* inherited = dyn_cast<CXXInheritedCtorInitExpr>(expression))
    return has_effects(inherited->getConstructor());
  const Expr* hidden = nullptr;
  if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(expression)) hidden = argument->getExpr();
  if (const auto* member = dyn_cast<CXXDefaultInitExpr>(expression)) hidden = member->getExpr();
  if (hidden == nullptr) return false;
  bool found = false;
  for_each_statement(hidden, [&](const Stmt* inner) {
    if (const auto* call = dyn_cast<CallExpr>(inner)) found |= has_effects(call->getDirectCallee());
    if (const auto* construction = dyn_cast<CXXConstructExpr>(inner))
      found |= has_effects(construction->getConstructor());
  });
  return found;
}

void kernel_reader::declare(const VarDecl* variable, const term* value) {
  if (file_.variables.is_counter(variable) && !file_.variables.may_change(variable)) {
    value = terms_.make({term_kind::counter, 0, {value}});
    frame_->first_counter = value->id;
  }
  frame_->addresses[variable] = variable->getType()->isReferenceType() ? value : new_object(variable, variable, value);
}

// The checks follow a result from its call to the variable that holds it. A copy of it is another thing.
void kernel_reader::bind(const Stmt* at, const Expr* from, const term* address, const VarDecl* variable) {
  if (!from->getType()->isRecordType()) return;
  const Expr* source = from->IgnoreImplicit()->IgnoreParens();
  if (!isa<CallExpr>(source) || source->isGLValue()) return;
  const term* value = term_of(source);
  if (!value->is(term_kind::result) && !value->is(term_kind::reserved)) return;
  event& made = add_event("bind", at);
  made.product = value->product;
  made.object = {source, value, address};
  made.variable = variable;
}

const term* kernel_reader::term_of(const Expr* expression, int depth) {
  expression = without_wrappers(expression);
  if (const term* known = frame_->values.lookup(expression)) return known;
  // In a condition, && and || are branches and have no element.
  const auto* logical = dyn_cast<BinaryOperator>(expression);
  if (logical == nullptr || !logical->isLogicalOp() || depth == 0) {
    return frame_->values[expression] = constant_or_unknown(expression);
  }
  return terms_.arithmetic(logical->getOpcode(), term_of(logical->getLHS(), depth - 1),
                           term_of(logical->getRHS(), depth - 1), logical->getType());
}

const term* kernel_reader::value_of(const Expr* expression) {
  const term* found = term_of(expression);
  const QualType type = expression->getType();
  if (expression->isPRValue() || type->isFunctionType()) return found;
  if (type->isScalarType() && root_of(found)->is(term_kind::global)) {
    if (const auto value = constant_value(expression, file_.context)) return terms_.constant(*value);
  }
  return load(found, type);
}

const term* kernel_reader::constant_or_unknown(const Expr* expression) {
  const bool may_be_number = expression->isPRValue() && expression->getType()->isIntegralOrEnumerationType();
  const std::optional<long long> value = may_be_number ? constant_value(expression, file_.context) : std::nullopt;
  return value ? terms_.constant(*value) : terms_.unknown();
}

// Null for what term_of will find out if it is asked.
const term* kernel_reader::evaluate(const Expr* expression) {
  if (const auto* cast = dyn_cast<CastExpr>(expression)) return evaluate_cast(cast);
  if (const auto* name = dyn_cast<DeclRefExpr>(expression))
    return name->isGLValue() ? address_of(name->getDecl()) : nullptr;
  if (const auto* call = dyn_cast<CallExpr>(expression)) return read_call(call);
  if (const auto* binary = dyn_cast<BinaryOperator>(expression)) return evaluate_binary(binary);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) return evaluate_unary(unary);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression)) return evaluate_element(element);
  if (const auto* construction = dyn_cast<CXXConstructExpr>(expression)) return read_construction(construction);
  if (const auto* member = dyn_cast<MemberExpr>(expression)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    if (field == nullptr) return isa<VarDecl>(member->getMemberDecl()) ? address_of(member->getMemberDecl()) : nullptr;
    return member->isGLValue() ? field_of(term_of(member->getBase()), field) : nullptr;
  }
  if (const auto* temporary = dyn_cast<MaterializeTemporaryExpr>(expression)) {
    return new_object(temporary, nullptr, term_of(temporary->getSubExpr()));
  }
  if (isa<CXXThisExpr>(expression)) {
    const FieldDecl* captured = frame_->captured_this;
    if (captured == nullptr) return frame_->self;
    const term* field = field_of(frame_->self, captured);
    return captured->getType()->isPointerType() ? load(field, captured->getType()) : field;
  }
  if (const auto* either = dyn_cast<ConditionalOperator>(expression)) {
    const term* condition = term_of(either->getCond());
    if (condition->is(term_kind::constant))
      return term_of(condition->number != 0 ? either->getTrueExpr() : either->getFalseExpr());
    return terms_.make(
        {term_kind::choice, 0, {condition, term_of(either->getTrueExpr()), term_of(either->getFalseExpr())}});
  }
  term record{term_kind::record};
  if (const auto* lambda = dyn_cast<LambdaExpr>(expression)) {
    for (const Expr* one : lambda->capture_inits())
      record.operands.push_back(one != nullptr ? term_of(one) : terms_.unknown());
    return terms_.make(record);
  }
  const auto* list = dyn_cast<InitListExpr>(expression);
  if (list == nullptr || list->getNumInits() == 0) return nullptr;
  if (list->isTransparent()) return term_of(list->getInit(0));
  const CXXRecordDecl* type = list->getType()->getAsCXXRecordDecl();
  if (type != nullptr && (type->isUnion() || type->getNumBases() != 0)) return nullptr;
  for (const Expr* one : list->inits()) record.operands.push_back(one != nullptr ? term_of(one) : terms_.unknown());
  return terms_.make(record);
}

const term* kernel_reader::evaluate_cast(const CastExpr* cast) {
  const Expr* operand = cast->getSubExpr();
  switch (cast->getCastKind()) {
    case CK_LValueToRValue: return value_of(operand);
    case CK_IntegralCast:
    case CK_IntegralToBoolean: return terms_.converted(term_of(operand), cast->getType());
    case CK_NoOp:
    case CK_BitCast:
    case CK_ArrayToPointerDecay:
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion: return term_of(operand);
    case CK_FunctionToPointerDecay: return operand->isGLValue() ? term_of(operand) : nullptr;
    default: return nullptr;
  }
}

const term* kernel_reader::evaluate_unary(const UnaryOperator* unary) {
  const term* operand = term_of(unary->getSubExpr());
  const QualType type = unary->getType();
  if (unary->isIncrementDecrementOp()) {
    const term* before = load(operand, type);
    store(operand, terms_.arithmetic(unary->isIncrementOp() ? BO_Add : BO_Sub, before, terms_.constant(1), type));
    return unary->isPrefix() ? operand : before;
  }
  switch (unary->getOpcode()) {
    case UO_AddrOf:
    case UO_Deref:
    case UO_Plus: return operand;
    case UO_Minus: return terms_.arithmetic(BO_Sub, terms_.constant(0), operand, type);
    case UO_Not: return terms_.arithmetic(BO_Xor, operand, terms_.constant(-1), type);
    case UO_LNot: return terms_.negation(operand);
    default: return nullptr;
  }
}

const term* kernel_reader::evaluate_binary(const BinaryOperator* binary) {
  const term* left = term_of(binary->getLHS());
  const term* right = term_of(binary->getRHS());
  const QualType type = binary->getType();
  BinaryOperatorKind operation = binary->getOpcode();
  if (operation == BO_Comma) return right;
  if (binary->isAssignmentOp()) {
    // A compound assignment may compute in a wider type than that of its result.
    const auto* compound = dyn_cast<CompoundAssignOperator>(binary);
    if (compound != nullptr && type->isPointerType()) {
      right = advanced(load(left, type), right, type->getPointeeType(), operation == BO_SubAssign ? -1 : 1);
    } else if (compound != nullptr) {
      operation = BinaryOperator::getOpForCompoundAssignment(operation);
      const QualType wide = compound->getComputationResultType();
      right =
          terms_.converted(terms_.arithmetic(operation, terms_.converted(load(left, type), wide), right, wide), type);
    }
    store(left, right);
    return left;
  }
  if (!type->isPointerType()) return terms_.arithmetic(operation, left, right, type);
  if (!binary->getLHS()->getType()->isPointerType()) std::swap(left, right);
  return advanced(left, right, type->getPointeeType(), operation == BO_Sub ? -1 : 1);
}

const term* kernel_reader::advanced(const term* pointer, const term* count, QualType pointee, int sign) {
  if (!has_size(pointee)) return terms_.unknown();
  const term* size = terms_.constant(sign * file_.context.getTypeSizeInChars(pointee).getQuantity());
  return terms_.offset(pointer, terms_.arithmetic(BO_Mul, count, size, file_.context.LongLongTy));
}

// A local array of tensors or pointers is followed like a struct.
const term* kernel_reader::evaluate_element(const ArraySubscriptExpr* element) {
  const term* array = term_of(element->getBase());
  const term* index = term_of(element->getIdx());
  const unsigned matters = frame_->made->is_ping_pong() ? depends_on::thread_index
                           : kernel_.has_producer()     ? depends_on::thread
                                                        : 0;
  if ((index->depends & matters) != 0) {
    const ValueDecl* variable = named_variable(element->getBase()->IgnoreImpCasts());
    if (const auto* type = variable != nullptr ? file_.context.getAsConstantArrayType(variable->getType()) : nullptr)
      (*frame_->made)[frame_->block].thread_elements.push_back({element, index, type->getSExtSize()});
  }
  const bool is_followed = element->getBase()->IgnoreImpCasts()->getType()->isArrayType() &&
                           (element->getType()->isPointerType() || kind_of(element->getType()) == "tensor");
  return is_followed ? terms_.make({term_kind::field, 0, {array, index}}) : advanced(array, index, element->getType());
}

const term* kernel_reader::address_of(const ValueDecl* name) {
  if (const term* own = frame_->addresses.lookup(name)) return own;
  if (const FieldDecl* captured = frame_->captures.lookup(name)) return field_of(frame_->self, captured);
  if (const auto* binding = dyn_cast<BindingDecl>(name)) {
    if (binding->getHoldingVar() != nullptr) return address_of(binding->getHoldingVar());
    const auto* member = dyn_cast_or_null<MemberExpr>(binding->getBinding());
    const auto* field = member != nullptr ? dyn_cast<FieldDecl>(member->getMemberDecl()) : nullptr;
    return field != nullptr ? field_of(address_of(binding->getDecomposedDecl()), field) : terms_.unknown();
  }
  const auto* variable = dyn_cast<VarDecl>(name);
  // A lambda reads the constants around it without capturing them.
  const bool is_local =
      variable != nullptr && variable->hasLocalStorage() && !variable->isUsableInConstantExpressions(file_.context);
  if (is_local || name->getType()->isReferenceType()) return terms_.unknown();
  return terms_.make({.kind = term_kind::global, .declaration = name->getCanonicalDecl()});
}

const term* kernel_reader::field_of(const term* address, const FieldDecl* field) {
  const term* found = terms_.make({.kind = term_kind::field, .operands = {address}, .declaration = field});
  if (!field->getType()->isReferenceType()) return found;
  const term* bound = load_tracked(found);
  return bound != nullptr ? bound : terms_.unknown();
}

// An object's `number` says whether it may change.
const term* kernel_reader::new_object(const void* identity, const VarDecl* variable, const term* value) {
  const term* address = terms_.make(
      {.kind = term_kind::object, .number = file_.variables.may_change(identity) ? 1 : 0, .declaration = variable});
  contents_[address] = {value, epoch_, value->is(term_kind::constant)};
  return address;
}

const term* kernel_reader::load(const term* address, QualType type) {
  if (type->isArrayType()) return address;
  if (address->is(term_kind::global) && kind_of(type) == "product") {
    return terms_.make({.kind = term_kind::product, .declaration = address->declaration});
  }
  // An array's address is also that of its first element, and a pointer may have been cast.
  const auto* variable = address->is(term_kind::object) ? cast_or_null<VarDecl>(address->declaration) : nullptr;
  const bool is_other_type = variable != nullptr && !file_.context.hasSameUnqualifiedType(variable->getType(), type) &&
                             !(type->isRecordType() && variable->getType()->isRecordType());
  if (const term* tracked = is_other_type ? nullptr : load_tracked(address)) return tracked;
  if (frame_->in_loop || !type->isIntegralOrEnumerationType()) return terms_.unknown();
  return terms_.make({.kind = term_kind::loaded, .operands = {address}, .depends = depends_on::run_time});
}

// Null outside local variables.
const term* kernel_reader::load_tracked(const term* address) {
  if (address->is(term_kind::object)) {
    content& held = contents_[address];
    if (address->number != 0 && held.epoch != epoch_) {
      held.value = held.began_constant ? terms_.make({}) : terms_.unknown();
      held.epoch = epoch_;
    }
    return held.value;
  }
  const term* whole = address->is(term_kind::field) ? load_tracked(address->operands[0]) : nullptr;
  const auto* field = cast_or_null<FieldDecl>(whole != nullptr ? address->declaration : nullptr);
  if (whole == nullptr || whole->is(term_kind::result)) return nullptr;
  if (field != nullptr && (field->isMutable() || field->isBitField() || field->getParent()->isUnion())) return nullptr;
  const term* index = field != nullptr ? terms_.constant(field->getFieldIndex()) : address->operands[1];
  if (whole->is(term_kind::record) && index->is(term_kind::constant)) {
    return index->number >= 0 && std::cmp_less(index->number, whole->operands.size()) ? whole->operands[index->number]
                                                                                      : nullptr;
  }
  return terms_.make({.kind = term_kind::member, .operands = {whole, index}, .declaration = field});
}

void kernel_reader::store(const term* address, const term* value) {
  const auto* variable = address->is(term_kind::object) ? cast_or_null<VarDecl>(address->declaration) : nullptr;
  if (variable == nullptr || variable->getType()->isArrayType()) {
    ++epoch_;
  } else if (address->number != 0) {
    content& held = contents_[address];
    held.value = value;
    held.epoch = epoch_;
  }
}

}  // namespace mathdx::plugin
