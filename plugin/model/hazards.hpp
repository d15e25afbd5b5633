// Finds an access that follows the start of something which nothing has ended in between.
//
// A pair is reported only where one side makes the other certain: every path to the access comes from the start, or
// every path from the start leads to the access, or both hold at the edge of a loop that is entered or repeats. So
// whatever ends it on any one path is enough, and two conditions that belong together cause no report.
#pragma once

#include "model/kernel.hpp"

namespace mathdx::plugin {

struct access {
  const term* what;
  const Expr* written;
  const event* call = nullptr;
  const event* through = nullptr;  // the call in the function where the two sides meet
};

// Of one call, in this order.
struct effects {
  SmallVector<access, 1> conflicts{};
  bool ends_all = false;
  SmallVector<access, 1> starts{};
};

struct hazard {
  access earlier, later;
  bool is_across_rounds = false;

  // At the later access, with a note at the earlier one.
  finding describe(const kernel& checked, std::string tag, std::string message, StringRef earlier_note) const;
};

// One for each mistake: pairs that share a call have one cure.
std::vector<hazard> find_hazards(const kernel& checked, llvm::function_ref<effects(const event&)> effects_of);

}  // namespace mathdx::plugin
