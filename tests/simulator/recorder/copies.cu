// Tensor loads and stores: swizzles, boxes that cross the tensor's edge, rows that overlap, and rounding to tf32.
#include <cuda.h>

#include <array>

#include "recorder.hpp"

namespace recorder {
namespace {

constexpr int tile_words = 1024;
constexpr int pitch_words = 64;
constexpr int rows = 24;
constexpr int box_rows = 16;

// `image` is what shared memory holds before the copy, and afterwards.
__global__ void copy_box(const __grid_constant__ CUtensorMap map, bool loads, int x, int y, int bytes, u32* image) {
  __shared__ __align__(1024) u32 tile[tile_words];
  __shared__ u64 barrier;
  const u32 address = __cvta_generic_to_shared(tile);
  const u32 signal = __cvta_generic_to_shared(&barrier);
  for (int i = 0; i < tile_words; ++i) tile[i] = image[i];
  asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(signal) : "memory");
  if (loads) {
    asm volatile(
        "{ .reg .pred p; mbarrier.arrive.expect_tx.shared.b64 _, [%4], %5;"
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
        "again: mbarrier.try_wait.parity.shared.b64 p, [%4], 0; @!p bra again; }" ::"r"(address),
        "l"(&map), "r"(x), "r"(y), "r"(signal), "r"(bytes)
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"r"(address),
        "l"(&map), "r"(x), "r"(y)
        : "memory");
  }
  for (int i = 0; i < tile_words; ++i) image[i] = tile[i];
}

struct box {
  const char* name;
  CUtensorMapDataType type;
  u32 element_bytes, columns, box_bytes;
  CUtensorMapSwizzle swizzle;
  int x, y;
  cuuint64_t pitch = pitch_words * sizeof(u32);
};

constexpr auto half = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
constexpr std::array<box, 14> boxes{{
    {"f16 unswizzled", half, 2, 128, 48, CU_TENSOR_MAP_SWIZZLE_NONE, 8, 3},
    {"f16 32B", half, 2, 128, 32, CU_TENSOR_MAP_SWIZZLE_32B, 8, 3},
    {"f16 64B", half, 2, 128, 64, CU_TENSOR_MAP_SWIZZLE_64B, 8, 3},
    {"f16 128B", half, 2, 128, 128, CU_TENSOR_MAP_SWIZZLE_128B, 8, 3},
    {"f16 128B, narrow box", half, 2, 128, 64, CU_TENSOR_MAP_SWIZZLE_128B, 8, 3},
    {"f16 128B, over the edges", half, 2, 96, 128, CU_TENSOR_MAP_SWIZZLE_128B, 64, 16},
    {"f16 128B, over a ragged edge", half, 2, 91, 128, CU_TENSOR_MAP_SWIZZLE_128B, 64, 16},
    {"u8 64B, over a ragged edge", CU_TENSOR_MAP_DATA_TYPE_UINT8, 1, 91, 64, CU_TENSOR_MAP_SWIZZLE_64B, 64, 0},
    {"f32 128B, over a ragged edge", CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 4, 49, 128, CU_TENSOR_MAP_SWIZZLE_128B, 32, 0},
    {"tf32 128B", CU_TENSOR_MAP_DATA_TYPE_TFLOAT32, 4, 64, 128, CU_TENSOR_MAP_SWIZZLE_128B, 0, 0},
    {"f16 128B, sliding windows", half, 2, 128, 128, CU_TENSOR_MAP_SWIZZLE_128B, 8, 3, 16},
    {"f16 64B, overlapping rows, over the edges", half, 2, 91, 64, CU_TENSOR_MAP_SWIZZLE_64B, 64, 16, 48},
    {"f16 128B, one row for all", half, 2, 128, 128, CU_TENSOR_MAP_SWIZZLE_128B, 8, 3, 0},
    {"f16 128B, one row for all, over the edges", half, 2, 91, 128, CU_TENSOR_MAP_SWIZZLE_128B, 64, 16, 0},
}};

CUtensorMap encode(const box& given, u32* tensor) {
  void* function = nullptr;
  require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000, 0) == cudaSuccess, "a look-up");
  const std::array<cuuint64_t, 2> sizes{given.columns, rows};
  const std::array<cuuint32_t, 2> extents{given.box_bytes / given.element_bytes, box_rows};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function)(
      &map, given.type, 2, tensor, sizes.data(), &given.pitch, extents.data(), steps.data(),
      CU_TENSOR_MAP_INTERLEAVE_NONE, given.swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(result == CUDA_SUCCESS, given.name);
  return map;
}

}  // namespace

void record_tensor_copies() {
  const std::span<u32> tensor = device_words(2 * rows * pitch_words);
  const std::span<u32> image = device_words(tile_words);
  for (const box& each : boxes) {
    for (const bool loads : {true, false}) {
      // A store to rows that overlap has no one result.
      if (!loads && each.pitch < u64{each.columns} * each.element_bytes) continue;
      const std::string name = std::string(loads ? "load " : "store ") + each.name;
      generator random(name);
      random.fill(tensor, f32, pattern::special);
      random.fill(image, f32, pattern::near);
      // Ties in the rounding to tf32.
      for (std::size_t index = 0; index < tensor.size(); index += 3) tensor[index] &= ~0xfffU;
      copy_box<<<1, 1>>>(encode(each, tensor.data()), loads, each.x, each.y, each.box_bytes * box_rows, image.data());
      record(name, loads ? image : tensor);
    }
  }
}

}  // namespace recorder
