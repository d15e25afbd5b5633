// Names these headers, so that a plugin, runtime or lowered file that was made from others is refused.
#pragma once

// A digest of the other headers, written by scripts/stamp-headers.sh.
#define MATHDX_HEADERS 0xc4ff956f

#define MATHDX_JOIN_EXPANDED(x, y) x##y
#define MATHDX_JOIN(x, y) MATHDX_JOIN_EXPANDED(x, y)
// The plugin has an attribute of this name, the primitives a function, and libmathdx.a a namespace.
#define MATHDX_VERSION_NAME MATHDX_JOIN(for_headers_of_version_, MATHDX_HEADERS)

// For the plugin to find.
// NOLINTNEXTLINE(modernize-concat-nested-namespaces): read before the check for C++20
namespace mathdx {
inline namespace MATHDX_VERSION_NAME {}
}  // namespace mathdx
