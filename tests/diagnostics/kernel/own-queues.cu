// What the checks of products' queues find in those with an attribute of their own.
// RUN: %verify %s
// RUN: %device -Xclang -verify=crowded -DCROWDED %s
#include "queues.hpp"

#ifdef CROWDED
[[mathdx::queue(room, tiles, {.depth = 13})]] // crowded-note {{the dynamic part holds this queue's stages; give it a smaller 'depth' or 'size'}}
__global__ void crowded(float* out) {
  __shared__ float own[8192]; // crowded-error {{the kernel needs}}
  *out = own[0];
}
#else

QUEUED __global__ void overfull(source s) {
  auto q = room.open(s); // expected-note {{the queue is made here}}
  q.push(0, 0);
  q.push(1, 0);
  q.at(1);
  q.push(2, 0); // expected-error {{'q' already holds 2 tiles, so 'push' would trap; pop one first, or raise 'depth' [mathdx-queue-depth]}}
}

QUEUED __global__ void too_far(source s, int ahead) {
  auto q = room.open(s); // expected-note {{the queue is made here}}
  q.push(0, 0);
  q.at(ahead);
  q.at(1); // expected-error {{the tiles of 'q' are 0 to 0, so 'at(1)' would trap}}
}

QUEUED __global__ void opened_twice(source s) {
  { auto earlier = room.open(s); }
  auto q = room.open(s); // expected-note {{the memory is claimed here}}
  auto other = room.open(); // expected-error {{'open' claims shared memory that an earlier 'open' of this queue still holds}}
}

[[mathdx::queue(room, tiles)]] __device__ void helper() {
  auto q = room.open(); // expected-error {{only a kernel's own attributes have memory and barriers for 'open', and 'room' is a __device__ function's}}
}

QUEUED __global__ void from_a_copy(source s) {
  const source copied = s; // expected-note {{the copy is declared here}}
  auto q = room.open(copied); // expected-error {{'open' needs the kernel's own source parameter}}
}

QUEUED __global__ void diverges(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  if (threadIdx.x < 128) q.at(0); // expected-error {{must call 'at' together}} expected-note {{this differs}}
}

QUEUED __global__ void pops_early(source s) {
  auto q = room.open(s);
  auto acc = mm.get_accumulator();
  q.push(0, 0);
  q.push(1, 0);
  mm.execute_async(q.at(1), transpose_view(q.at(1)), acc);
  q.pop();
  acc.wait();
  const auto tile = q.front();
  mm.execute_async(tile, transpose_view(tile), acc); // expected-note {{the product starts here}}
  q.pop(); // expected-error {{a product may still be reading the oldest tile of 'q'; call the accumulator's wait() before 'pop' [mathdx-unfinished-product]}}
  acc.wait();
}

constexpr queue_descriptor shared_tiles = merge(tiles, {.cluster = 2});

[[mathdx::queue(room, shared_tiles)]] __global__ void strides(queue_source<shared_tiles> s, int count) {
  auto q = room.open(s);
  for (int i = blockIdx.x; i < count; i += gridDim.x) { // expected-note {{this can differ between blocks 0 and 1}}
    q.push(0, 0); // expected-error {{the 2 blocks of a cluster must call 'push' equally often; take the tiles from block_tiles}}
    q.pop();
  }
}

constexpr queue_descriptor odd_tiles{.size = {8, 7}, .precision = f16};

[[mathdx::queue(room, odd_tiles)]] __global__ void slow(queue_source<odd_tiles> s) {
  auto q = room.open(s); // expected-warning {{the tile is 14 bytes along its contiguous direction}}
}
#endif
