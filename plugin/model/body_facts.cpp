// What a kernel's probes tell `launch` about its body. <mathdx/abi/kernel_flags.hpp> says what each bit means.
#include "model/body_facts.hpp"

#include <mathdx/abi/kernel_flags.hpp>

#include "base/library.hpp"
#include "model/calls.hpp"
#include "model/hidden_writes.hpp"
#include "model/intrinsics.hpp"
#include "model/labels.hpp"
#include "model/parameter_flow.hpp"
#include "model/reductions.hpp"
#include "model/tile_stores.hpp"

namespace mathdx::plugin {
namespace {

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
