// Encodes im2col maps, and runs their loads.
#include <algorithm>

#include "patch_load.hpp"

namespace recorder {
namespace {

constexpr int most_tile_words = 8192;

#define WITH_PLACE(text)                                                                                       \
  asm volatile(text ::"r"(tile), "l"(map), "r"(signal), "r"(at.start[0]), "r"(at.start[1]), "r"(at.start[2]),  \
               "r"(at.start[3]), "r"(at.start[4]), "h"(at.offsets[0]), "h"(at.offsets[1]), "h"(at.offsets[2]), \
               "h"(targets)                                                                                    \
               : "memory")
#define LOAD(rank, start, offsets, multicast, targets)                                                            \
  WITH_PLACE("cp.async.bulk.prefetch.tensor." rank ".L2.global.im2col [%1, " start "], " offsets                  \
             ";"                                                                                                  \
             "cp.async.bulk.tensor." rank ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes" multicast \
             " [%0], [%1, " start "], [%2], " offsets targets ";")
#define LOAD_ANY_RANK(...)                                                \
  if (rank == 3) LOAD("3d", "{%3, %4, %5}", "{%8}", __VA_ARGS__);         \
  if (rank == 4) LOAD("4d", "{%3, %4, %5, %6}", "{%8, %9}", __VA_ARGS__); \
  if (rank == 5) LOAD("5d", "{%3, %4, %5, %6, %7}", "{%8, %9, %10}", __VA_ARGS__)

__device__ void start_load(u32 tile, const CUtensorMap* map, u32 signal, u32 rank, const patch_place& at) {
  const std::uint16_t targets = (1U << gridDim.x) - 1;
  if (gridDim.x == 1) {
    LOAD_ANY_RANK("", "");
  } else {
    LOAD_ANY_RANK(".multicast::cluster", ", %11");
  }
}

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

__global__ void load_patches(const __grid_constant__ CUtensorMap map, u32 rank, patch_place at, u32 bytes, u32 words,
                             u32* boxes) {
  __shared__ __align__(1024) u32 tile[most_tile_words];
  __shared__ u64 barrier;
  const u32 signal = __cvta_generic_to_shared(&barrier);
  for (u32 i = threadIdx.x; i < words; i += blockDim.x) tile[i] = ~0U;
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal),
                 "r"(bytes)
                 : "memory");
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  sync_cluster();
  if (threadIdx.x == 0 && blockIdx.x == 0) start_load(__cvta_generic_to_shared(tile), &map, signal, rank, at);
  __syncwarp();
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::"r"(signal)
               : "memory");
  for (u32 i = threadIdx.x; i < words; i += blockDim.x) boxes[(blockIdx.x * words) + i] = tile[i];
  sync_cluster();
}

CUtensorMap encode(const std::string& name, const patch_map& given) {
  const u32 pixel_bytes = (given.sizes[0] * given.element_bytes + 15) / 16 * 16;
  std::array<cuuint64_t, 5> strides{given.pixel_stride.value_or(pixel_bytes)};
  for (u32 dimension = 1; dimension < given.rank; ++dimension)
    strides[dimension] = std::max<u64>(strides[dimension - 1], 16) * given.sizes[dimension];
  const std::span<u32> tensor = device_words((strides[given.rank - 1] + pixel_bytes) / sizeof(u32));
  generator(name).fill(tensor, f32, pattern::near);

  void* function = nullptr;
  require(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeIm2col", &function, 12000, 0) == cudaSuccess, "a look-up");
  CUtensorMap map;
  const CUresult result = reinterpret_cast<decltype(&cuTensorMapEncodeIm2col)>(function)(
      &map, given.type, given.rank, tensor.data(), given.sizes.data(), strides.data(), given.lower.data(),
      given.upper.data(), given.channels, given.pixels, given.steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
      given.swizzle, CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  require(result == CUDA_SUCCESS, name.c_str());
  return map;
}

}  // namespace

void record_patches(const std::string& name, const patch_map& given, const std::vector<patch_place>& places,
                    u32 blocks) {
  const CUtensorMap map = encode(name, given);
  const u32 row_bytes = given.channels * given.element_bytes;
  const u32 pitch = given.swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? row_bytes : 16 << given.swizzle;
  const u32 words = given.pixels * pitch / sizeof(u32);
  const std::span<u32> boxes = device_words(places.size() * blocks * words);
  cudaLaunchAttribute cluster{};
  cluster.id = cudaLaunchAttributeClusterDimension;
  cluster.val.clusterDim = {blocks, 1, 1};
  const cudaLaunchConfig_t config{blocks, 32, 0, nullptr, &cluster, 1};
  for (std::size_t index = 0; index < places.size(); ++index) {
    cudaLaunchKernelEx(&config, load_patches, map, given.rank, places[index], given.pixels * row_bytes, words,
                       &boxes[index * blocks * words]);
  }
  record(name, boxes);
}

}  // namespace recorder
