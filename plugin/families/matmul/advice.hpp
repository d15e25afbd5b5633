// Searches for a nearby descriptor that fits.
#pragma once

#include <string>
#include <vector>

#include <mathdx/core/fault.hpp>
#include <mathdx/matmul/descriptor.hpp>

namespace mathdx::plugin {

struct advice {
  detail::key_place place;
  std::string message;
  descriptor changed;
};

// Changes that would each make a descriptor valid, where its fault is that it does not fit.
std::vector<advice> advise(const descriptor& described, const detail::fault& fault, architecture sm);

}  // namespace mathdx::plugin
