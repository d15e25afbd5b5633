// RUN: %verify -D_CG_CLUSTER_INTRINSICS_AVAILABLE %s
#include <cooperative_groups.h>

#include "common.hpp"

#define PAIRS [[mathdx::matmul(mm, piped, {.cluster = {2, 1}})]]

PAIRS __global__ void strided(device_pipeline<__half> p, int tiles) {
  for (int i = blockIdx.x; i < tiles; i += gridDim.x) // expected-note {{this can differ between blocks 0 and 1}}
    auto tile = mm.get_tile(p, i, 0); // expected-error {{the 2 blocks of a cluster must call 'get_tile' equally often; call it once in every block and move it with reset_tile, since a tile outside the product does nothing [mathdx-divergent-cluster]}}
}

PAIRS __global__ void leaves_early(device_pipeline<__half> p) {
  if (blockIdx.x * mm.m >= p.m()) return; // expected-note {{this can differ between blocks 0 and 1}}
  auto tile = mm.get_tile(p, blockIdx.x, 0); // expected-error {{must call 'get_tile' equally often}}
}

#define COLUMNS [[mathdx::matmul(mm, piped, {.cluster = {1, 2}})]]

COLUMNS __global__ void along_y(device_pipeline<__half> p) {
  if (blockIdx.y * mm.n >= p.n()) return; // expected-note {{this can differ between blocks (0, 0) and (0, 1)}}
  auto tile = mm.get_tile(p, blockIdx.x, blockIdx.y); // expected-error {{must call 'get_tile' equally often}}
}

COLUMNS __global__ void flat_grid(device_pipeline<__half> p, int tiles) {
  if (blockIdx.x >= tiles) return; // expected-note {{this can differ between blocks 0 and 1}}
  auto tile = mm.get_tile(p, 0, blockIdx.x); // expected-error {{must call 'get_tile' equally often}}
}

COLUMNS __global__ void depends_on_grid(device_pipeline<__half> p, int tiles) {
  if (blockIdx.x >= tiles) return; // expected-note {{between blocks 0 and 1 of a grid that the cluster does not divide}}
  auto tile = mm.get_tile(p, blockIdx.x, blockIdx.y); // expected-warning {{must call 'get_tile' equally often}}
}

constexpr descriptor shallow = merge(piped, {.pipeline_depth = 2, .cluster = {2, 1}});

[[mathdx::matmul(first, shallow)]] [[mathdx::matmul(second, shallow)]]
__global__ void two_live(device_pipeline<__half> p, device_pipeline<__half> q) {
  auto one = first.get_tile(p, blockIdx.x, 0);    // expected-note {{the live tile is taken here}}
  auto other = second.get_tile(q, blockIdx.x, 0); // expected-error {{'get_tile' waits for the cluster while a tile with a cluster is alive, which can leave its blocks waiting for each other; end that tile's scope first, or give its product '.cluster = {1, 1}' [mathdx-divergent-cluster]}}
}

[[mathdx::matmul(first, shallow)]] [[mathdx::matmul(second, shallow)]]
__global__ void loop_beside_live(device_pipeline<__half> p, device_pipeline<__half> q) {
  auto one = first.get_tile(p, blockIdx.x, 0); // expected-note {{the live tile is taken here}}
  second.for_each_tile(q, [](auto&, auto) {}); // expected-error {{'for_each_tile' waits for the cluster while}}
}

__device__ void meet_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;"); // expected-note {{the call leads here}}
}

PAIRS __global__ void own_barrier(device_pipeline<__half> p) {
  auto tile = mm.get_tile(p, blockIdx.x, 0); // expected-note {{the live tile is taken here}}
  meet_cluster();                            // expected-error {{this barrier waits for the cluster while}}
}

PAIRS __global__ void cudas_barrier(device_pipeline<__half> p) {
  auto tile = mm.get_tile(p, blockIdx.x, 0); // expected-note {{the live tile is taken here}}
  __cluster_barrier_arrive();
  __cluster_barrier_wait(); // expected-error {{this barrier waits for the cluster while}}
  // expected-note@* {{the call leads here}}
}

PAIRS __global__ void groups_barrier(device_pipeline<__half> p) {
  auto tile = mm.get_tile(p, blockIdx.x, 0); // expected-note {{the live tile is taken here}}
  cooperative_groups::this_cluster().sync(); // expected-error {{this barrier waits for the cluster while}}
}

// The rest are right.

COLUMNS __global__ void whole_clusters_leave(device_pipeline<__half> p, int pairs) {
  if (blockIdx.y / 2 >= pairs) return;
  auto tile = mm.get_tile(p, blockIdx.x, blockIdx.y);
}

[[mathdx::matmul(first, shallow)]] [[mathdx::matmul(second, shallow)]]
__global__ void one_after_the_other(device_pipeline<__half> p, device_pipeline<__half> q) {
  { auto one = first.get_tile(p, blockIdx.x, 0); }
  meet_cluster();
  second.for_each_tile(q, [](auto&, auto) {});
  auto other = second.get_tile(q, blockIdx.x, 0);
}

[[mathdx::matmul(first, shallow)]] [[mathdx::matmul(second, shallow, {.cluster = {1, 1}})]]
__global__ void one_cluster(device_pipeline<__half> p, device_pipeline<__half> q) {
  auto one = first.get_tile(p, blockIdx.x, 0);
  second.for_each_tile(q, [](auto&, auto) {});
  auto other = second.get_tile(q, blockIdx.x, 0);
}

PAIRS __global__ void moves_its_tile(device_pipeline<__half> p, int clusters, int tiles) {
  if (blockIdx.x / 2 >= clusters || blockIdx.y > 3) return;
  auto tile = mm.get_tile(p, blockIdx.x, 0);
  for (int i = blockIdx.x; i < tiles; i += gridDim.x) tile.reset_tile(i, 0);
}

[[mathdx::matmul(mm, piped)]] __global__ void no_cluster(device_pipeline<__half> p, int tiles) {
  if (blockIdx.x < tiles) auto tile = mm.get_tile(p, blockIdx.x, 0);
}
