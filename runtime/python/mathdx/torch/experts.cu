// A mixture of gated experts, and its gradients. A choice is one token's use of one expert.
#include "product.hpp"

// A counting sort in one block, with an int of shared memory for each expert and one more for the choices that name
// none. Those go last, with a token of -1.
template <class Index>
__global__ void sort_choices(const Index* chosen, int choices, int top_k, int experts, int* offsets, int* order,
                             int* tokens) {
  extern __shared__ int next_place[];
  const auto bin_of = [&](int choice) -> int {
    return chosen[choice] >= 0 && chosen[choice] < experts ? chosen[choice] : experts;
  };
  for (int bin = threadIdx.x; bin <= experts; bin += blockDim.x) next_place[bin] = 0;
  __syncthreads();
  for (int choice = threadIdx.x; choice < choices; choice += blockDim.x) atomicAdd(&next_place[bin_of(choice)], 1);
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int bin = 0, total = 0; bin <= experts; ++bin) {
      offsets[bin] = total;
      total += next_place[bin];
      next_place[bin] = offsets[bin];
    }
  }
  __syncthreads();
  for (int choice = threadIdx.x; choice < choices; choice += blockDim.x) {
    const int bin = bin_of(choice), place = atomicAdd(&next_place[bin], 1);
    order[place] = choice;
    tokens[place] = bin < experts ? choice / top_k : -1;
  }
}

// No product writes the rows of dropped choices, but the backward pass reads whole tensors.
template <class T>
__global__ void clear_dropped(matrix_view<T> sorted, const int* offsets, int experts) {
  for (long long row = offsets[experts] + blockIdx.x; row < sorted.rows; row += gridDim.x) {
    for (int col = threadIdx.x; col < sorted.cols; col += blockDim.x) sorted(row, col) = 0.F;
  }
}

// hidden = silu(x gate) * (x up). Both factors are kept for the backward pass, unless Kept is void.
template <class T, arrangement B, class Kept, class Pipeline>
[[mathdx::matmul(mm, product<T, row_major, B>, {.b_operands = 2})]]
__global__ void gated(Pipeline p, optional_matrix<Kept> kept_gate, optional_matrix<Kept> kept_up) {
  mm.for_each_tile(p, [&](auto& gate, auto& up, auto tile) {
    if constexpr (!std::is_void_v<Kept>) {
      gate.store(tile.of(kept_gate));
      up.store(tile.of(kept_up));
    }
    up.transform([](float u, float g) { return u * silu(g); }, gate);
    up.store(tile.c());
  });
}

// Adds each choice's row to its token's, times its weight unless Weight is void.
template <class T, arrangement B, class Weight, class Pipeline>
[[mathdx::matmul(mm, product<T, row_major, B>)]]
__global__ void scatter(Pipeline p, const Weight* weights, const int* order) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    if constexpr (!std::is_void_v<Weight>)
      acc.transform([&](float x, int row, int /*col*/) { return x * static_cast<float>(weights[order[row]]); });
    acc.store(tile.c(), combine::add);
  });
}

template <class T, arrangement A, arrangement B, class Pipeline>
[[mathdx::matmul(mm, product<T, A, B>)]]
__global__ void multiply(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}
