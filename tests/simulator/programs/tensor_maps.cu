// Tensor maps that kernels build and change, and reducing copies. Each kernel is correct unless `faulty` is set.
// RUN: mathdx-sim %{programs}/tensor-maps
// RUN: mathdx-sim --seed 3 %{programs}/tensor-maps
// DEFINE: %{fault} = %{ends_with} 70 mathdx-sim %{programs}/tensor-maps
#include "faults.hpp"
#include "staged.hpp"

// The data start with a matrix of 10 x 20 whose rows are 24 apart, and end with room for a map. A box is 8 x 8.
constexpr int rows = 10, columns = 20, pitch = 24, side = 8;
__device__ int* map_in(int* data) { return data + data_size - 32; }

#define REPLACE(field, ...) asm volatile("tensormap.replace.tile." field ";" ::__VA_ARGS__ : "memory")

struct alignas(1024) boxed : staged {
  alignas(128) int map[32];

  // By one warp, from zeros. `Type` is the ISA's number for the elements.
  template <int Type = 3, int Swizzle = 0>
  __device__ void build(int* data, long stride = pitch * sizeof(int)) {
    map[threadIdx.x] = 0;
    __syncwarp();
    if (const unsigned at = shared(map); threadIdx.x == 0) {
      REPLACE("global_address.shared::cta.b1024.b64 [%0], %1", "r"(at), "l"(data));
      REPLACE("rank.shared::cta.b1024.b32 [%0], 1", "r"(at));
      REPLACE("box_dim.shared::cta.b1024.b32 [%0], 0, %1", "r"(at), "r"(side));
      REPLACE("box_dim.shared::cta.b1024.b32 [%0], 1, %1", "r"(at), "r"(side));
      REPLACE("global_dim.shared::cta.b1024.b32 [%0], 0, %1", "r"(at), "r"(columns));
      REPLACE("global_dim.shared::cta.b1024.b32 [%0], 1, %1", "r"(at), "r"(rows));
      REPLACE("global_stride.shared::cta.b1024.b64 [%0], 0, %1", "r"(at), "l"(stride));
      REPLACE("element_stride.shared::cta.b1024.b32 [%0], 0, 1", "r"(at));
      REPLACE("element_stride.shared::cta.b1024.b32 [%0], 1, 1", "r"(at));
      REPLACE("elemtype.shared::cta.b1024.b32 [%0], %1", "r"(at), "n"(Type));
      REPLACE("interleave_layout.shared::cta.b1024.b32 [%0], 0", "r"(at));
      REPLACE("swizzle_mode.shared::cta.b1024.b32 [%0], %1", "r"(at), "n"(Swizzle));
      REPLACE("fill_mode.shared::cta.b1024.b32 [%0], 0", "r"(at));
    }
    __syncwarp();
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(
            map_in(data)),
        "r"(shared(map))
        : "memory");
  }
  __device__ void load_box(int* data, int row, int column) {
    expect(sizeof tile);
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            shared(tile)),
        "l"(map_in(data)), "r"(column), "r"(row), "r"(shared(&barrier))
        : "memory");
    wait(0);
    asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(shared(&barrier)) : "memory");
  }
};

__device__ void acquire_map(int* data) {
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map_in(data)) : "memory");
}

int* numbered() {
  int* data = managed<int>(data_size);
  for (int index = 0; index < data_size; ++index) data[index] = index;
  return data;
}

// STALE: no fence.proxy.tensormap::generic.acquire in this block since the kernel changed it [missing-proxy-fence]
// RUN: %{fault} built_from_zeros | FileCheck %s --check-prefix=STALE
__global__ void built_from_zeros(bool faulty, int* data) {
  __shared__ boxed box;
  box.build<3, 1>(data);
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(0L) : "memory");
  if (!faulty) acquire_map(data);
  if (threadIdx.x != 0) return;
  box.load_box(data, 4, 16);
  for (int index = 0; index < side * side; ++index) {
    const int row = 4 + (index / side), column = 16 + (index % side);
    // The swizzle of 32 bytes exchanges the halves of each row in every second 128 bytes.
    expect(box.tile[index ^ (index / 32 * 4)] == (row < rows && column < columns ? (row * pitch) + column : 0));
  }
}

// RUN: %{fault} changed_in_place | FileCheck %s --check-prefix=STALE
__global__ void changed_in_place(bool faulty, int* data) {
  __shared__ boxed box;
  box.build(data);
  acquire_map(data);
  if (threadIdx.x != 0) return;
  box.load_box(data, 0, 0);
  REPLACE("global_address.global.b1024.b64 [%0], %1", "l"(map_in(data)), "l"(data + 256));
  REPLACE("global_dim.global.b1024.b32 [%0], 1, 3", "l"(map_in(data)));
  asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  if (!faulty) acquire_map(data);
  box.load_box(data, 0, 0);
  for (int index = 0; index < side * side; ++index)
    expect(box.tile[index] == (index / side < 3 ? 256 + (index / side * pitch) + (index % side) : 0));
}

// RUN: %{fault} bad_stride | FileCheck %s --check-prefix=BAD-STRIDE
// BAD-STRIDE: the tensor map has a stride that is no multiple of 16 [tensor-map]
__global__ void bad_stride(bool faulty, int* data) {
  __shared__ boxed box;
  box.build(data, faulty ? 100 : 112);
  acquire_map(data);
  if (threadIdx.x == 0) box.load_box(data, 0, 0);
}

// RUN: %{ends_with} 69 mathdx-sim %{programs}/tensor-maps filled_with_nan | FileCheck %s --check-prefix=NAN-FILL
// NAN-FILL: 'tensormap.replace.tile.fill_mode.global.b1024.b32' is not simulated
__global__ void filled_with_nan(bool faulty, int* data) {
  if (faulty) REPLACE("fill_mode.global.b1024.b32 [%0], 1", "l"(map_in(data)));
}

// Reductions need no order among themselves, but the reader must wait for them.
// RUN: %{fault} reduced_box | FileCheck %s --check-prefix=REDUCED
// REDUCED: before waiting for the bulk store that writes it {{.*}} [missing-wait]
__global__ void reduced_box(bool faulty, int* data) {
  constexpr int f32 = 7;
  __shared__ boxed box;
  box.build<f32>(data);
  acquire_map(data);
  if (threadIdx.x != 0) return;
  for (int index = 0; index < side * side; ++index) box.tile[index] = __float_as_int(index);
  fence_proxy();
  for (int round = 0; round < 3; ++round) {
    asm volatile(
        "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.tile.bulk_group [%0, {16, 4}], [%1];"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(map_in(data)),
        "r"(shared(box.tile))
        : "memory");
  }
  if (!faulty) wait_for_stores();
  for (int index = 0; index < (rows + side) * pitch; ++index) {
    const int row = index / pitch, column = index % pitch;
    const bool inside = row >= 4 && row < rows && column >= 16 && column < columns;
    expect(__int_as_float(data[index]) == (inside ? 3 * (((row - 4) * side) + column - 16) : 0));
  }
}

// RUN: %{fault} reduced_range | FileCheck %s --check-prefix=REDUCED
__global__ void reduced_range(bool faulty, int* data) {
  __shared__ staged box;
  for (int index = 0; index < 64; ++index) box.tile[index] = 40 - index - index;
  fence_proxy();
  asm volatile(
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.max.s32 [%0], [%1], 256; cp.async.bulk.commit_group;" ::"l"(
          data),
      "r"(shared(box.tile))
      : "memory");
  if (!faulty) wait_for_stores();
  for (int index = 0; index < 64; ++index) expect(data[index] == max(index, 40 - index - index));
}

int main(int /*count*/, char** arguments) {
  return run_cases(
      arguments[1],
      {FAULT(built_from_zeros, 32, 1, 0, numbered), FAULT(changed_in_place, 32, 1, 0, numbered), FAULT(bad_stride, 32),
       FAULT(filled_with_nan, 1), FAULT(reduced_box, 32), FAULT(reduced_range, 1, 1, 0, numbered)});
}
