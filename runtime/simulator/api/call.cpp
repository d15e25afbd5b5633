// The lock around every call, and the runtime's errors.
#include "api/call.hpp"

#include <cstdlib>
#include <mutex>
#include <utility>

#include "checks/report.hpp"

namespace sim {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

bool device_is_hidden() {
  static const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  static const bool hidden = visible != nullptr && (*visible == '\0' || *visible == '-');
  return hidden;
}

struct error_text {
  cudaError_t code;
  const char* name;
  const char* meaning;
};

// The errors that the simulator can return, in the words of the real runtime, which programs may match.
#define MATHDX_ERROR(code, meaning) {code, #code, meaning}
constexpr error_text errors[] = {
    MATHDX_ERROR(cudaSuccess, "no error"),
    MATHDX_ERROR(cudaErrorInvalidValue, "invalid argument"),
    MATHDX_ERROR(cudaErrorMemoryAllocation, "out of memory"),
    MATHDX_ERROR(cudaErrorInvalidConfiguration, "invalid configuration argument"),
    MATHDX_ERROR(cudaErrorInvalidPitchValue, "invalid pitch argument"),
    MATHDX_ERROR(cudaErrorInvalidSymbol, "invalid device symbol"),
    MATHDX_ERROR(cudaErrorInvalidDeviceFunction, "invalid device function"),
    MATHDX_ERROR(cudaErrorMissingConfiguration, "__global__ function call is not configured"),
    MATHDX_ERROR(cudaErrorNoDevice, "no CUDA-capable device is detected"),
    MATHDX_ERROR(cudaErrorInvalidDevice, "invalid device ordinal"),
    MATHDX_ERROR(cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"),
    MATHDX_ERROR(cudaErrorInvalidResourceHandle, "invalid resource handle"),
    MATHDX_ERROR(cudaErrorIllegalState, "the operation cannot be performed in the present state"),
    MATHDX_ERROR(cudaErrorHostMemoryAlreadyRegistered, "part or all of the requested memory range is already mapped"),
    MATHDX_ERROR(cudaErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    MATHDX_ERROR(cudaErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    MATHDX_ERROR(cudaErrorNotSupported, "operation not supported"),
    MATHDX_ERROR(cudaErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    MATHDX_ERROR(cudaErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    MATHDX_ERROR(cudaErrorStreamCaptureUnmatched, "the capture was not initiated in this stream"),
    MATHDX_ERROR(cudaErrorStreamCaptureImplicit,
                 "operation would make the legacy stream depend on a capturing blocking stream"),
    MATHDX_ERROR(cudaErrorInvalidClusterSize, "a kernel launch error has occurred due to cluster misconfiguration"),
};

const error_text& text_of(cudaError_t code) {
  static constexpr error_text unknown{cudaErrorUnknown, "unrecognized error code", "unrecognized error code"};
  for (const error_text& each : errors) {
    if (each.code == code) return each;
  }
  return unknown;
}

}  // namespace

cudaError_t run_call(void (*body)(const void*), const void* state) {
  const std::scoped_lock lock(everlasting<std::recursive_mutex>());
  try {
    require(!device_is_hidden(), cudaErrorNoDevice);
    body(state);
    return cudaSuccess;
  } catch (const api_error& error) {
    return last_error = error.code;
  } catch (const refusal& error) {
    end_process(exit_status_refused, error.message);
  } catch (const fault& error) {
    end_process(exit_status_check_failed, error.message);
  } catch (const std::bad_alloc&) {
    end_process(exit_status_refused, "the simulator ran out of memory");
  }
}

}  // namespace sim

cudaError_t cudaGetLastError() { return std::exchange(sim::last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return sim::last_error; }
const char* cudaGetErrorName(cudaError_t error) { return sim::text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return sim::text_of(error).meaning; }
