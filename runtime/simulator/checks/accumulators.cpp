// Follows accumulators in flight through moves, which compilers emit freely and ptxas removes.
#include "checks/accumulators.hpp"

#include "checks/report.hpp"
#include "machine/block.hpp"

namespace sim {
namespace {

constexpr u32 register_bytes = warp_size * sizeof(u32);

bool is_tracked(operand place) { return !place.constant && place.bytes > 1; }

}  // namespace

void mark_accumulators(warp& by, operands registers) {
  by.wgmma_latest = by.wgmma_committed + 1;
  by.wgmma_group_of.resize((by.code->register_bytes / register_bytes) + 1);
  for (const operand each : registers) by.wgmma_group_of[each.offset / register_bytes] = by.wgmma_latest;
}

void check_accumulators(warp& by) {
  const origin& from = by.code->origins[by.pc - 1];
  if (from.role == origin::accumulates) return;
  u32 group = 0;
  for (const operand each : from.reads) {
    if (is_tracked(each)) group = std::max(group, by.wgmma_group_of[each.offset / register_bytes]);
  }
  if (group > by.wgmma_complete && from.role == origin::computes && by.home->grid->settings.check_races) {
    fail(by, first_lane(by.mask), "missing-wait", "use of a WGMMA's accumulator before wgmma.wait_group");
  }
  for (const operand each : from.writes) {
    if (is_tracked(each)) by.wgmma_group_of[each.offset / register_bytes] = group;
  }
}

}  // namespace sim
