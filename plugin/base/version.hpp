// Keeps the plugin from working with headers or primitives of another version.
#pragma once

#include <mathdx/core/version.hpp>

#define MATHDX_QUOTE_EXPANDED(name) #name
#define MATHDX_QUOTE(name) MATHDX_QUOTE_EXPANDED(name)

namespace mathdx::plugin {

inline constexpr const char* version_name = MATHDX_QUOTE(MATHDX_VERSION_NAME);

}  // namespace mathdx::plugin
