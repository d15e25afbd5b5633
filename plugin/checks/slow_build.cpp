// [mathdx-slow-build]: the compiler's flags, and not the descriptor, keep a product from its speed.
#include <mathdx/core/architecture.hpp>

#include "base/target.hpp"
#include "checks/checks.hpp"
#include "model/placement.hpp"

namespace mathdx::plugin {
namespace {

// What the product would gain on `better`, in words.
std::string gains_on(ArrayRef<product> products, int index, architecture sm, architecture better) {
  const product& one = products[index];
  if (!one.kind().faults_alone(one.described, better).empty()) return {};
  const detail::kernel_placement now = place_products(products, sm);
  const detail::kernel_placement then = place_products(products, better);
  const product_facts facts = one.kind().facts({one.described, now, index});
  const bool gains_tma = (facts.pipelined || facts.queue_depth > 0) && detail::has(better, detail::capability::tma);
  const bool gains_wgmma = !facts.is_queue && one.kind().explain({one.described, now, index}).instruction !=
                                                  one.kind().explain({one.described, then, index}).instruction;
  return gains_tma && gains_wgmma ? "WGMMA and TMA" : gains_tma ? "TMA" : gains_wgmma ? "WGMMA" : "";
}

}  // namespace

void check_generic_target(session& unit) {
  const std::optional<architecture> sm = device_target(unit.sema);
  if (!sm) return;
  const architecture better = detail::specific_form(*sm);
  if (detail::facts_of(static_cast<int>(better)).can.bits == detail::facts_of(static_cast<int>(*sm)).can.bits) return;
  for (const auto& [function, resolved] : unit.functions) {
    for (const auto [index, one] : llvm::enumerate(resolved->products)) {
      const std::string gains = gains_on(resolved->products, static_cast<int>(index), *sm, better);
      if (gains.empty()) continue;
      unit.report.build_warning(
          {"slow-build", one.spelling.at,
           formatv("built for {0}, this {3} loses {1}; build for {2} instead, which runs on the same GPUs",
                   detail::name_of(*sm), gains, detail::name_of(better), one.kind().words.noun)});
      break;
    }
  }
}

// Unlike nvcc, Clang does not optimise device code unless it is told to. With -O0 or -g that is taken as meant.
void check_optimisation(session& unit, const CodeGenOptions& options) {
  if (unit.functions.empty() || !reports_warnings(unit.sema) || options.OptimizationLevel > 0 ||
      llvm::is_contained(options.CommandLineArgs, "-O0") ||
      options.getDebugInfo() != llvm::codegenoptions::NoDebugInfo) {
    return;
  }
  unit.report.build_warning({"slow-build", unit.functions.front().second->products.front().spelling.at,
                             "with no -O flag Clang does not optimise, so accumulators lie in local memory; add -O3"});
}

}  // namespace mathdx::plugin
