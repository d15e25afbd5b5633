// RUN: %verify %s
#include "queues.hpp"

constexpr queue_descriptor results{.size = {128, 128}, .precision = f32, .output = true};
using sink = queue_sink<results>;

[[mathdx::queue(room, tiles)]] __global__ void opening(queue_source<queue_descriptor{.size = {64, 64}, .precision = f16}> other, sink to) {
  room.open(other); // expected-error {{open takes nothing, or a kernel parameter of type queue_source<D> with this queue's descriptor [mathdx-queue]}}
  room.open(to);    // expected-error {{only a queue with '.output = true' writes to a queue_sink}}
}

PRODUCED __global__ void nothing_to_produce() {
  room.open(); // expected-error {{with no source all threads copy, so the queue takes no 'producer'}}
}

QUEUED __global__ void pushing(source from) {
  auto q = room.open(from);
  q.push(0, 0, 0, 7);           // expected-error {{after the batch, push takes row_range{first, count} or col_range{first, count}, not int}}
  q.push(mm.get_accumulator()); // expected-error {{this queue loads tile (i, j) of its source}}
}

[[mathdx::queue(room, results)]] __global__ void no_sink(source from) {
  room.open(from); // expected-error {{a queue of outputs opens on a kernel parameter of type queue_sink<D> with its descriptor}}
}

[[mathdx::matmul(mm, on_queues)]] [[mathdx::queue(room, results)]] __global__ void storing(sink to) {
  auto q = room.open(to);
  q.push(1.F, 0, 0);                        // expected-error {{a queue of outputs takes an accumulator, not float}}
  q.push(mm.get_accumulator(), 0, 0, 0, 7); // expected-error {{after the batch, push takes only combine::add, combine::max or combine::min}}
  q.pop();                                  // expected-error {{a queue of outputs frees its own stages, so it has only push}}
}
