// Puts the headers' faults and mistakes into words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mathdx/core/fault.hpp>

namespace mathdx::plugin {

// Replaces %0 to %9 by the arguments.
std::string expand(std::string_view format, const std::vector<std::string>& arguments);

std::string message_of(const detail::fault& fault);

// "128 threads", or "16 x 8 x 1 threads"
std::string describe_block(xyz<detail::number> block);

}  // namespace mathdx::plugin
