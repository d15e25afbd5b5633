// The one text of an instruction and of a plan, for to_string, remarks and `mathdx explain`. These depend on `Text`, so
// that only their users pay for std::string's operators.
#pragma once

#include <string>

#include <mathdx/matmul/plan.hpp>

namespace mathdx {
namespace detail {

// As PTX spells it: "mma.sync.m16n8k16.f32.f16.f16"
template <class Text = std::string>
Text instruction_text(const instruction& op) {
  using std::to_string;
  if (op.family == instruction_family::fma) return Text("fma.") + name_of(op.sum);
  return Text(op.family == instruction_family::wgmma ? "wgmma.m" : "mma.sync.m") + to_string(op.m) + "n" +
         to_string(op.n) + "k" + to_string(op.k) + "." + name_of(op.sum) + "." + name_of(op.a) + "." + name_of(op.b);
}

// "2x1 warps, 64 threads, 4 stages, 4096 shared bytes, 8 accumulator registers"
template <class Text = std::string>
Text resources_text(const plan& p) {
  const auto count = [](long long number, const char* noun) {
    return Text(std::to_string(number)) + " " + noun + (number == 1 ? "" : "s");
  };
  const group_plan& group = p.detail.group;
  const Text products = group.is_divided ? count(group.count, "product") + " of " : Text();
  return products + std::to_string(p.warps.m) + "x" + std::to_string(p.warps.n) + " warps, " +
         count(p.launch_threads, "thread") + ", " + (p.stages > 0 ? count(p.stages, "stage") : "no stages") + ", " +
         count(p.shared_bytes, "shared byte") + ", " + count(p.accumulator_registers, "accumulator register");
}

}  // namespace detail

// One line: the instruction, how warps cut the tile, the threads, the stages and the memory.
template <class Text = std::string>
Text to_string(const plan& p) {
  return Text(detail::name_of(p.sm)) + ": " + detail::instruction_text<Text>(p.instruction) + ", " +
         detail::resources_text<Text>(p);
}

}  // namespace mathdx
