// The choices that autotuning has made, and the file that keeps them.
#pragma once

#include "method.hpp"

namespace mathdx::detail::gemm {

// The configuration's text, or nothing.
std::string find_tuning(const setting& where);
void remember_tuning(const setting& where, const std::string& configuration);
// Changes whenever the choices do.
std::uint64_t tuning_generation();

// Each returns what the user should know of the file's lines, or nothing.
std::string save_tuning(const std::string& path);
std::string load_tuning(const std::string& path);
void check_tuning(const std::string& path, mathdx_gemm_unused_line report, void* context);
void clear_tuning();

}  // namespace mathdx::detail::gemm
