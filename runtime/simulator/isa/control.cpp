// Branches, traps, and instructions that only affect timing.
#include "isa/instructions.hpp"

namespace sim {
namespace {

u32 target_of(const decoder& d, const ptx::term& label) {
  decoder::require(label.kind == ptx::term::label);
  return d.function().entry + label.value;
}

action branch_by_table(decoder& d) {
  decoder::require(d.take("idx") && d.argument(1).terms.size() == 1 &&
                   d.argument(1).terms[0].kind == ptx::term::targets);
  std::vector<u32> targets;
  for (const ptx::term& label : d.body().branch_tables[d.argument(1).terms[0].value])
    targets.push_back(target_of(d, label));
  return d.make([table = d.keep(targets), index = d.in(0, b32_type)](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      if (by.get(index, lane) >= table.size()) fail(by, lane, "out-of-bounds", "a switch has no case for its value");
      by.jump(lane_bit(lane), table[by.get(index, lane)]);
    }
  });
}

// A label "mathdx_some_words" just before a trap gives its reason.
action trap(decoder& d) {
  constexpr std::string_view prefix = "mathdx_";
  const std::string_view label = d.statement().label;
  return d.make([reason = label.starts_with(prefix) ? label.substr(prefix.size()) : ""](warp& by) {
    std::string words(reason);
    std::ranges::replace(words, '_', ' ');
    for (std::size_t at = 0; (at = words.find("block dim", at)) != std::string::npos;) words[at + 5] = '_';
    fail(by, first_lane(by.mask), "trap", words.empty() ? "the kernel trapped" : "the kernel trapped: " + words);
  });
}

}  // namespace

action decode_control(decoder& d) {
  d.ignore({"uni", "u32"});
  if (d.name() == "brx") return branch_by_table(d);
  if (d.name() == "exit") return d.make([](warp& by) { by.exit_lanes(); });
  if (d.name() == "nanosleep") return do_nothing(d);
  if (d.name() != "bra") return trap(d);
  decoder::require(d.argument(0).terms.size() == 1);
  return d.make([target = target_of(d, d.argument(0).terms[0])](warp& by) { by.jump(by.mask, target); });
}

// Kernels run one after another, so dependent launches have nothing to wait for.
action decode_hint(decoder& d) {
  d.ignore({"launch_dependents", "wait", "inc", "dec", "sync", "aligned", "u32", "b64", "tensormap", "L1", "L2", "mask",
            "fractional", "L2::evict_last", "L2::evict_normal", "L2::evict_first", "L2::evict_unchanged"});
  d.take_space();
  return do_nothing(d);
}

}  // namespace sim
