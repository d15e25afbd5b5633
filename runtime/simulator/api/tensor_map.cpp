// Encodes tensor maps, with the driver's checks.
#include <algorithm>
#include <cstring>

#include "api/device.hpp"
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

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  const CUresult usable = driver_call([] { require(device_architecture().number >= 90, cudaErrorNotSupported); });
  if (usable != CUDA_SUCCESS) return usable;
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

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return driver_call([&] {
    auto& map = required(reinterpret_cast<tensor_map*>(encoded));
    require(map.mark == tensor_map::encoded && address != nullptr && reinterpret_cast<u64>(address) % 16 == 0);
    map.address = reinterpret_cast<u64>(address);
  });
}
