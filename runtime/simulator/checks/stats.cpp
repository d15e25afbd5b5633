// The models behind --stats: 32 banks of 4 bytes, and sectors of 32 bytes.
#include "checks/stats.hpp"

#include <cstdio>
#include <map>

#include "checks/report.hpp"

namespace sim {
namespace {

constexpr u32 banks = 32;
constexpr u32 bank_bytes = 4;
constexpr u32 sector_bytes = 32;

struct tally {
  u64 requests = 0;
  u64 ideal = 0;
  u64 actual = 0;
};

struct site {
  const program* code;
  ptx::location line;
  std::string_view opcode;
  bool shared;
  auto operator<=>(const site&) const = default;
};

std::map<site, tally>& tallies() {
  static auto* const all = new std::map<site, tally>;
  return *all;
}

tally& count_request(const warp& by, bool shared) {
  const origin& from = by.code->origins[by.pc - 1];
  tally& found = tallies()[{by.code, from.user.line != 0 ? from.user : from.where, from.opcode, shared}];
  ++found.requests;
  return found;
}

// The distinct units of `unit` bytes that the lanes touch.
std::vector<u64> units_of(lane_mask lanes, const per_lane<u64>& addresses, u32 size, u32 unit) {
  std::vector<u64> units;
  for (const u32 lane : each_lane{lanes}) {
    for (u32 offset = 0; offset < size; offset += unit) units.push_back((addresses[lane] + offset) / unit);
  }
  std::ranges::sort(units);
  units.erase(std::ranges::unique(units).begin(), units.end());
  return units;
}

}  // namespace

void count_shared_access(const warp& by, lane_mask lanes, const per_lane<u64>& addresses, u32 size) {
  if (lanes == 0) return;
  tally& counts = count_request(by, true);
  // Wide accesses are served a half or a quarter of the warp at a time.
  const u32 together = banks * bank_bytes / std::max(size, bank_bytes);
  for (u32 first = 0; first < warp_size; first += together) {
    std::array<u32, banks> depth{};
    for (const u64 word : units_of(lanes & (low_bits(together) << first), addresses, size, bank_bytes))
      ++depth[word % banks];
    const u32 passes = std::ranges::max(depth);
    counts.actual += passes;
    counts.ideal += passes != 0 ? 1 : 0;
  }
}

void count_global_access(const warp& by, lane_mask lanes, const per_lane<u64>& addresses, u32 size) {
  if (lanes == 0) return;
  tally& counts = count_request(by, false);
  counts.ideal += units_of(lanes, addresses, size, size).size() * size;
  counts.actual += units_of(lanes, addresses, size, sector_bytes).size() * sector_bytes;
}

void print_stats() {
  std::fflush(stdout);
  const program* current = nullptr;
  for (const auto& [where, counts] : tallies()) {
    if (where.code != current) std::fprintf(stderr, "mathdx-sim: statistics of %s\n", kernel_name(*where.code).c_str());
    current = where.code;
    const double ratio = static_cast<double>(counts.actual) / static_cast<double>(counts.ideal);
    std::string verdict = format("%.0f%% of the bytes moved are used", 100 / ratio);
    if (where.shared)
      verdict = counts.actual == counts.ideal ? "no bank conflicts" : format("%.1f-way bank conflicts", ratio);
    std::fprintf(stderr, "  %s: %s: %lu %s requests, %s\n", describe_line(*where.code, where.line).c_str(),
                 std::string(where.opcode).c_str(), counts.requests, where.shared ? "shared" : "global",
                 verdict.c_str());
  }
  tallies().clear();
}

}  // namespace sim
