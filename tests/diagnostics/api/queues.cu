// RUN: %verify %s
#include "common.hpp"

constexpr descriptor queued = merge(small, {.shared = shared_b, .pipeline_depth = 2});

[[mathdx::matmul(mm, small)]] __global__ void no_depth() {
  auto a = mm.queue_a(); // expected-error {{queue_a needs a 'pipeline_depth', in a product without a pipeline [mathdx-queue]}}
  a.pop();
}

[[mathdx::matmul(mm, queued)]] __global__ void sources(a_source<queued> of_a, b_source<queued> of_b) {
  mm.queue_a();     // expected-error {{queue_a has no memory; give the product '.shared = shared_a' or 'shared_ab'}}
  mm.queue_b(of_a); // expected-error {{queue_b takes nothing, or a kernel parameter of type b_source<D> with this product's descriptor}}
  mm.queue_b(of_b);
}
