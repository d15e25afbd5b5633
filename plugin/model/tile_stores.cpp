// A store to tile.c() may still be in flight when it returns. The library's own calls wait for it, and others do not.
#include "model/tile_stores.hpp"

#include "base/library.hpp"
#include "model/intrinsics.hpp"
#include "model/labels.hpp"
#include "model/register_types.hpp"
#include "model/step_order.hpp"

namespace mathdx::plugin {
namespace {

const Type* bare_type(QualType type) { return type.getNonReferenceType().getCanonicalType().getTypePtr(); }

// Not if it is plainly the address of a variable or of one's own object. `&c[i]` is judged by its `c[i]`.
bool may_point_to_global_memory(const Expr* pointer) {
  pointer = pointer->IgnoreParenCasts();
  if (const auto* unary = dyn_cast<UnaryOperator>(pointer)) return unary->getOpcode() != UO_AddrOf;
  if (!pointer->getType()->isArrayType()) return pointer->getType()->isPointerType() && !isa<CXXThisExpr>(pointer);
  const auto* name = dyn_cast<DeclRefExpr>(pointer);
  return name != nullptr && name->getDecl()->hasAttr<CUDADeviceAttr>() && !name->getDecl()->hasAttr<CUDASharedAttr>();
}

// The types of a kernel's tiles of C, and of their values.
class tiles_of_c {
 public:
  tiles_of_c(Sema& sema, const routine_list& reached) : context_(sema.Context) {
    for (const routine* code : reached) {
      if (code->is_library) continue;
      for (const step& one : code->steps) {
        if (operation_at(one) != "tile.c") continue;
        const QualType tensor = one.callee->function->getReturnType();
        if (!tensors_.insert(bare_type(tensor)).second) continue;
        const auto* value = dyn_cast_or_null<TypedefNameDecl>(find_member(sema, tensor, "value_type"));
        if (value != nullptr) values_.insert(bare_type(value->getUnderlyingType()));
      }
    }
  }

  bool empty() const { return tensors_.empty(); }

  // Any call that takes such a tile and does more than read it. Making a view of it counts, since a store may follow.
  bool is_store(const step& one) const {
    const StringRef operation = operation_at(one);
    return !operation.empty() &&
           !llvm::is_contained({"accumulator.load", "accumulator.transform", "accumulator.map",
                                "accumulator.partition_like_C", "accumulator.make_partition_and_copy"},
                               operation) &&
           llvm::any_of(arguments_at(one),
                        [&](const Expr* argument) { return tensors_.contains(bare_type(argument->getType())); });
  }

  bool is_plain_access(const step& one) const {
    const auto* expression = dyn_cast_or_null<Expr>(one.statement);
    if (expression == nullptr) return false;
    if (one.callee != nullptr) return is_access_by_call(one, expression);
    if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
      const ValueDecl* variable = name->getDecl();
      return !isa<ParmVarDecl>(variable) && variable->getType()->isReferenceType() &&
             values_.contains(bare_type(name->getType()));
    }
    if (const auto* cast = dyn_cast<ExplicitCastExpr>(expression)) {
      return cast->getCastKind() == CK_BitCast && points_to_alias(cast->getSubExpr());
    }
    const Expr* pointer = nullptr;
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression)) pointer = element->getBase();
    if (const auto* unary = dyn_cast<UnaryOperator>(expression); unary != nullptr && unary->getOpcode() == UO_Deref) {
      pointer = unary->getSubExpr();
    }
    if (const auto* member = dyn_cast<MemberExpr>(expression); member != nullptr && member->isArrow()) {
      pointer = member->getBase();
    }
    return pointer != nullptr && may_point_to_global_memory(pointer) &&
           (may_alias(expression->getType()) || points_to_alias(pointer));
  }

 private:
  // As C++ has it, and also a wider struct or vector, such as float4.
  bool may_alias(QualType type) const {
    if (type->isIncompleteType() || type->isPlaceholderType() || !kind_of(type).empty()) return false;
    if (type->isCharType() || type->isStdByteType()) return true;
    return llvm::any_of(values_, [&](const Type* value) {
      // A planar C may be all that names its complex type, which then has no size yet.
      if (value->isIncompleteType()) return type->isRecordType() || type->isVectorType();
      if (type->isIntegerType() && value->isIntegerType()) {
        return context_.getTypeSize(type) == context_.getTypeSize(value);
      }
      return bare_type(type) == value || ((type->isRecordType() || type->isVectorType()) &&
                                          context_.getTypeSize(type) > context_.getTypeSize(value));
    });
  }

  bool points_to_alias(const Expr* argument) const {
    const QualType type = argument->IgnoreParenImpCasts()->getType();
    return may_point_to_global_memory(argument) && may_alias(QualType(type->getPointeeOrArrayElementType(), 0));
  }

  // The library returns a reference to an element of a view or a tensor. Atomics, __ldg and memcpy take a pointer.
  bool is_access_by_call(const step& one, const Expr* call) const {
    const FunctionDecl* callee = one.callee->function;
    if (one.callee->is_library) {
      const Expr* object = object_at(one);
      if (object == nullptr || is_register_kind(kind_of(object->getType()))) return false;
      const auto* proxy = dyn_cast_or_null<ClassTemplateSpecializationDecl>(call->getType()->getAsCXXRecordDecl());
      if (label_of(proxy) == "element") return may_alias(proxy->getTemplateArgs()[0].getAsType());
      return call->isLValue() && may_alias(call->getType());
    }
    const bool copies = callee->getIdentifier() != nullptr && callee->getName() == "memcpy";
    return (copies || callee->getBuiltinID() != 0) &&
           llvm::any_of(arguments_at(one), [&](const Expr* argument) { return points_to_alias(argument); });
  }

  const ASTContext& context_;
  std::set<const Type*> tensors_, values_;
};

// What a step does, with all that it calls.
struct store_effects {
  bool leaves_store = false;
  bool orders = false;
  bool accesses = false;

  void operator|=(const store_effects& other) {
    leaves_store |= other.leaves_store;
    orders |= other.orders;
    accesses |= other.accesses;
  }
};

}  // namespace

bool may_observe_stores(Sema& sema, const routine_list& reached) {
  const tiles_of_c tiles(sema, reached);
  if (tiles.empty()) return false;
  llvm::DenseMap<const routine*, store_effects> summaries;
  for (const routine* code : reached) {
    std::vector<store_effects> at_step;
    store_effects all;
    for (const step& one : code->steps) {
      store_effects effects = summaries.lookup(one.callee);
      if (!code->is_library) {
        // The rest of a cycle may not have been summed up yet.
        const bool recurses = one.callee != nullptr && code->cycle != 0 && one.callee->cycle == code->cycle;
        effects |=
            {tiles.is_store(one), recurses || is_opaque_call(one) || orders_memory(one), tiles.is_plain_access(one)};
      }
      // A fence in one tile's epilogue may publish the tile before it. The loop's end waits.
      if (operation_at(one) == "product.for_each_tile" && std::exchange(effects.leaves_store, false) &&
          effects.orders) {
        return true;
      }
      at_step.push_back(effects);
      all |= effects;
    }
    if (all.leaves_store && !code->is_library) {
      const auto role_of = [&](const step& one) {
        const store_effects& effects = at_step[&one - code->steps.data()];
        return step_role{effects.leaves_store, effects.orders || effects.accesses};
      };
      const step_order order = order_of_steps(*code, role_of, "chosen_tile");
      if (order.is_observed) return true;
      all.leaves_store = order.stays_open;
    }
    summaries[code] = all;
  }
  return false;
}

}  // namespace mathdx::plugin
