// The arrays of one call: their device, the stream that the call takes, and the copies of those on the host.
#pragma once

#include "host_copies.hpp"

namespace mathdx::python {

enum class access : std::uint8_t { read, write };

class array_set {
 public:
  // The stream is None for the current one of the arrays' framework, a number, or a framework's stream.
  explicit array_set(nb::handle stream = nb::none());
  array_set(const array_set&) = delete;
  array_set& operator=(const array_set&) = delete;
  ~array_set();

  // Inside `run`, the last call of `bind` gets addresses on the device. Elsewhere NumPy's arrays keep their own.
  array take(nb::handle object, const argument_name& name, access use);

  // bind() takes the arrays, and is called again if some had to be copied. Then work(stream) queues the work and gives
  // a status, with the arrays' device current and without the GIL.
  template <class Bind, class Work>
  void run(Bind bind, Work work) {
    bind();
    if (start()) bind();
    status result;
    {
      const nb::gil_scoped_release others_may_run;
      result = work(stream_);
    }
    finish(result);
  }

  // Nothing while all are on the host.
  std::optional<int> device() const { return device_ != on_host ? std::optional(device_) : std::nullopt; }
  // Makes the arrays' device current until the set ends.
  void enter_device();

 private:
  bool start();
  void finish(const status& result);
  void follow(const imported_array& taken, const argument_name& name);

  int device_ = on_host;
  std::optional<int> earlier_device_;
  cudaStream_t stream_ = nullptr;
  bool is_stream_given_ = false, has_stream_ = false;
  bool must_finish_ = false;                 // since a framework could not wait for the stream
  std::vector<cudaStream_t> other_streams_;  // of further frameworks
  std::vector<nb::object> capsules_, written_;
  host_copies copies_;
  bool has_host_arrays_ = false, is_uploaded_ = false;
};

}  // namespace mathdx::python
