// The problems on which the choice of a form is fitted and judged.
#pragma once

#include <cstdint>
#include <vector>

#include "../harness/problem.hpp"

namespace bench {

enum class purpose : std::uint8_t {
  fitted,    // the estimate's constants come from these
  held_out,  // and never from these
  named,     // well-known sizes, which are not fitted either
};

struct set_member {
  problem task;
  bench::purpose purpose;
};

const char* name_of(purpose of);

// Layers of public models and log-uniform draws, in bf16 and all four orders. Then 50 of the held-out ones in e4m3 and
// in i8, and the named ones. Every row or column of all but 4099 cubed starts on 16 bytes.
std::vector<set_member> shape_set(std::uint64_t seed);

}  // namespace bench
