// [mathdx-divergent-cluster]: the blocks of a cluster construct their tiles, or fill a queue, together.
#include "checks/checks.hpp"
#include "model/arrivals.hpp"

namespace mathdx::plugin {
namespace {

bool needs_cluster(const event& call) { return call.takes_tile_in_cluster() || call.shares_tiles_in_cluster(); }

// `rows` is the cluster's extent along y, which the rest of its blocks make up along x.
std::optional<finding> find_parted_blocks(const kernel& checked, int blocks, int rows, StringRef occasion) {
  for (int guess = 0; guess < trial::count; ++guess) {
    thread_values values(checked, {guess, /*of_conditions=*/true, /*across_blocks=*/true, blocks / rows, rows});
    const arrivals found(checked, values, true, needs_cluster);
    // Blocks may construct their tiles in different branches.
    llvm::BitVector in_some_branch(values.lanes());
    for (const arrival& one : found.all()) {
      if (!one.lanes.all()) in_some_branch |= one.lanes;
    }
    const auto name_of = [&](int lane) {
      const xyz<long long> block = values.block_index(lane);
      return rows == 1 ? std::to_string(block.x) : formatv("({0}, {1})", block.x, block.y).str();
    };
    for (const arrival& one : found.all()) {
      for (int first = 0; first < values.lanes(); first += blocks) {
        const std::optional<split> parted = split_within(one.lanes, first, first + blocks);
        if (!parted || !split_within(in_some_branch, first, first + blocks)) continue;
        std::vector<note> notes;
        if (const Expr* cause = found.cause(one, *parted)) {
          const auto [low, high] = std::minmax(parted->arrives, parted->stays_away);
          notes.push_back({cause->getBeginLoc(), formatv("this can differ between blocks {0} and {1}{2}", name_of(low),
                                                         name_of(high), occasion)});
        }
        return checked.finding_at(
            found.shown(one), "divergent-cluster",
            formatv("the {0} blocks of a cluster must call '{1}' equally often; {2}", blocks, one.call->name(),
                    one.call->takes_tile_in_cluster()
                        ? "call it once in every block and move it with reset_tile, since a tile outside the product "
                          "does nothing"
                        : "take the tiles from block_tiles, and let the same values decide in all of them"),
            notes);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

// `launch` takes the shape of the first attribute's cluster where that divides the grid, and else lays it along x.
void check_divergent_cluster(reporter& report, const kernel& checked) {
  const auto first = llvm::find_if(checked.own_products, [](const product_facts* own) { return own->cluster > 1; });
  const auto call = llvm::find_if(checked.events, needs_cluster);
  if (call == checked.events.end() || !branches_on(checked, depends_on::block_index)) return;
  const product_facts& shaped = first != checked.own_products.end() ? **first : *call->product;
  const int rows = checked.reads_block_index.y ? shaped.cluster_n : 1;
  if (const auto found = find_parted_blocks(checked, shaped.cluster, rows, ""))
    return report.error_unless_silenced(*found);
  if (rows == 1) return;
  if (const auto found = find_parted_blocks(checked, shaped.cluster, 1, " of a grid that the cluster does not divide"))
    report.device_warning(*found);
}

}  // namespace mathdx::plugin
