// Puts faults into words, and searches for a nearby descriptor that fits.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <mathdx/core/fault.hpp>
#include <mathdx/matmul/descriptor.hpp>

namespace mathdx::plugin {

// Replaces %0 to %9 by the arguments.
std::string expand(std::string_view format, const std::vector<std::string>& arguments);

std::string message_of(const detail::fault& fault);

// "128 threads", or "16 x 8 x 1 threads"
std::string describe_block(xyz<detail::number> block);

struct advice {
  detail::key_place place;
  std::string message;
  descriptor changed;
};

// Changes that would each make a descriptor valid, where its fault is that it does not fit.
std::vector<advice> advise(const descriptor& described, const detail::fault& fault, architecture sm);

}  // namespace mathdx::plugin
