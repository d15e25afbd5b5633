// What a kernel's probes tell `launch` about its body. <mathdx/abi/kernel_flags.hpp> says what each bit means.
#include "model/body_facts.hpp"

#include <mathdx/abi/kernel_flags.hpp>

#include "base/library.hpp"
#include "model/calls.hpp"
#include "model/hidden_writes.hpp"
#include "model/intrinsics.hpp"
#include "model/labels.hpp"
#include "model/parameter_flow.hpp"
#include "model/tile_stores.hpp"

namespace mathdx::plugin {
namespace {

std::vector<step> own_steps(const routine_list& reached) {
  std::vector<step> steps;
  for (const routine* code : reached) {
    if (!code->is_library) llvm::append_range(steps, code->steps);
  }
  return steps;
}

// Code that takes all of blockIdx or gridDim as a dim3, as cooperative groups do, does not show which axis it uses.
bool relies_on_grid(const routine_list& reached) {
  constexpr unsigned all_axes = 7, some_axis = 8;
  llvm::DenseMap<const routine*, grid_reads> summaries;
  for (const routine* code : reached) {
    grid_reads all;
    for (const step& one : code->steps) {
      for (const grid_reads reads : {grid_reads_at(one), summaries.lookup(one.callee)}) {
        all = {all.index | reads.index, all.extent | reads.extent};
      }
    }
    if (code->function->getReturnType()->isRecordType()) {
      if (all.index == all_axes) all.index = some_axis;
      if (all.extent == all_axes) all.extent = some_axis;
    }
    summaries[code] = all;
  }
  const auto [index, extent] = summaries.lookup(reached.back());
  return extent == 0 ? index != 0 : (extent & some_axis) == 0 && (index & all_axes & ~extent) != 0;
}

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

// The library reads it too, through the same functions of Clang's header.
bool reads_block(const routine* code) {
  const auto reads = [](const step& one) {
    const auto index = builtin_index(one.callee != nullptr ? one.callee->function : nullptr);
    return grid_reads_at(one).index != 0 || (index && index->variable == "blockIdx");
  };
  return !code->is_library && !builtin_index(code->function) && llvm::any_of(code->steps, reads);
}

bool passes_load_functor(const step& call) {
  if (operation_at(call) != "product.for_each_tile") return false;
  return llvm::any_of(call.callee->function->parameters().drop_front(2), [](const ParmVarDecl* functor) {
    return !is_ours(functor->getType().getNonReferenceType()->getAsEnumDecl(), "unchanged_t");
  });
}

// Each is a sign that the kernel knows its reduction to be a part of the row's.
bool combines_tiles(const step& one) {
  if (const auto* member = dyn_cast_or_null<MemberExpr>(one.statement)) {
    const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
    return field != nullptr && field->getName() == "col" && label_of(field->getParent()) == "tile";
  }
  const StringRef operation = operation_at(one);
  const bool stores_combining =
      operation == "vector.store" && arguments_at(one).size() > 2 && !arguments_at(one).back()->isDefaultArgument();
  return operation == "vector.for_each" || stores_combining || is_atomic(one);
}

// Where a vector is loaded from says nothing about the reduction.
bool knows_of_parts(ArrayRef<step> steps) {
  llvm::SetVector<const Stmt*> in_loads;
  for (const step& one : steps) {
    if (operation_at(one) == "vector.load") in_loads.insert(one.statement);
  }
  for (std::size_t next = 0; next < in_loads.size(); ++next) {
    if (in_loads[next] != nullptr) in_loads.insert_range(in_loads[next]->children());
  }
  return llvm::any_of(steps, [&](const step& one) { return combines_tiles(one) && !in_loads.contains(one.statement); });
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
  return !reduced.empty() && !knows_of_parts(steps) && !carries_rows_across_tiles(steps) &&
         llvm::any_of(whole_row_accumulators(sema, steps), [&](const auto* type) { return reduced.contains(type); });
}

}  // namespace

const FunctionDecl* kernel_of_probe(const FunctionDecl* probe) {
  const TemplateArgument& named = probe->getTemplateSpecializationArgs()->get(0);
  return named.getKind() == TemplateArgument::Declaration ? named.getAsDecl()->getAsFunction() : nullptr;
}

std::array<unsigned, 2> body_facts_of(session& unit, const FunctionDecl* kernel) {
  const routine_list reached = unit.calls.reached_from(kernel);
  const std::vector<step> steps = own_steps(reached);
  unsigned flags = 0;
  if (llvm::any_of(steps, [](const step& one) { return operation_at(one) == "product.get_tile"; })) {
    flags |= detail::chooses_tiles;
    if (relies_on_grid(reached)) flags |= detail::needs_grid;
  }
  if (llvm::any_of(steps, passes_load_functor)) flags |= detail::transforms_inputs;
  if (llvm::any_of(reached, reads_block)) flags |= detail::reads_block_index;
  if (may_repeat_pipeline(reached)) flags |= detail::repeats_pipeline;
  if (may_observe_stores(unit.sema, reached)) flags |= detail::observes_stores;
  if (takes_tile_for_row(unit.sema, steps)) flags |= detail::reduces_whole_rows;
  if (may_hide_writes(reached)) flags |= detail::hides_writes;
  return {flags, views_of_tiles(reached)};
}

}  // namespace mathdx::plugin
