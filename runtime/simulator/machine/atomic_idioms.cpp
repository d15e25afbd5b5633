// Follows registers from the instructions that write them to those that read them, whatever the path between.
#include "machine/atomic_idioms.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace sim {

void mark_atomic_idioms(program& code) {
  const auto is_atomic = [](const origin& each) { return each.opcode.starts_with("atom."); };
  if (std::ranges::none_of(code.origins, is_atomic)) return;
  std::unordered_set<u32> read;
  std::unordered_multimap<u32, origin*> writers;
  std::vector<operand> compared;
  for (origin& each : code.origins) {
    for (const operand place : each.reads) read.insert(place.offset);
    for (const operand place : each.writes) writers.emplace(place.offset, &each);
    if (each.compared && !each.compared.constant) compared.push_back(each.compared);
  }
  for (origin& each : code.origins) {
    each.discards_result = is_atomic(each) && std::ranges::none_of(each.writes, [&](operand place) {
                             return read.contains(place.offset);
                           });
  }
  while (!compared.empty()) {
    const u32 offset = compared.back().offset;
    compared.pop_back();
    while (const auto found = writers.extract(offset)) {
      origin& writer = *found.mapped();
      writer.guesses = writer.opcode.starts_with("ld.");
      if (writer.opcode.starts_with("mov.")) compared.insert(compared.end(), writer.reads.begin(), writer.reads.end());
    }
  }
}

}  // namespace sim
