// A plan in words: what was chosen, and why nothing faster was. Remarks, warnings and `mathdx explain` share it.
#pragma once

#include <string>
#include <vector>

namespace mathdx::plugin {

struct explanation {
  std::string subject;        // "32x16x64, f16 x f16 -> f32"
  std::string instruction;    // "mma.sync.m16n8k16.f32.f16.f16"
  std::string resources;      // "2x1 warps, 64 threads, 4 stages, 4096 shared bytes, 8 accumulator registers"
  std::string passed_over{};  // a faster kind of instruction, or nothing
  std::string reason{};
  std::string change{};       // what would bring it back, if anything would
  bool is_slow_path = false;  // the hardware has a much faster way, and the descriptor does not ask to go without
  // Of a pipeline with no tile, the rest of whose explanation is that of its first form.
  std::vector<explanation> forms{};

  std::vector<std::string> lines_of_forms() const {
    std::vector<std::string> lines;
    lines.reserve(forms.size());
    for (const explanation& form : forms) {
      lines.push_back(form.subject + ": " + form.instruction + ", " + form.resources +
                      (form.passed_over.empty() ? "" : "; " + form.shortfall()));
    }
    return lines;
  }

  // "not wgmma, because m is 32 and not a multiple of 64; use m = 64"
  std::string shortfall() const {
    return "not " + passed_over + ", because " + reason + (change.empty() ? "" : "; " + change);
  }
};

}  // namespace mathdx::plugin
