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

// The arguments that both kinds of map have.
struct tensor_arguments {
  CUtensorMapDataType type;
  u32 rank;
  void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapFloatOOBfill fill;
};

void refuse(const char* what) {
  end_process(exit_status_refused, format("%s are not simulated; run this program on a GPU", what));
}

tensor_map map_without_box(const tensor_arguments& given) {
  require(device_architecture().number >= 90, cudaErrorNotSupported);
  require(given.rank != 0 && given.rank <= tensor_map::most_dimensions && given.address != nullptr &&
          given.sizes != nullptr && (given.strides != nullptr || given.rank == 1) && given.steps != nullptr);
  if (element_bytes(given.type) == 0 || given.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
      given.swizzle > CU_TENSOR_MAP_SWIZZLE_128B || given.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
    refuse("tensor maps with packed or flushed types, interleaving, NaN fill or swizzle atoms");
  }
  tensor_map map;
  map.address = reinterpret_cast<u64>(given.address);
  map.rank = given.rank;
  map.data_type = given.type;
  map.swizzle_bytes = given.swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << given.swizzle;
  map.rounds_to_tf32 = given.type == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
  require(map.address % 16 == 0);
  for (u32 dimension = 0; dimension < map.rank; ++dimension) {
    map.sizes[dimension] = given.sizes[dimension];
    map.strides[dimension] = dimension == 0 ? element_bytes(given.type) : given.strides[dimension - 1];
    map.steps[dimension] = given.steps[dimension];
    require(map.sizes[dimension] - 1 < u64{1} << 32 && given.steps[dimension] - 1 < 8);
    require(dimension == 0 || (map.strides[dimension] % 16 == 0 && map.strides[dimension] < u64{1} << 40));
  }
  return map;
}

void set_box_side(tensor_map& map, u32 dimension, u32 side, u32 most = 256) {
  require(side != 0 && side <= most);
  map.box[dimension] = side;
}

void set_corners(tensor_map& map, const int* lower, const int* upper) {
  const int limit = 1 << (im2col_field_bits(map.rank) - 1);
  for (u32 index = 0; index + 2 < map.rank; ++index) {
    for (const int corner : {lower[index], upper[index]}) require(corner >= -limit && corner < limit);
    map.lower_corner[index] = static_cast<std::int16_t>(lower[index]);
    map.upper_corner[index] = static_cast<std::int16_t>(upper[index]);
    require(map.first_in_bounds(index + 1) <= map.last_in_bounds(index + 1));
  }
}

void write_map(CUtensorMap* result, const tensor_map& map) {
  const u64 row_bytes = map.box[0] * map.strides[0];
  require(row_bytes % 16 == 0 && (map.swizzle_bytes == 0 || row_bytes <= map.swizzle_bytes));
  require(map.box_row_count() * row_bytes <= device_architecture().shared_per_sm);
  require(result != nullptr && reinterpret_cast<u64>(result) % 64 == 0);
  *result = {};
  std::memcpy(result, &map, sizeof map);
}

}  // namespace

CUresult cuTensorMapEncodeTiled(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  return driver_call([&] {
    tensor_map map = map_without_box({type, rank, address, sizes, strides, steps, interleave, swizzle, fill});
    require(box != nullptr);
    if (std::any_of(steps, steps + rank, [](u32 step) { return step > 1; }))
      refuse("tiled tensor maps with element strides");
    for (u32 dimension = 0; dimension < rank; ++dimension) set_box_side(map, dimension, box[dimension]);
    write_map(result, map);
  });
}

CUresult cuTensorMapEncodeIm2col(CUtensorMap* result, CUtensorMapDataType type, cuuint32_t rank, void* address,
                                 const cuuint64_t* sizes, const cuuint64_t* strides, const int* lower_corner,
                                 const int* upper_corner, cuuint32_t channels, cuuint32_t pixels,
                                 const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                 CUtensorMapL2promotion /*promotion*/, CUtensorMapFloatOOBfill fill) {
  return driver_call([&] {
    tensor_map map = map_without_box({type, rank, address, sizes, strides, steps, interleave, swizzle, fill});
    require(rank >= 3 && lower_corner != nullptr && upper_corner != nullptr);
    map.im2col = true;
    set_box_side(map, 0, channels);
    set_box_side(map, 1, pixels, 1024);
    set_corners(map, lower_corner, upper_corner);
    write_map(result, map);
  });
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* address) {
  return driver_call([&] {
    auto& map = required(reinterpret_cast<tensor_map*>(encoded));
    require(map.mark == tensor_map::encoded && address != nullptr && reinterpret_cast<u64>(address) % 16 == 0);
    map.address = reinterpret_cast<u64>(address);
  });
}
