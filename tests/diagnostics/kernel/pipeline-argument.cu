// RUN: %verify %s
#include "common.hpp"

using pipeline = device_pipeline<__half>;
constexpr descriptor narrow = merge(piped, {.size = {64, 64, 64}, .block_size = 128, .pipeline_depth = 2});
constexpr descriptor queued = merge(small, {.pipeline_depth = 2});
constexpr auto nothing = [](auto& acc, auto tile) {};

__device__ void by_value(auto mm, pipeline p) { // expected-note {{the copy is declared here}}
  mm.for_each_tile(p, nothing); // expected-error {{'for_each_tile' needs the kernel's own pipeline parameter, but 'p' is a copy; take it by const reference [mathdx-pipeline-argument]}}
}

[[mathdx::matmul(mm, narrow)]] __global__ void copies(pipeline p) {
  by_value(mm, p);
  [=] { auto tile = mm.get_tile(p, 0, 0); }(); // expected-error {{'p' is a copy; capture it by reference}}
  const auto local = p; // expected-note {{the copy is declared here}}
  mm.for_each_tile(local, nothing); // expected-error {{'local' is a copy}}
}

struct arguments {
  pipeline p; // expected-note {{the member is declared here}}
};

[[mathdx::matmul(mm, narrow)]] __global__ void member(arguments all) {
  mm.for_each_tile(all.p, nothing); // expected-error {{'all.p' is part of another object; make it a parameter of the kernel}}
}

[[mathdx::matmul(mm, queued)]] __global__ void source(a_source<queued> a) {
  const auto local = a; // expected-note {{the copy is declared here}}
  auto queue = mm.queue_a(local); // expected-error {{'queue_a' needs the kernel's own source parameter}}
}

[[mathdx::matmul(one, narrow)]] [[mathdx::matmul(two, narrow, {.size = {64, 32, 64}})]]
__global__ void crossed(pipeline p, pipeline q, pipeline r) {
  two.for_each_tile(p, nothing); // expected-error {{'p' is the kernel's pipeline 1, so it is prepared for pipelined product 1, whose 'size' differs from this one's}}
  two.for_each_tile(q, nothing);
  two.for_each_tile(r, nothing);
}

// The rest are right.

__device__ long long columns(pipeline p) { return p.n(); }
__device__ void by_reference(auto mm, const pipeline& p) { mm.for_each_tile(p, nothing); }
struct refers {
  const pipeline& p;
};

[[mathdx::matmul(one, narrow)]] [[mathdx::matmul(alike, narrow, {.pipeline_depth = 3})]]
__global__ void references(pipeline p, long long* n) {
  *n = columns(p);
  by_reference(one, p);
  [&] { alike.for_each_tile(p, nothing); }();
  [held = &p] { one.for_each_tile(*held, nothing); }();
  const refers wrapped{p};
  one.for_each_tile(wrapped.p, nothing);
}

[[mathdx::matmul(mm, narrow)]] __global__ void launched(pipeline p) { mm.for_each_tile(p, nothing); }
void launch_from_a_generic_lambda(pipeline p) {
  [](auto q) {
    if (prepare<launched>(q).ok()) launched<<<q.grid_dim(), q.block_dim(), q.shared_bytes()>>>(q);
  }(p);
}
