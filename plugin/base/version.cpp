// An attribute that exists only for <mathdx/core/toolchain.hpp> to ask about, which works wherever the preprocessor
// runs.
#include "base/version.hpp"

#include "base/clang.hpp"

namespace mathdx::plugin {
namespace {

struct version_attribute : ParsedAttrInfo {
  version_attribute() {
    // __has_cpp_attribute asks plugins for the name without its scope.
    static constexpr Spelling spelling{ParsedAttr::AS_CXX11, version_name};
    Spellings = spelling;
  }
};

const ParsedAttrInfoRegistry::Add<version_attribute> version_registration("mathdx-version", "the plugin's version");

}  // namespace
}  // namespace mathdx::plugin
