// Reads the library's problem and configuration from a line of a tuning file.
#pragma once

#include "../schedule/tuning/tuning_file.hpp"

namespace mathdx::detail::gemm {

tuning_line parse_tuning_line(std::string_view text);

}  // namespace mathdx::detail::gemm
