// Failures are thrown inside the code that tunes, and become statuses at its interface.
#pragma once

#include <filesystem>

#include "../../schedule/tuning/file_error.hpp"
#include "../failure.hpp"

namespace mathdx::detail {

struct thrown_status : std::runtime_error {
  explicit thrown_status(const status& failed) : std::runtime_error(failed.message()), code(failed.code()) {}

  status_code code;
};

inline void throw_if_failed(const status& result) {
  if (!result.ok()) throw thrown_status(result);
}

// `doing` completes "CUDA could not ...".
inline void require_of_cuda(cudaError_t error, const char* doing) { throw_if_failed(from_cuda(error, doing)); }

template <class... Parts>
[[noreturn]] void refuse_to_tune(const Parts&... parts) {
  throw thrown_status(failure(status_code::cannot_tune, parts...));
}

// `work` returns the message of a success.
template <class Work>
status status_of(Work work) {
  try {
    return {status_code::ok, work()};
  } catch (const thrown_status& error) {
    return {error.code, error.what()};
  } catch (const file_error& error) {
    return {status_code::bad_file, error.what()};
  } catch (const std::filesystem::filesystem_error& error) {
    return {status_code::bad_file, error.what()};
  }
}

}  // namespace mathdx::detail
