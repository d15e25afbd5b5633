// The choices that were tuned or loaded for users' kernels, which launches then find.
#pragma once

#include "../../schedule/tuning/kernel_line.hpp"
#include "../work_order.hpp"

namespace mathdx::detail {

named_choice name_choice(const schedule_request& request, const pipeline_choices& choices);

// Whether or not such a launch can take it.
std::optional<named_choice> find_tuned_choice(const schedule_request& request);

// These two throw.
tuning_key tuning_key_of(const schedule_request& request);
void remember_choice(const schedule_request& request, const pipeline_choices& choices);

}  // namespace mathdx::detail
