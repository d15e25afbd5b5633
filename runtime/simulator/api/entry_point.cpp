// Looks up the driver's functions by name and version.
#include <dlfcn.h>

#include <string_view>

#include "api/call.hpp"

using namespace sim;

namespace {

struct driver_version {
  std::string_view name;
  unsigned since;
  const char* symbol;
  const char* per_thread_symbol;
};

// The versions of a function follow each other, oldest first.
#define MATHDX_VERSION(name, since, symbol, per_thread_symbol) {#name, since, #symbol, #per_thread_symbol},
constexpr driver_version driver_versions[] = {
#include "driver_versions.inc"
};

// Null if the function is newer than `version`. One that is not simulated says so only when it is called, because
// programs look up many that they never use.
const char* symbol_of(std::string_view name, unsigned version, u64 flags) {
  require(flags <= cudaEnablePerThreadDefaultStream);
  const bool per_thread = flags == cudaEnableDefault ? caller.called->per_thread : flags != cudaEnableLegacyStream;
  const char* symbol = nullptr;
  bool known = false;
  for (const driver_version& each : driver_versions) {
    known = known || each.name == name;
    if (each.name == name && each.since <= version) symbol = per_thread ? each.per_thread_symbol : each.symbol;
  }
  // A real runtime asks the driver for names that are in none of this toolkit's headers, the empty one among them.
  if (known || name.empty() || caller.to_driver()) return symbol;
  throw refusal{"the driver's function " + std::string(name) +
                " is not simulated; run this program on a GPU, or skip the call when MATHDX_SIM is set"};
}

template <class Status>
cudaError_t find_entry_point(const char* name, void** function, unsigned version, u64 flags, Status* status) {
  const char* symbol = nullptr;
  const cudaError_t error = locked_call([&] {
    if (!caller.to_driver()) require_usable_device();
    required(function) = nullptr;
    symbol = symbol_of(&required(name), version, flags);
  });
  if (error != cudaSuccess) return error;
  // Outside the lock: libraries register their kernels while they hold the loader's.
  if (symbol != nullptr) *function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
  if (status != nullptr)
    *status =
        static_cast<Status>(symbol != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointVersionNotSufficent);
  return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags, cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(name, function, version, flags, status);
}
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return find_entry_point(name, function, caller.called->runtime_version, flags, status);
}
CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult* status) {
  return for_driver(find_entry_point(name, function, version, flags, status));
}
#undef cuGetProcAddress
extern "C" CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

// Every real runtime starts by asking for the driver's private functions, so this is where an escape shows.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  // NVIDIA's compilers ask only for the driver's cache, and do without it.
  if (caller.is_from("libnvrtc") || caller.is_from("libnvJitLink")) return CUDA_ERROR_NOT_SUPPORTED;
  const std::string file(caller.file());
  const bool is_installed_by_pip = file.find("-packages/") != std::string::npos;
  const char* advice = is_installed_by_pip
                           ? "CuPy, cuBLAS and cuDNN need a GPU. Compute on the CPU, and give your kernels NumPy's "
                             "arrays, or PyTorch's tensors copied with .cuda() and .cpu()"
                           : "link with -lcudart (nvcc: --cudart shared; CMake: CMAKE_CUDA_RUNTIME_LIBRARY=Shared). "
                             "Libraries that hold a runtime of their own, such as cuBLAS, need a GPU";
  end_process(
      exit_status_refused,
      format("%s links the static CUDA runtime, which cannot be replaced; %s (cuGetExportTable is not simulated)",
             file.c_str(), advice));
}
