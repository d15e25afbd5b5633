// The choices that autotuning has made, and the file that keeps them.
#pragma once

#include "method.hpp"

namespace mathdx::detail::gemm {

// The configuration's text, or nothing.
std::string find_tuning(const setting& where);
void remember_tuning(const setting& where, const std::string& configuration);
// Changes whenever the choices do.
std::uint64_t tuning_generation();

void save_tuning(const std::string& path);
void load_tuning(const std::string& path);
void clear_tuning();

}  // namespace mathdx::detail::gemm
