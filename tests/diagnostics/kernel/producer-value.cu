// RUN: %verify %s
#include <cuda_fp16.h>

#include "queues.hpp"

constexpr auto add = [](float x, float y) { return x + y; };

PRODUCED __global__ void until_converged(source s) {
  auto q = room.open(s);
  bool is_done = false;
  for (int step = 0; !is_done; ++step) {
    q.push(step, 0); // expected-error {{the queue's producer makes this 'push' too, but lacks a value that decides it; use only parameters, indices and global memory, pass the value through shared memory and __syncthreads(), or remove 'producer' [mathdx-producer-value]}}
    const float sum = SQUARE(q.front()).reduce(add); // expected-note {{only the threads that compute have this}}
    q.pop();
    if (sum < 1) is_done = true;
  }
}

PRODUCED __global__ void breaks(source s, int steps) {
  auto q = room.open(s);
  for (int step = 0; step < steps; ++step) {
    q.push(step, 0); // expected-error {{makes this 'push' too}}
    auto acc = SQUARE(q.front());
    q.pop();
    if (acc.reduce(add) < 1) break; // expected-note {{only the threads that compute have this}}
  }
}

PRODUCED __global__ void returns(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  if (SQUARE(q.front()).reduce_rows(add)[0] < 1) return; // expected-note {{only the threads that compute have this}}
  q.pop(); // expected-error {{makes this 'pop' too}}
}

PRODUCED __global__ void index_from_a_tile(source s) {
  auto q = room.open(s);
  const auto fetch = [&](int i) { q.push(i, 0); }; // expected-error {{makes this 'push' too}}
  fetch(0);
  const auto tile = q.front(); // expected-note {{the producer does not wait for this tile}}
  fetch(static_cast<int>(__half2float(tile(0, 0))));
}

template <class Accumulator>
__device__ bool is_small(const Accumulator& acc) {
  return acc.reduce(add) < 1; // expected-note {{only the threads that compute have this}}
}

PRODUCED __global__ void asks_a_helper(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  if (is_small(SQUARE(q.front()))) q.push(1, 0); // expected-error {{makes this 'push' too}}
}

PRODUCED __global__ void found_by_for_each(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  int next = 0;
  SQUARE(q.front()).for_each([&](float) { next = 1; }); // expected-note {{the producer has no values to call this function on}}
  q.push(next, 0); // expected-error {{makes this 'push' too}}
}

PRODUCED __global__ void takes_tickets(source s, int* counter) {
  __shared__ int ticket;
  auto q = room.open(s);
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1);
  mm.sync();
  q.push(ticket, 0); // expected-error {{makes this 'push' too}} expected-note {{only mm.sync() orders this read after its write, and the producer does not wait there}}
}

PRODUCED __global__ void tells_the_producer(source s, const int* order, float* out) {
  __shared__ int next;
  auto q = room.open(s);
  const auto fetch = [](auto& queue, auto index) {
    const decltype(index) own(index);
    queue.push(own, 0);
  };
  for (int step = 0;; ++step) {
    fetch(q, order[step]);
    const auto tile = q.front();
    auto acc = SQUARE(tile);
    const float sum = acc.reduce(add);
    if (sum > 0) acc.store(make_tensor(out, mm.get_layout_gmem_c()));
    for (int i = 0; i < 4; ++i) {
      if (sum < i) break;
    }
    q.pop();
    if (threadIdx.x == 0) next = sum;
    __syncthreads();
    q.push(next + tile.rows + acc.size(), 0);
    q.pop();
    if (__syncthreads_or(threadIdx.x == 0 && sum < 1)) break;
  }
}

QUEUED __global__ void without_a_producer(source s) {
  auto q = room.open(s);
  q.push(0, 0);
  if (SQUARE(q.front()).reduce(add) > 1) q.push(1, 0);
}
