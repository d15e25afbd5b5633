// What the command line asks for.
#pragma once

#include <mathdx/gemm.hpp>

#include <optional>

namespace command {

extern const char* const usage;

struct request {
  request(std::int64_t m, std::int64_t n, std::int64_t k);

  mathdx::gemm_operation operation;
  mathdx::gemm_layout a, b, d;
  mathdx::gemm_preference preference;
  bool times = true;
  std::string tuning_file;
};

// Nothing if only help was asked for. Throws std::invalid_argument, or the library's error.
std::optional<request> parse(const std::vector<std::string>& words);

}  // namespace command
