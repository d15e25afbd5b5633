// The result of a call on the host.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

#ifdef __NVCC__
// nvcc takes `s = launch(...)` for a discarded status. The host compiler still reports the real ones.
#pragma nv_diag_suppress 2810
#endif

namespace mathdx {

enum class status_code : std::uint8_t {
  ok,
  invalid_argument,  // a matrix or a pipeline
  invalid_launch,    // the grid, the block or the shared memory
  no_device,
  no_code,  // the binary holds nothing that this GPU runs
  out_of_memory,
  cuda_error,
  cannot_tune,  // `tune` could not keep the outputs from harm, or does not serve the kernel
  cancelled,    // by its listener
  bad_file,     // a tuning file
};

class [[nodiscard]] status {
 public:
  status() = default;
  status(status_code code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const { return code_ == status_code::ok; }
  status_code code() const { return code_; }
  // Empty when all is well. After a success it tells if the launch took a slower way, as for lack of memory.
  const std::string& message() const& { return message_; }
  std::string message() && { return std::move(message_); }

 private:
  status_code code_ = status_code::ok;
  std::string message_;
};

}  // namespace mathdx
