#include "model/reductions.hpp"

#include "base/library.hpp"
#include "model/calls.hpp"
#include "model/intrinsics.hpp"
#include "model/labels.hpp"

namespace mathdx::plugin {
namespace {

bool has_whole_rows(Sema& sema, const step& call) {
  const auto* product = dyn_cast<CXXRecordDecl>(call.callee->function->getDeclContext());
  return product != nullptr && member_value(sema, sema.Context.getCanonicalTagType(product), "whole_rows") == 1;
}

// The accumulators that pipelines with whole_rows fill. A slice of one has another type.
std::set<const CXXRecordDecl*> whole_row_accumulators(Sema& sema, ArrayRef<step> steps) {
  std::set<const CXXRecordDecl*> accumulators, tiles;
  llvm::SetVector<const routine*> toward_epilogues;
  for (const step& one : steps) {
    const StringRef operation = operation_at(one);
    if (operation == "product.for_each_tile" && has_whole_rows(sema, one)) toward_epilogues.insert(one.callee);
    if (operation == "product.get_tile" && has_whole_rows(sema, one)) {
      tiles.insert(labelled_class(one.callee->function->getReturnType()));
    }
  }
  const auto add_parameters = [&](const routine* code) {
    for (const ParmVarDecl* parameter : code->function->parameters()) {
      if (kind_of(parameter->getType()) == "accumulator") accumulators.insert(labelled_class(parameter->getType()));
    }
  };
  for (std::size_t next = 0; next < toward_epilogues.size(); ++next) {
    const routine* code = toward_epilogues[next];
    if (code->is_library) {
      toward_epilogues.insert_range(code->callees);
    } else {
      add_parameters(code);
    }
  }
  for (const step& one : steps) {
    if (operation_at(one) != "tile.execute") continue;
    if (tiles.contains(dyn_cast<CXXRecordDecl>(one.callee->function->getDeclContext()))) add_parameters(one.callee);
  }
  return accumulators;
}

// Each is a sign that the kernel knows its reduction to be a part of the whole.
bool combines_tiles(const step& one, StringRef place) {
  if (const auto* member = dyn_cast_or_null<MemberExpr>(one.statement)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    return field != nullptr && field->getName() == place && label_of(field->getParent()) == "tile";
  }
  const StringRef operation = operation_at(one);
  const bool stores_combining = (operation == "vector.store" && arguments_at(one).size() > 2) ||
                                (operation == "accumulator.store" && arguments_at(one).size() > 1);
  return operation == "vector.for_each" || stores_combining || is_atomic(one);
}

// A loop that moves its tile beside a running row vector joins the parts itself.
bool carries_rows_across_tiles(ArrayRef<step> steps) {
  const auto calls = [&](StringRef name) {
    return llvm::any_of(steps, [&](const step& one) { return operation_at(one) == name; });
  };
  return calls("tile.reset_tile") && calls("product.make_row_vector");
}

const CXXRecordDecl* class_of_object(const step& call) {
  const Expr* object = object_at(call);
  if (object == nullptr) return nullptr;
  const QualType type = object->IgnoreParenImpCasts()->getType();
  return labelled_class(type->isPointerType() ? type->getPointeeType() : type);
}

}  // namespace

bool knows_of_parts(ArrayRef<step> steps, StringRef place) {
  // Where a vector is loaded from says nothing about the reduction.
  llvm::SetVector<const Stmt*> in_loads;
  for (const step& one : steps) {
    if (operation_at(one) == "vector.load") in_loads.insert(one.statement);
  }
  for (std::size_t next = 0; next < in_loads.size(); ++next) {
    if (in_loads[next] != nullptr) in_loads.insert_range(in_loads[next]->children());
  }
  return llvm::any_of(steps,
                      [&](const step& one) { return combines_tiles(one, place) && !in_loads.contains(one.statement); });
}

bool takes_tile_for_row(Sema& sema, ArrayRef<step> steps) {
  llvm::SetVector<const CXXRecordDecl*> reduced;
  std::multimap<const CXXRecordDecl*, const CXXRecordDecl*> mapped_from;
  for (const step& one : steps) {
    if (operation_at(one) == "accumulator.reduce_rows") reduced.insert(class_of_object(one));
    if (operation_at(one) == "accumulator.map") {
      mapped_from.emplace(labelled_class(one.callee->function->getReturnType()), class_of_object(one));
    }
  }
  // What `map` gives has the rows of what it was given.
  for (std::size_t next = 0; next < reduced.size(); ++next) {
    reduced.insert_range(llvm::make_second_range(llvm::make_range(mapped_from.equal_range(reduced[next]))));
  }
  return !reduced.empty() && !knows_of_parts(steps, "col") && !carries_rows_across_tiles(steps) &&
         llvm::any_of(whole_row_accumulators(sema, steps), [&](const auto* type) { return reduced.contains(type); });
}

}  // namespace mathdx::plugin
