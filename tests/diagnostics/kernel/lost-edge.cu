// RUN: %verify %s
#include "common.hpp"

#define ROWS [[mathdx::matmul(mm, small, {.whole_rows = true})]]
constexpr auto most = [](float x, float y) { return fmaxf(x, y); };
using input = matrix_view<const __half>;

__device__ void fill_by_value(auto mm, input b, auto to) {
  copy(get_tile(b, mm.b_dim, 0, 0), to); // expected-error {{'to' is a copy of the tensor, so the product does not learn where the matrix ends and 'reduce_rows' would count the padding; pass or capture the tensor by reference [mathdx-lost-edge]}}
}

ROWS __global__ void fills_a_copy(input b, float* out) {
  auto [sa, sb] = mm.shared();
  fill_by_value(mm, b, sb);
  copy_wait();
  mm.execute(sa, sb).reduce_rows(most).store(out); // expected-note {{the product reads another variable here}}
}

ROWS __global__ void reads_a_copy(input b, float* out) {
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  const auto multiply = [=, &acc] { mm.execute(sa, sb, acc); }; // expected-error {{'sb' is a copy of the tensor}}
  copy(get_tile(b, mm.b_dim, 0, 0), sb); // expected-note {{another variable is filled here}}
  copy_wait();
  multiply();
  acc.reduce_rows(most).store(out);
}

ROWS __global__ void fills_a_temporary(input b, float* out, int i) {
  alignas(1024) __shared__ float stages[2][mm.b_size];
  auto [sa, sb] = mm.shared();
  const auto stage = [&](int which) { return make_tensor(reinterpret_cast<__half*>(stages[which]), mm.suggest_layout_smem_b()); };
  copy(get_tile(b, mm.b_dim, 0, 0), stage(i)); // expected-warning {{a temporary tensor is filled here}}
  copy_wait();
  mm.execute(sa, stage(i)).map([](float x) { return -x; }).reduce_rows(most).store(out); // expected-note {{the product reads it here}}
}

// The rest are right.

__device__ void fill_by_reference(auto mm, input b, const auto& to) { copy(get_tile(b, mm.b_dim, 0, 0), to); }
__device__ auto multiply_by_value(auto mm, auto a, auto b) { return mm.execute(a, b); }

ROWS __global__ void copied_after_the_fill(input b, float* out) {
  auto [sa, sb] = mm.shared();
  fill_by_reference(mm, b, sb);
  copy_wait();
  multiply_by_value(mm, sa, sb).reduce_rows(most).store(out);
}

ROWS __global__ void padding_does_not_matter(input b, matrix_view<float> c, float* out) {
  auto [sa, sb] = mm.shared();
  fill_by_value(mm, b, sb);
  copy_wait();
  mm.execute(sa, sb).store(get_tile(c, mm.c_dim, 0, 0));
  mm.execute(sa, padded_view(sb)).reduce_rows(most).store(out);
}
