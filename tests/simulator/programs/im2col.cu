// The checks of im2col loads. Each kernel is correct unless `faulty` is set.
// RUN: mathdx-sim %{programs}/im2col
// RUN: mathdx-sim --seed 3 %{programs}/im2col
// DEFINE: %{fault} = %{ends_with} 70 mathdx-sim %{programs}/im2col
#include <cuda.h>

#include "faults.hpp"
#include "staged.hpp"

// The data start with images for a 3 x 3 filter with a padding of 1, and end with their map.
constexpr int channels = 4, width = 5, height = 2, images = 2, box_pixels = 16;
constexpr int map_offset = data_size - 32;

int* images_and_map() {
  int* data = managed<int>(data_size);
  for (int index = 0; index < map_offset; ++index) data[index] = index + 1;
  constexpr cuuint64_t pixel = channels * sizeof(int);
  const cuuint64_t sizes[]{channels, width, height, images}, strides[]{pixel, pixel * width, pixel * width * height};
  const int corner[]{-1, -1};
  const cuuint32_t steps[]{1, 1, 1, 1};
  void* encode = nullptr;
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2col", &encode, 12000, 0);
  auto* map = reinterpret_cast<CUtensorMap*>(data + map_offset);
  reinterpret_cast<decltype(&cuTensorMapEncodeIm2col)>(encode)(
      map, CU_TENSOR_MAP_DATA_TYPE_INT32, 4, data, sizes, strides, corner, corner, channels, box_pixels, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  // As CUTLASS and Triton do to the map of a small tensor.
  map->opaque[1] &= ~(1UL << 21);
  return data;
}

struct alignas(128) patches : staged {
  __device__ void start_patches(const int* data, int column = -1, unsigned short tap_column = 1) {
    expect(sizeof tile);
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
        " [%0], [%1, {0, %2, -1, 0}], [%3], {%4, 1};" ::"r"(shared(tile)),
        "l"(data + map_offset), "r"(column), "r"(shared(&barrier)), "h"(tap_column)
        : "memory");
  }
};

// RUN: %{fault} read_early | FileCheck %s --check-prefix=EARLY
// EARLY: before waiting for {{.*}} [missing-wait]
__global__ void read_early(bool faulty, int* data) {
  __shared__ patches box;
  box.start_patches(data);
  if (!faulty) box.wait(0);
  // The middle tap sees each pixel itself.
  for (int index = 0; index < box_pixels * channels; ++index) expect(box.tile[index] == index + 1);
}

// The box ends before the second image does.
// RUN: %{fault} source_overwritten | FileCheck %s --check-prefix=EARLY
__global__ void source_overwritten(bool faulty, int* data) {
  __shared__ patches box;
  box.start_patches(data);
  data[(box_pixels * channels) - (faulty ? 1 : 0)] = 0;
  box.wait(0);
}

// RUN: %{fault} start_outside | FileCheck %s --check-prefix=START
// START: starts at 4 in dimension 1, outside the bounding box from -1 to 3 [out-of-bounds]
__global__ void start_outside(bool faulty, int* data) {
  __shared__ patches box;
  box.start_patches(data, faulty ? 4 : 3);
  box.wait(0);
}

// RUN: %{fault} far_tap | FileCheck %s --check-prefix=TAP
// TAP: an im2col offset is 256, and 4 dimensions allow 255 [out-of-bounds]
__global__ void far_tap(bool faulty, int* data) {
  __shared__ patches box;
  box.start_patches(data, 0, faulty ? 256 : 255);
  box.wait(0);
}

// RUN: %{fault} tiled_load | FileCheck %s --check-prefix=MODE
// MODE: a tiled copy has an im2col map [tensor-map]
__global__ void tiled_load(bool faulty, int* data) {
  __shared__ patches box;
  if (!faulty) return;
  box.expect(sizeof box.tile);
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, 0, 0, 0}], [%2];" ::
          "r"(shared(box.tile)),
      "l"(data + map_offset), "r"(shared(&box.barrier))
      : "memory");
}

#define ONE_THREAD(kernel) FAULT(kernel, 1, 1, 0, images_and_map)

int main(int /*count*/, char** arguments) {
  return run_cases(arguments[1], {ONE_THREAD(read_early), ONE_THREAD(source_overwritten), ONE_THREAD(start_outside),
                                  ONE_THREAD(far_tap), ONE_THREAD(tiled_load)});
}
