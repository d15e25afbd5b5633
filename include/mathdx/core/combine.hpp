// How a store meets the value that is in memory already.
#pragma once

#include <cstdint>

namespace mathdx {
namespace detail {

enum class combiner : std::uint8_t { replace, add, max, min };

template <combiner How>
struct combining {};

}  // namespace detail

// The last argument of a store that is safe against other threads and blocks.
namespace combine {
inline constexpr detail::combining<detail::combiner::add> add{};
inline constexpr detail::combining<detail::combiner::max> max{};
inline constexpr detail::combining<detail::combiner::min> min{};
}  // namespace combine

}  // namespace mathdx
