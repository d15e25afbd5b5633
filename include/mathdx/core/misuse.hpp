// How the headers report a misuse of their API: they instantiate `misuse`, and the plugin turns that into an error.
#pragma once

#include <mathdx/core/key.hpp>

namespace mathdx::detail {

// Write `misuse<"shape", "A has %0 rows", value<3>>{}` in the branch of an `if constexpr` that a wrong call reaches.
// Unlike a static_assert, it is reported at the user's own line, with no backtrace through the headers.
// %0 to %9 stand for the arguments: a `value` prints as its number, `words` as its text and any other type as itself.
template <text Tag, text Format, class... Args>
struct misuse {
  constexpr misuse() {}  // NOLINT(modernize-use-equals-default): a trivial one would draw -Wunused-value
};

template <long long N>
struct value {};

template <text Text>
struct words {};

}  // namespace mathdx::detail
