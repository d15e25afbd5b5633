// Which of a launch's candidates are worth timing.
#pragma once

#include <functional>

#include "../../schedule/choose.hpp"

namespace mathdx::detail {

// `all` is sorted by the estimate, and so is the result. The estimate errs most between forms, so they get turns.
std::vector<candidate> pick_entrants(const std::vector<candidate>& all,
                                     const std::function<bool(const candidate&)>& can_run);

}  // namespace mathdx::detail
