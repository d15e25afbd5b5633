// RUN: %verify %s
#include "queues.hpp"

PRODUCED __global__ void indexes(float* out, int count) {
  __shared__ float own[256], all[384];
  own[threadIdx.x] = 0; // expected-error {{the 128 threads of a queue's producer run this code too, and in them this index is beyond the array's 256 elements; put it under `if (threadIdx.x < 256)` [mathdx-producer-thread]}}
  out[0] = own[mm.thread_rank()]; // expected-error {{this index is beyond}}
  all[threadIdx.x] = 0;
  for (int i = mm.thread_rank(); i < count; i += mm.block_size) out[i] += 1; // expected-error {{and in them this loop repeats the indices of the others}}
  for (int i = threadIdx.x; i < 256; i += 256) out[i] += 1;
  for (int i = threadIdx.x; i < count; i += blockDim.x) out[i] += 1;
  if (mm.thread_rank() < mm.block_size) {
    own[threadIdx.x] = 0;
    for (int i = threadIdx.x; i < count; i += 256) out[i] += 1;
  }
  if (threadIdx.x < count) own[threadIdx.x] = 0;
  if (__shfl_sync(~0U, threadIdx.x / 32, 0) < 8) own[threadIdx.x] = 0;
}

PRODUCED __global__ void pushes(source s) {
  auto q = room.open(s);
  q.push(threadIdx.x / 256, 0); // expected-error {{only the producer's 'push' moves the tile, and its threads, from 256 on, have another value here; give every thread the same [mathdx-producer-thread]}}
}

PRODUCED __global__ void keeps_the_producer_out(source s) {
  auto q = room.open(s);
  if (mm.thread_rank() < mm.block_size) // expected-note {{this differs between threads 0 and 256, which is the producer's}}
    q.push(0, 0); // expected-error {{all threads of the block must call 'push' together, but only some reach it}}
}

PRODUCED __global__ void computes_apart(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  if (threadIdx.x < 256) SQUARE(q.front());
  q.pop();
}

QUEUED __global__ void without_a_producer(float* out, int count) {
  __shared__ float own[256];
  own[threadIdx.x] = 0;
  for (int i = threadIdx.x; i < count; i += 256) out[i] += own[0];
}
