#include "array_set.hpp"

#include <algorithm>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using detail::from_cuda;

cudaStream_t stream_of(nb::handle given) {
  const nb::object number = nb::module_::import_("mathdx._frameworks").attr("stream_number")(given);
  return static_cast<cudaStream_t>(PyLong_AsVoidPtr(number.ptr()));
}

void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
  constexpr const char* doing = "order the streams of two frameworks";
  cudaEvent_t event = nullptr;
  report(from_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), doing));
  cudaError_t error = cudaEventRecord(event, awaited);
  if (error == cudaSuccess) error = cudaStreamWaitEvent(waiting, event);
  cudaEventDestroy(event);
  report(from_cuda(error, doing));
}

bool is_captured(cudaStream_t stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  report(from_cuda(cudaStreamIsCapturing(stream, &capture), "use the stream"));
  return capture != cudaStreamCaptureStatusNone;
}

}  // namespace

array_set::array_set(nb::handle stream) {
  if (stream.is_none()) return;
  stream_ = stream_of(stream);
  is_stream_given_ = has_stream_ = true;
}

array_set::~array_set() {
  copies_ = {};
  if (earlier_device_) cudaSetDevice(*earlier_device_);
}

array array_set::take(nb::handle object, const argument_name& name, access use) {
  imported_array taken = import_array(object, name, is_stream_given_ ? stream_ : nullptr);
  array& described = taken.described;
  if (use == access::write && described.is_read_only)
    refuse(PyExc_ValueError, name, "is read-only, but the kernel may write it");
  if (described.device != on_host) {
    follow(taken, name);
    if (use == access::write) written_.push_back(nb::borrow(object));
    if (taken.capsule.is_valid()) capsules_.push_back(std::move(taken.capsule));
  } else if (is_uploaded_) {
    described.data = copies_.on_device(described);
  } else {
    has_host_arrays_ = true;
    copies_.add(described, use == access::write);
  }
  return described;
}

void array_set::follow(const imported_array& taken, const argument_name& name) {
  const int device = taken.described.device;
  if (device_ != on_host && device != device_)
    refuse(PyExc_ValueError, name, "is on GPU ", device, ", but the arguments before it are on GPU ", device_);
  device_ = device;
  if (is_stream_given_) return;
  must_finish_ |= !taken.stream;
  auto* const own = taken.stream.value_or(nullptr);
  if (!std::exchange(has_stream_, true)) stream_ = own;
  if (own != stream_ && std::ranges::count(other_streams_, own) == 0) other_streams_.push_back(own);
}

void array_set::enter_device() {
  int current = 0;
  report(from_cuda(cudaGetDevice(&current), "find the device"));
  if (device_ == on_host || device_ == current) return;
  report(from_cuda(cudaSetDevice(device_), "use the arguments' device"));
  earlier_device_ = current;
}

bool array_set::start() {
  enter_device();
  if ((has_host_arrays_ || must_finish_) && is_captured(stream_)) {
    report(
        detail::bad_argument("a graph cannot capture a call with NumPy's arrays, nor with those of a framework that "
                             "has no current stream unless `stream` is given"));
  }
  if (has_host_arrays_ && device_ != on_host)
    warn_of_speed("a NumPy array among arrays on the GPU is copied there in each call, which then waits for the GPU");
  for (auto* const other : other_streams_) make_wait(stream_, other);
  if (!has_host_arrays_) return false;
  copies_.upload(stream_);
  return is_uploaded_ = true;
}

void array_set::finish(const status& result) {
  for (auto* const other : other_streams_) make_wait(other, stream_);
  if (result.ok()) std::ranges::for_each(written_, note_write);
  if (result.ok() && (has_host_arrays_ || must_finish_)) {
    cudaError_t error = cudaSuccess;
    {
      const nb::gil_scoped_release others_may_run;
      error = cudaStreamSynchronize(stream_);
    }
    report(from_cuda(error, "run the kernel"));
    copies_.download(stream_);
  }
  report(result);
}

}  // namespace mathdx::python
