// For the checks' hash tables and signatures.
#pragma once

#include "support/basics.hpp"

namespace sim {

// Folds a value into a hash, whose high bits are the best mixed.
constexpr u64 mixed(u64 hash, u64 value) { return (std::rotl(hash, 29) ^ value) * 0x9e3779b97f4a7c15; }

}  // namespace sim
