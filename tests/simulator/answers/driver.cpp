// The driver's contexts, memory and modules, and the libraries of both interfaces.
#include <cstring>

#include "answers.hpp"

namespace {

CUresult launch_once(CUfunction function, void** arguments, void** extra = nullptr, CUstream stream = nullptr) {
  return DRIVER(cuLaunchKernel)(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, extra);
}

int read_word(CUdeviceptr address) {
  int value = -1;
  DRIVER(cuMemcpyDtoH)(&value, address, sizeof value);
  return value;
}

}  // namespace

void ask_the_driver() {
  CUdevice device = -1;
  CUcontext context = nullptr, current = nullptr;
  CUdeviceptr sum = 0, address = 0;
  CUmodule module = nullptr;
  CUfunction add = nullptr, absent = nullptr;
  CUstream stream = nullptr;
  std::size_t size = 0;
  const char* name = nullptr;
  int value = 0;

  topic("Contexts");
  ASK(DRIVER(cuDeviceGet)(&device, 0));
  ASK(DRIVER(cuInit)(1));
  ASK(DRIVER(cuInit)(0));
  ASK(DRIVER(cuDeviceGet)(&device, 99));
  ASK(DRIVER(cuDeviceGet)(&device, 0));
  ASK((DRIVER(cuDeviceGetAttribute)(&value, CU_DEVICE_ATTRIBUTE_WARP_SIZE, device), value));
  ASK(cudaGetDevice(&value));
  ASK((DRIVER(cuCtxGetCurrent)(&current), current == nullptr));
  ASK(DRIVER(cuMemAlloc)(&sum, 8));
  ASK(DRIVER(cuModuleLoadData)(&module, adder_ptx));
  ASK(DRIVER(cuStreamCreate)(&stream, 0));
  ASK(DRIVER(cuCtxPopCurrent)(&current));
  ASK(DRIVER(cuCtxCreate)(&context, nullptr, 0, device));
  ASK((DRIVER(cuCtxGetCurrent)(&current), current == context));
  ASK((DRIVER(cuGetErrorName)(CUDA_ERROR_NOT_FOUND, &name), std::strcmp(name, "CUDA_ERROR_NOT_FOUND") != 0));

  topic("Memory");
  ASK(DRIVER(cuMemAlloc)(&sum, 0));
  ASK(cudaGetLastError());
  ASK(DRIVER(cuMemAlloc)(&sum, 8));
  ASK(DRIVER(cuMemsetD32)(sum + 1, 7, 1));
  ASK(DRIVER(cuMemsetD32)(sum, 7, 2));
  ASK(DRIVER(cuMemsetD16)(sum + 6, 1, 1));
  ASK(DRIVER(cuMemcpyDtoD)(sum, sum + 4, 4));
  ASK(read_word(sum));
  ASK((DRIVER(cuMemGetAddressRange)(&address, &size, sum + 5), address == sum && size == 8));
  ASK((DRIVER(cuPointerGetAttribute)(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, sum), value));
  ASK(DRIVER(cuPointerGetAttribute)(&address, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                    reinterpret_cast<CUdeviceptr>(&size)));

  topic("Modules");
  ASK(DRIVER(cuModuleLoad)(&module, "/no such file"));
  ASK(DRIVER(cuModuleLoadData)(&module, ".version 8.7\n.target sm_120a\n.address_size 64\n"));
  ASK(DRIVER(cuModuleLoadData)(&module, adder_ptx));
  ASK(DRIVER(cuModuleGetFunction)(&absent, module, "absent"));
  ASK(DRIVER(cuModuleGetFunction)(&add, module, "add"));
  ASK(DRIVER(cuModuleGetGlobal)(&address, &size, module, "absent"));
  ASK((DRIVER(cuModuleGetGlobal)(&address, &size, module, "bias"), size));
  ASK(read_word(address));
  ASK((DRIVER(cuFuncGetAttribute)(&value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, add), value));

  topic("Launches");
  struct {
    CUdeviceptr sum;
    int term;
  } packed{sum, 5};
  void* arguments[] = {&packed.sum, &packed.term};
  std::size_t packed_size = 12;
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &packed_size,
                   CU_LAUNCH_PARAM_END};
  ASK(DRIVER(cuMemsetD32)(sum, 0, 1));
  ASK(launch_once(add, arguments));
  ASK(launch_once(add, nullptr, extra));
  ASK(launch_once(add, arguments, extra));
  ASK(launch_once(add, nullptr));
  ASK(launch_once(nullptr, arguments));
  packed_size = 64;
  ASK(launch_once(add, nullptr, extra));
  const CUlaunchConfig config{2, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0};
  ASK(DRIVER(cuLaunchKernelEx)(&config, add, arguments, nullptr));
  ASK(read_word(sum));

  topic("The end of a context");
  ASK(DRIVER(cuModuleUnload)(module));
  ASK(DRIVER(cuCtxDestroy)(context));
  ASK((DRIVER(cuCtxGetCurrent)(&current), current == nullptr));
  ASK(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
  ASK(DRIVER(cuCtxPushCurrent)(context));
  ASK(DRIVER(cuMemFree)(sum));
  ASK(DRIVER(cuCtxDestroy)(context));
  ASK(DRIVER(cuDevicePrimaryCtxRelease)(device));
}

void ask_about_libraries() {
  int* sum = new_counter();
  int term = 5;
  void* arguments[] = {static_cast<void*>(&sum), &term};
  cudaLibrary_t library = nullptr;
  cudaKernel_t add = nullptr, absent = nullptr;
  CUfunction function = nullptr;
  CUmodule module = nullptr;
  void* bias = nullptr;
  unsigned count = 0;
  int value = 0;

  topic("One library serves the runtime and the driver");
  ASK(cudaLibraryLoadData(&library, adder_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
  ASK(cudaLibraryGetKernel(&absent, library, "absent"));
  ASK(cudaLibraryGetKernel(&add, library, "add"));
  ASK((cudaLibraryGetKernelCount(&count, library), count));
  ASK((cudaLibraryEnumerateKernels(&absent, 1, library), absent == add));
  ASK(cudaLibraryGetGlobal(&bias, nullptr, library, "bias"));
  ASK(cudaMemcpy(bias, &term, sizeof term, cudaMemcpyHostToDevice));
  ASK(cudaLaunchKernel(static_cast<const void*>(add), 1, 1, arguments, 0, nullptr));
  ASK(launch_once(reinterpret_cast<CUfunction>(add), arguments));
  ASK(DRIVER(cuKernelGetFunction)(&function, add));
  ASK(launch_once(function, arguments));
  ASK(DRIVER(cuLibraryGetModule)(&module, library));
  ASK(DRIVER(cuModuleGetFunction)(&function, module, "add"));
  ASK(launch_once(function, arguments));
  ASK(value_of(sum));
  ASK(DRIVER(cuKernelSetAttribute)(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 65536, add, 0));
  ASK((DRIVER(cuKernelGetAttribute)(&value, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, add, 0), value));
  ASK(DRIVER(cuModuleUnload)(module));
  ASK(cudaLibraryUnload(library));

  topic("Entry points by version");
  void* found = nullptr;
  CUdriverProcAddressQueryResult status{};
  ASK(DRIVER(cuGetProcAddress)("cuMemAlloc", &found, 12000, 0, &status));
  ASK(reinterpret_cast<decltype(&cuMemAlloc)>(found)(reinterpret_cast<CUdeviceptr*>(&bias), 4));
  ASK(DRIVER(cuGetProcAddress)("cuTensorMapEncodeTiled", &found, 11000, 0, &status));
  ASK(status);
  ASK(found == nullptr);
}
