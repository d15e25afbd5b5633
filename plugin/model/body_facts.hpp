// What a kernel's probes tell `launch` about its body. <mathdx/abi/kernel_flags.hpp> says what each bit means.
#pragma once

#include "model/session.hpp"

namespace mathdx::plugin {

// Null if `launch` was given something else.
const FunctionDecl* kernel_of_probe(const FunctionDecl* probe);

// The two words, for the architecture of this pass.
std::array<unsigned, 2> body_facts_of(session& unit, const FunctionDecl* kernel);

}  // namespace mathdx::plugin
