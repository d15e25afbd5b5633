#include "model/hidden_writes.hpp"

#include "model/intrinsics.hpp"

namespace mathdx::plugin {
namespace {

// Whether a value of the type leads to a pointer that can write, after at least `least_loads` loads from memory.
bool leads_to_writable_pointer(QualType start, int least_loads) {
  llvm::SetVector<std::pair<const clang::Type*, int>> reached;
  const auto add = [&](QualType type, int loads_left) {
    reached.insert({type.getCanonicalType()->getBaseElementTypeUnsafe(), std::max(loads_left, 0)});
  };
  add(start, least_loads);
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const auto [type, loads_left] = reached[next];
    if (type->isPointerType() || type->isReferenceType()) {
      const QualType target = type->getPointeeType();
      if (loads_left == 0 && !target.isConstQualified() && !target->isFunctionType()) return true;
      add(target, loads_left - 1);
    } else if (const CXXRecordDecl* record = type->getAsCXXRecordDecl(); record != nullptr && record->hasDefinition()) {
      record = record->getDefinition();
      for (const FieldDecl* field : record->fields()) add(field->getType(), loads_left);
      for (const CXXBaseSpecifier& base : record->bases()) add(base.getType(), loads_left);
    }
  }
  return false;
}

// The variable's name in `table[i].x`, `&total` or `*(table + i)`. Any other expression is its own root.
const Expr* root_of_access(const Expr* access) {
  while (true) {
    access = access->IgnoreParens();
    const auto* cast = dyn_cast<CastExpr>(access);
    const auto* unary = dyn_cast<UnaryOperator>(access);
    const auto* sum = dyn_cast<BinaryOperator>(access);
    if (const auto* member = dyn_cast<MemberExpr>(access);
        member != nullptr && isa<FieldDecl>(member->getMemberDecl())) {
      access = member->getBase();
    } else if (const auto* element = dyn_cast<ArraySubscriptExpr>(access)) {
      access = element->getBase();
    } else if (cast != nullptr && cast->getCastKind() != CK_LValueToRValue) {
      access = cast->getSubExpr();
    } else if (unary != nullptr && (unary->getOpcode() == UO_AddrOf || unary->getOpcode() == UO_Deref)) {
      access = unary->getSubExpr();
    } else if (sum != nullptr && sum->isAdditiveOp() && sum->getLHS()->getType()->isPointerType()) {
      access = sum->getLHS();
    } else {
      return access;
    }
  }
}

// It loads a value, or makes a reference or a pointer const.
bool only_reads(const CastExpr* cast) {
  const QualType type = cast->getType();
  if (cast->isGLValue()) return type.isConstQualified();
  return cast->getCastKind() == CK_LValueToRValue ||
         (type->isPointerType() && type->getPointeeType().isConstQualified());
}

const VarDecl* global_named_by(const Stmt* statement) {
  const ValueDecl* named = nullptr;
  if (const auto* name = dyn_cast_or_null<DeclRefExpr>(statement)) named = name->getDecl();
  if (const auto* member = dyn_cast_or_null<MemberExpr>(statement)) named = member->getMemberDecl();
  const auto* variable = dyn_cast_or_null<VarDecl>(named);
  return variable != nullptr && variable->hasGlobalStorage() && !variable->hasAttr<CUDASharedAttr>() ? variable
                                                                                                     : nullptr;
}

bool writes_surface(const step& one) {
  const IdentifierInfo* name = one.callee != nullptr ? one.callee->function->getIdentifier() : nullptr;
  return name != nullptr && name->getName().starts_with("surf") && name->getName().ends_with("write");
}

bool writes_globals_itself(const routine& code) {
  // A cast comes before what it casts.
  llvm::SmallPtrSet<const Stmt*, 32> read;
  for (const step& one : code.steps) {
    if (is_opaque_call(one) || writes_surface(one)) return true;
    if (const auto* cast = dyn_cast_or_null<CastExpr>(one.statement); cast != nullptr && only_reads(cast)) {
      read.insert(root_of_access(cast->getSubExpr()));
    }
    const VarDecl* variable = global_named_by(one.statement);
    if (variable == nullptr) continue;
    const bool is_constant =
        variable->getType().isConstant(variable->getASTContext()) || variable->hasAttr<CUDAConstantAttr>();
    if (leads_to_writable_pointer(variable->getType(), 0) || (!is_constant && !read.contains(one.statement)))
      return true;
  }
  return false;
}

// As in code that rounds an address up.
bool starts_from_pointer(const Expr* integer) {
  llvm::SetVector<const Stmt*> parts;
  parts.insert(integer);
  for (std::size_t next = 0; next < parts.size(); ++next) {
    if (parts[next] == nullptr) continue;
    const auto* cast = dyn_cast<CastExpr>(parts[next]);
    if (cast != nullptr && cast->getCastKind() == CK_PointerToIntegral) return true;
    const auto* name = dyn_cast<DeclRefExpr>(parts[next]);
    const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (variable != nullptr && variable->isLocalVarDecl()) parts.insert(variable->getInit());
    // An index may come from a pointer, though the element that it picks does not.
    if (!isa<ArraySubscriptExpr>(parts[next])) parts.insert_range(parts[next]->children());
  }
  return false;
}

bool makes_writable_pointer(const step& one) {
  const auto* cast = dyn_cast_or_null<CastExpr>(one.statement);
  if (cast == nullptr) return false;
  switch (cast->getCastKind()) {
    case CK_IntegralToPointer:
      return leads_to_writable_pointer(cast->getType(), 0) && !starts_from_pointer(cast->getSubExpr());
    case CK_BitCast: return leads_to_writable_pointer(cast->getType(), 1);
    case CK_LValueBitCast:
    case CK_LValueToRValueBitCast: return leads_to_writable_pointer(cast->getType(), 0);
    default: return false;
  }
}

bool hides_pointers(const ParmVarDecl* parameter) { return leads_to_writable_pointer(parameter->getType(), 1); }

}  // namespace

bool may_hide_writes(const routine_list& reached) {
  const auto hides_itself = [](const routine* code) {
    if (code->is_library) return false;
    // CUDA's headers cast addresses in these ways, but only those that they were given.
    const SourceManager& sources = code->function->getASTContext().getSourceManager();
    return writes_globals_itself(*code) || (!sources.isInSystemHeader(code->function->getLocation()) &&
                                            llvm::any_of(code->steps, makes_writable_pointer));
  };
  return llvm::any_of(reached.back()->function->parameters(), hides_pointers) || llvm::any_of(reached, hides_itself);
}

}  // namespace mathdx::plugin
