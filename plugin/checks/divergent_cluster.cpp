// [mathdx-divergent-cluster]: the blocks of a cluster construct their tiles together, so each must do so equally often.
#include "checks/checks.hpp"
#include "model/arrivals.hpp"

namespace mathdx::plugin {
namespace {

bool takes_tile_in_cluster(const event& call) { return call.is("product.get_tile") && call.product->cluster > 1; }

}  // namespace

void check_divergent_cluster(reporter& report, const kernel& checked) {
  if (llvm::none_of(checked.events, takes_tile_in_cluster) || !branches_on(checked, depends_on::block_index)) return;
  for (int guess = 0; guess < trial::count; ++guess) {
    thread_values values(checked, {guess, /*of_conditions=*/true, /*across_blocks=*/true});
    const arrivals found(checked, values, true, takes_tile_in_cluster);
    // Blocks may construct their tiles in different branches.
    llvm::BitVector in_some_branch(values.lanes());
    for (const arrival& one : found.all()) {
      if (!one.lanes.all()) in_some_branch |= one.lanes;
    }
    for (const arrival& one : found.all()) {
      const int blocks = one.call->product->cluster;
      for (int first = 0; first < values.lanes(); first += blocks) {
        const std::optional<split> parted = split_within(one.lanes, first, first + blocks);
        if (!parted || !split_within(in_some_branch, first, first + blocks)) continue;
        std::vector<note> notes;
        if (const Expr* cause = found.cause(one, *parted)) {
          const auto [low, high] = std::minmax(parted->arrives, parted->stays_away);
          notes.push_back({cause->getBeginLoc(), formatv("this can differ between blocks {0} and {1}", low, high)});
        }
        return report.error_unless_silenced(checked.finding_at(
            found.shown(one), "divergent-cluster",
            formatv("the {0} blocks of a cluster must call 'get_tile' equally often; call it once in every block and "
                    "move it with reset_tile, since a tile outside the product does nothing",
                    blocks),
            notes));
      }
    }
  }
}

}  // namespace mathdx::plugin
