// RUN: %verify %s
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

// The rest are right.

PAIRS __global__ void moves_its_tile(device_pipeline<__half> p, int clusters, int tiles) {
  if (blockIdx.x / 2 >= clusters || blockIdx.y > 3) return;
  auto tile = mm.get_tile(p, blockIdx.x, 0);
  for (int i = blockIdx.x; i < tiles; i += gridDim.x) tile.reset_tile(i, 0);
}

[[mathdx::matmul(mm, piped)]] __global__ void no_cluster(device_pipeline<__half> p, int tiles) {
  if (blockIdx.x < tiles) auto tile = mm.get_tile(p, blockIdx.x, 0);
}
