// [mathdx-epilogue-product]: two groups run a ping_pong epilogue in turn, but only the first holds what another product
// made outside it, and only the first belongs to a cooperative pipeline.
#include "checks/checks.hpp"
#include "model/origins.hpp"

namespace mathdx::plugin {

void check_epilogue_product(reporter& report, const kernel& checked) {
  if (!checked.has_ping_pong()) return;
  const origins made(checked);
  // [mathdx-unplaced] judges the products that are not the kernel's own.
  const auto has_one_group = [&](const product_facts* product) { return checked.owns(product) && !product->ping_pong; };
  llvm::DenseSet<const void*> reported;  // pipelined products, and the calls that made objects
  for (const event& call : checked.events) {
    ++checked.work;
    if (!call.owner->is_ping_pong() || call.is({"bind", "product.extra_shared"})) continue;
    const note passed{call.owner->epilogue->location(), "the epilogue is passed here"};
    if (has_one_group(call.product) && call.product->pipelined) {
      // [mathdx-memory-claim] refuses a pipeline in any epilogue.
      if (!reported.insert(call.product).second || call.is_pipeline()) continue;
      report.error_unless_silenced(checked.finding_at(
          call, "epilogue-product",
          formatv("'{0}' belongs to a cooperative pipeline, which has only the first of the two groups that run a "
                  "ping_pong epilogue in turn; use {1} here, or give both products one schedule",
                  call.name(), checked.quoted(call.owner->epilogue->object.written, "the epilogue's own product")),
          {passed}));
      continue;
    }
    const auto judge = [&](const argument& used) {
      const event* source = made.of(used);
      if (source == nullptr || source->owner->is_ping_pong() || !has_one_group(source->product)) return;
      if (reported.contains(source->product) || !reported.insert(source).second) return;
      report.error_unless_silenced(checked.finding_at(
          call.owner, used.written, "epilogue-product",
          formatv("two groups run a ping_pong epilogue in turn, but only the first holds {0}, which another product "
                  "made outside it; make it inside the epilogue, or use '.schedule = cooperative'",
                  checked.quoted(used.written, "this")),
          {{source->location(), "it is made here"}, passed}));
    };
    judge(call.object);
    llvm::for_each(call.arguments, judge);
  }
}

}  // namespace mathdx::plugin
