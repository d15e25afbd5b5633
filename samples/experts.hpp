// A mixture-of-experts layer, from the router's choices on. Only the device knows how many tokens each expert has.
// The first product gathers its rows and the second scatters its own, so no kernel only moves activations.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

namespace sample {

using namespace mathdx;

// Each is tokens x top_k. A choice that names no expert, such as -1, is dropped.
struct routing {
  const int* experts;
  const float* weights;
  int tokens, top_k;
};

// The choices in the order of their experts. Expert e has those from offsets[e] to offsets[e + 1].
struct sorted_routing {
  int* offsets;
  int* tokens;
  float* weights;
};

// A counting sort in one block, with an int of shared memory for each expert.
// NOLINTNEXTLINE(misc-definitions-in-headers): a program includes this once
__global__ void sort_by_expert(routing from, sorted_routing to, int experts) {
  extern __shared__ int next_place[];
  const auto for_each_choice = [&](auto use) {
    for (int i = threadIdx.x; i < from.tokens * from.top_k; i += blockDim.x) {
      if (from.experts[i] >= 0 && from.experts[i] < experts) use(i, atomicAdd(&next_place[from.experts[i]], 1));
    }
  };
  for (int e = threadIdx.x; e < experts; e += blockDim.x) next_place[e] = 0;
  __syncthreads();
  for_each_choice([](int /*choice*/, int /*place*/) {});  // only counts
  __syncthreads();
  if (threadIdx.x == 0) {
    int total = 0;
    for (int e = 0; e < experts; ++e) {
      const int count = next_place[e];
      to.offsets[e] = next_place[e] = total;
      total += count;
    }
    to.offsets[experts] = total;
  }
  __syncthreads();
  for_each_choice([&](int choice, int place) {
    to.tokens[place] = choice / from.top_k;
    to.weights[place] = from.weights[choice];
  });
}

constexpr descriptor expert_product{
    .precision = {bf16, bf16, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};

// A form for experts with many tokens, and one for few.
constexpr descriptor gated_product =
    merge(expert_product, {.b_operands = 2, .forms = {tile_form(128, 64, 64), tile_form(16, 64, 128)}});

// hidden = silu(X Wg) * (X Wu)
template <class Pipeline>
[[mathdx::matmul(mm, gated_product)]] __global__ void gated_up(Pipeline p) {
  mm.for_each_tile(p, [](auto& gate, auto& up, auto tile) {
    up.transform([](float u, float g) { return u * __fdividef(g, 1 + __expf(-g)); }, gate);
    up.store(tile.c());
  });
}

// `row` counts the sorted choices. Several experts add to one token's row, in any order.
template <class Pipeline>
[[mathdx::matmul(mm, expert_product)]] __global__ void weighted_down(Pipeline p, const float* weights) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int row, int /*col*/) { return x * weights[row]; });
    acc.store(tile.c(), combine::add);
  });
}

// The experts' matrices are column-major, and lie one after another.
struct expert_weights {
  const __nv_bfloat16 *gate, *up;  // width x hidden_width
  const __nv_bfloat16* down;       // hidden_width x width
  int count;
  long long width, hidden_width;
};

// Adds to Y, which holds zeros or the residual, and is f32 because each addition rounds.
// `sorted` and `hidden` are room for what lies between the kernels; `hidden` has a row for each choice.
inline status add_experts(const __nv_bfloat16* x, const routing& routes, const expert_weights& w, float* y,
                          const sorted_routing& sorted, __nv_bfloat16* hidden) {
  sort_by_expert<<<1, 256, w.count * sizeof(int)>>>(routes, sorted, w.count);

  const int choices = routes.tokens * routes.top_k;
  const auto routed = [&](auto* rows) {
    return matrix(rows, routes.tokens, w.width, row_major)
        .rows_at(sorted.tokens, choices)
        .grouped(w.count, sorted.offsets);
  };
  const auto of_each_expert = [&](const __nv_bfloat16* weights, long long k, long long n) {
    return matrix(weights, k, n, col_major).batched(w.count, k * n);
  };
  const auto between = matrix(hidden, choices, w.hidden_width, row_major).grouped(w.count, sorted.offsets);

  auto up = make_pipeline(routed(x), of_each_expert(w.gate, w.width, w.hidden_width),
                          of_each_expert(w.up, w.width, w.hidden_width), between);
  if (status launched = launch<gated_up<decltype(up)>>({}, up); !launched.ok()) return launched;
  auto down = make_pipeline(between, of_each_expert(w.down, w.hidden_width, w.width), routed(y));
  return launch<weighted_down<decltype(down)>>({}, down, sorted.weights);
}

}  // namespace sample
