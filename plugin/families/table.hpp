// The attributes that the plugin knows.
#pragma once

#include "model/family.hpp"

namespace mathdx::plugin {

family_list all_families();

// The family of [[mathdx::NAME]], or null.
const family* find_family(StringRef attribute);

}  // namespace mathdx::plugin
