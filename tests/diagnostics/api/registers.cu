// RUN: %verify %s
#include "kernel.hpp"

TILE [[mathdx::matmul(other, small, {.size = {16, 16, 16}})]] __global__ void fragments(float* p) {
  TENSORS
  auto foreign = other.get_accumulator();
  const auto frozen = acc.get_results();
  mm.execute(sa, sb, foreign);           // expected-error {{the accumulator is a share of a 16x16 tile among}}
  axpby(1.f, sc, 1.f, acc);              // expected-error {{must be a fragment, not mathdx::tensor<...> [mathdx-fragment]}}
  make_fragment_like<float>(p);          // expected-error {{must be a fragment, not float * [mathdx-fragment]}}
  copy_fragment(sc, frozen);             // expected-error {{the destination is written, so it cannot be const}}
  acc.store(p);                          // expected-error {{must be a tensor, not float *}}
  acc.store(ga);                         // expected-error {{is 32x64, but must be 32x16 [mathdx-shape]}}
  acc.load(gb);                          // expected-error {{is 64x16, but must be 32x16}}
  acc.as<float*>();                      // expected-error {{float * is not a matrix value}}
  acc.wait<8>();                         // expected-error {{wait<8>: from 0 to 7 later products may keep running [mathdx-wait]}}
  acc.transform([](float, int) { return 0.f; });      // expected-error {{[mathdx-transform]}}
  acc.transform([](float x, float) { return x; }, p); // expected-error {{transform takes accumulators, vectors and tensors after its function, not float *}}
}

constexpr descriptor rows = merge(base, {.size = {64, 64, 64}, .block_size = 128, .whole_rows = true});

[[mathdx::matmul(mm, rows)]]
[[mathdx::matmul(split, rows, {.size = {16, 64, 64}, .whole_rows = false})]]
[[mathdx::matmul(single, rows, {.precision = f32})]]
__global__ void fusion() {
  auto [sa, sb] = mm.shared();
  auto acc = mm.get_accumulator();
  auto parts = split.get_accumulator();
  auto by_row = mm.make_row_vector(0.f);
  const auto add = [](float x, float y) { return x + y; };
  parts.reduce_rows(add);                             // expected-error {{reduce_rows needs each row in one warp; give a product '.whole_rows = true', or pass a __shared__ reduction_buffer<mm> [mathdx-whole-rows]}}
  acc.reduce_rows([](float x) { return x; });         // expected-error {{a reduction's function must combine two values of type float [mathdx-functor]}}
  by_row.transform(add, mm.make_col_vector(0.f));     // expected-error {{a row_vector and a col_vector do not line up [mathdx-vector]}}
  by_row.transform(add, acc);                         // expected-error {{a vector's transform takes only other vectors}}
  parts.transform(add, by_row);                       // expected-error {{the vector has 64 values, but 16 are needed}}
  acc.transform(add, single.make_row_vector(0.f));    // expected-error {{the vector's values are in other threads}}
  mm.execute(parts, sb);                              // expected-error {{A is 16x64, but must be 64x64}}
  single.execute(acc, sb);                            // expected-error {{A can be in registers only for a real product on tensor cores; store it first [mathdx-chain]}}
  split.execute(parts, sb);                           // expected-error {{the rows of A are in other threads than this product's}}
  mm.execute(single.get_accumulator(), sb);           // expected-error {{A and this product both have whole rows, but in other threads}}
  mm.execute(acc, sb, [](auto x) { return x; });      // expected-error {{an A in registers takes no load functor}}
}
