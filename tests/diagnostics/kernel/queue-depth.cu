// RUN: %verify %s
#include "common.hpp"

constexpr descriptor queued = merge(small, {.pipeline_depth = 2});
using source = a_source<queued>;
#define QUEUED [[mathdx::matmul(mm, queued)]]

QUEUED __global__ void overfull(source a, int n) {
  if (blockIdx.x >= n) return;
  auto q = mm.queue_a(a); // expected-note {{the queue is made here}}
  q.push(0, 0);
  for (int i = 0; i < n; ++i) q.front();
  q.push(0, 1);
  q.push(0, 2); // expected-error {{'q' already holds 2 tiles, so 'push' would trap; pop one first, or raise 'pipeline_depth' [mathdx-queue-depth]}}
  q.push(0, 3);
}

QUEUED __global__ void never_pushed(source a, b_source<queued> b) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b(b); // expected-note {{the queue is made here}}
  from_a.push(0, 0);
  mm.execute(from_a.front(), from_b.front()); // expected-error {{'from_b' is empty, so 'front' would trap; push a tile first}}
}

QUEUED __global__ void popped_twice(source a) {
  auto q = mm.queue_a(a); // expected-note {{the queue is made here}}
  q.push(0, 0);
  q.pop();
  q.pop(); // expected-error {{'q' is empty, so 'pop' would trap}}
}

QUEUED __global__ void through_helper(source a) {
  auto q = mm.queue_a(a); // expected-note {{the queue is made here}}
  const auto fetch = [&](int step) { q.push(0, step); }; // expected-note {{the call leads here}}
  fetch(0);
  fetch(1);
  fetch(1); // expected-error {{already holds 2 tiles}}
}

// The rest are right.

QUEUED __global__ void in_turn(source a) {
  auto q = mm.queue_a(a);
  q.push(0, 0);
  q.push(0, 1);
  q.pop();
  q.push(0, 2);
  q.front();
}

QUEUED __global__ void guarded(source a) {
  auto q = mm.queue_a(a);
  if (q.size() > 0) q.front();
  if (q.size() == 0) return;
  q.pop();
}

QUEUED __global__ void in_loops(source a, int n) {
  for (int round = 0; round < n; ++round) {
    auto q = mm.queue_a(a);
    int step = 0;
    do q.push(0, step++);
    while (step < 2);
    q.pop();
    q.pop();
  }
}

__device__ void drain(auto& q) {
  while (q.size() > 0) q.pop();
}
__device__ void fill_elsewhere(void* q);

QUEUED __global__ void drained(source a) {
  auto q = mm.queue_a(a);
  q.push(0, 0);
  q.push(0, 1);
  drain(q);
  q.push(0, 2);
}

QUEUED __global__ void hidden(source a, int n) {
  auto q = mm.queue_a(a);
  decltype(&q) chosen[2] = {&q, &q};
  chosen[n]->push(0, 0);
  q.pop();
}

QUEUED __global__ void in_another_file() {
  auto q = mm.queue_a();
  fill_elsewhere(&q);
  q.pop();
}
