// The driver's functions that programs reach through cudaGetDriverEntryPoint.
#include <cuda.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "api/call.hpp"
#include "machine/tensor_map.hpp"

using namespace sim;

namespace {

u32 element_bytes(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8: return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32: return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return 8;
    default: return 0;
  }
}

CUresult encode_tiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                      const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                      const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                      CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  if (device_architecture().number < 90) return CUDA_ERROR_NOT_SUPPORTED;
  if (result == nullptr || reinterpret_cast<u64>(result) % 64 != 0 || rank == 0 || rank > tensor_map::most_dimensions ||
      address == nullptr || sizes == nullptr || (strides == nullptr && rank > 1) || box == nullptr ||
      steps == nullptr) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (element_bytes(type) == 0 || interleave != CU_TENSOR_MAP_INTERLEAVE_NONE || swizzle > CU_TENSOR_MAP_SWIZZLE_128B ||
      fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE ||
      std::any_of(steps, steps + rank, [](u32 step) { return step > 1; })) {
    end_process(
        exit_status_refused,
        "tensor maps with packed or flushed types, interleaving, element strides, NaN fill or swizzle atoms are "
        "not simulated; run this program on a GPU");
  }
  tensor_map map;
  map.address = reinterpret_cast<u64>(address);
  map.rank = rank;
  map.data_type = type;
  map.swizzle_bytes = swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << swizzle;
  map.rounds_to_tf32 = type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  const u64 row_bytes = u64{box[0]} * element_bytes(type);
  bool valid =
      map.address % 16 == 0 && row_bytes % 16 == 0 && (map.swizzle_bytes == 0 || row_bytes <= map.swizzle_bytes);
  for (u32 dimension = 0; dimension < rank; ++dimension) {
    map.sizes[dimension] = sizes[dimension];
    map.strides[dimension] = dimension == 0 ? element_bytes(type) : strides[dimension - 1];
    map.box[dimension] = box[dimension];
    valid = valid && sizes[dimension] - 1 < u64{1} << 32 && box[dimension] - 1 < 256 && steps[dimension] == 1 &&
            (dimension == 0 || (map.strides[dimension] % 16 == 0 && map.strides[dimension] < u64{1} << 40));
  }
  if (!valid) return CUDA_ERROR_INVALID_VALUE;
  static_assert(sizeof map <= sizeof *result);
  *result = {};
  std::memcpy(result, &map, sizeof map);
  return CUDA_SUCCESS;
}

CUresult current_context(CUcontext* context) {
  if (context == nullptr) return CUDA_ERROR_INVALID_VALUE;
  static char primary;
  *context = reinterpret_cast<CUcontext>(&primary);
  return CUDA_SUCCESS;
}

CUresult identify_context(CUcontext /*context*/, unsigned long long* id) {
  return answer(id, context_id()) == cudaSuccess ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void* driver_function(std::string_view name) {
  if (name == "cuTensorMapEncodeTiled") return reinterpret_cast<void*>(encode_tiled);
  if (name == "cuCtxGetCurrent") return reinterpret_cast<void*>(current_context);
  if (name == "cuCtxGetId") return reinterpret_cast<void*>(identify_context);
  throw refusal{"the driver's function " + std::string(name) +
                " is not simulated; run this program on a GPU, or skip the call when MATHDX_SIM is set"};
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/, cudaDriverEntryPointQueryResult* status) {
  return api_call([&] {
    required(function) = driver_function(&required(name));
    if (status != nullptr) *status = cudaDriverEntryPointSuccess;
  });
}
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}
