// The rules of [[mathdx::queue]], and its calls. One mistake gives one error.
// RUN: %verify %s
#include "queues.hpp"

[[mathdx::queue(room, {.precision = f16})]] // expected-error {{the descriptor has no 'size'; add one, such as '.size = {64, 128}' [mathdx-missing-key]}}
__global__ void no_size(source s) {
  auto q = room.open(s);
  q.push(0, 0, 0, row_range{0, room.rows});
  q.at(room.depth - q.size());
  q.front();
  q.pop();
}

[[mathdx::queue(room, tiles, {.size = {0, 64}})]] __global__ void empty() {} // expected-error {{the tile has 0 rows, but must have from 1 to 32768}}
[[mathdx::queue(room, tiles, {.precision = tf32x3})]] __global__ void split() {} // expected-error {{a queue of them has f32}}
[[mathdx::queue(room, tiles, {.dept = 2})]] __global__ void misspelt() {} // expected-error {{'depth'}}
[[mathdx::queue(room, tiles, {.depth = 17})]] __global__ void deep() {} // expected-error {{depth is 17, but must be from 1 to 16 [mathdx-queue]}}
[[mathdx::queue(room, tiles, {.least_depth = 3})]] __global__ void least() {} // expected-error {{least_depth is 3, but must be from 1 to 2}}
[[mathdx::queue(room, tiles, {.producer_registers = 40})]] __global__ void idle() {} // expected-error {{'producer_registers' needs '.producer = true'}}
[[mathdx::queue(room, tiles, {.producer = true, .producer_registers = 30})]] __global__ void uneven() {} // expected-error {{must be a multiple of 8 from 24 to 120}}
[[mathdx::queue(room, tiles, {.block_size = 48, .producer = true})]] __global__ void ragged() {} // expected-error {{'producer' needs a block of one dimension and whole warps}}
[[mathdx::queue(room, tiles, {.block_size = 1024, .producer = true})]] __global__ void wide() {} // expected-error {{launches 1152 threads}}
[[mathdx::queue(room, tiles, {.cluster = 3})]] __global__ void three() {} // expected-error {{cluster is 3, but must be 1, 2 or 4}}
[[mathdx::queue(room, tiles, {.size = {24, 64}, .cluster = 2})]] __global__ void shares() {} // expected-error {{equal shares of the tile's 24 rows, which must be a multiple of 16}}
[[mathdx::queue(room, tiles, {.cluster = 2, .output = true})]] __global__ void shared_output() {} // expected-error {{a queue of outputs takes no 'cluster'}}
[[mathdx::queue(room, tiles, {.size = {512, 128}})]] __global__ void large() {} // expected-error {{the queue needs}} expected-note {{'.least_depth = 1' would fit}}
[[mathdx::queue(room, small)]] __global__ void of_a_product() {} // expected-error {{queue_descriptor}}
[[mathdx::queue(tiles)]] __device__ void bodyless(); // expected-error {{a queue computes nothing}}

[[mathdx::queue(one, tiles, {.depth = 8})]] [[mathdx::queue(two, tiles, {.size = {1024, 64}, .depth = 1})]] // expected-error {{shrink a tile, or reserve less with a queue's 'least_depth'}}
__global__ void together() {}

[[mathdx::queue(one, tiles, {.cluster = 2})]] [[mathdx::queue(two, tiles, {.cluster = 4})]] // expected-error {{a kernel's queues share one launch; give both as many blocks, or one of them 1}}
__global__ void clusters() {}

[[mathdx::matmul(mm, piped)]] [[mathdx::queue(room, tiles, {.producer = true})]] // expected-error {{the pipeline 'mm' has the block's producer and its cluster, so 'room' cannot}}
__global__ void beside() {}

PRODUCED __global__ void calls(source s, queue_source<merge(tiles, {.precision = bf16})> other, matrix_view<__half> m) {
  room.open(other).front(); // expected-error {{open takes nothing, or a kernel parameter of type queue_source<D> with this queue's descriptor}}
  room.open().push(get_tile(m, room.dim, 0, 0)); // expected-error {{with no source all threads copy, so the queue takes no 'producer'}}
  auto q = room.open(s);
  q.push(0, 0, 0, 5); // expected-error {{push takes row_range{first, count} or col_range{first, count}, not int}}
  clear(q.front()); // expected-error {{[mathdx-const]}}
  auto acc = SQUARE(q.front());
  auto whole = mm.make_row_vector(0.F);
  auto counts = mm.make_row_parts(0);
  const auto add = [](auto x, auto y) { return x + y; };
  acc.reduce_into(whole, add); // expected-error {{reduce_into takes what make_row_parts or make_col_parts gives}}
  acc.reduce_into(counts, add); // expected-error {{the parts hold}}
}
