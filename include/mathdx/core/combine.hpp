// How a store meets the value that is in memory already.
#pragma once

#include <cstdint>

#include <mathdx/core/config.hpp>

namespace mathdx {
namespace detail {

enum class combiner : std::uint8_t { replace, add, max, min };

// Who else may update the memory at once: a block its shared memory, or one GPU or all of them global memory.
enum class atomic_scope : std::uint8_t { block, gpu, system };

template <combiner How>
struct combining {};

struct MATHDX_KIND("ordered_add") adding_in_order {};

}  // namespace detail

// The last argument of a store that is safe against other threads and blocks.
namespace combine {
inline constexpr detail::combining<detail::combiner::add> add{};
inline constexpr detail::combining<detail::combiner::max> max{};
inline constexpr detail::combining<detail::combiner::min> min{};
// For a view that is `ordered`. It gives the same bits on every run.
inline constexpr detail::adding_in_order ordered_add{};
}  // namespace combine

}  // namespace mathdx
