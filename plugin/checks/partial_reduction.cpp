// [mathdx-partial-reduction]: with no 'size', what a tile's reduction covers changes from launch to launch.
#include "base/target.hpp"
#include "checks/checks.hpp"
#include "model/calls.hpp"
#include "model/labels.hpp"
#include "model/placement.hpp"
#include "model/reductions.hpp"

namespace mathdx::plugin {

void check_partial_reduction(session& unit, const FunctionDecl* function) {
  const resolution* resolved = unit.products_of(function);
  const std::optional<architecture> sm = device_target(unit.sema);
  if (resolved == nullptr || !sm || !function->hasAttr<CUDAGlobalAttr>()) return;
  const product& only = resolved->products.front();
  const product_facts facts = only.kind().facts({only.described, place_products(resolved->products, *sm), 0});
  if (!facts.has_forms) return;

  const std::vector<step> steps = own_steps(unit.calls.reached_from(function));
  const auto check = [&](StringRef operation, StringRef place, const char* message) {
    const auto call = llvm::find_if(steps, [&](const step& one) { return operation_at(one) == operation; });
    if (call == steps.end() || knows_of_parts(steps, place)) return;
    finding found{"partial-reduction", cast<Expr>(call->statement)->getExprLoc(), message};
    found.notes = instantiation_notes(function);
    unit.report.error_unless_silenced(found);
  };
  if (!facts.whole_rows) {
    check("accumulator.reduce_rows", "col",
          "'reduce_rows' covers one tile, whose width each launch chooses; add '.whole_rows = true', or combine the "
          "tiles, as v.store(pointer, count, combine::add) does");
  }
  check("accumulator.reduce_cols", "row",
        "'reduce_cols' covers one tile, whose height each launch chooses; combine the tiles, as "
        "v.store(pointer, count, combine::add) does, or give the pipeline a 'size'");
}

}  // namespace mathdx::plugin
