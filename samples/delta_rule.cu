// Delta-rule attention's chunk: U = inverse(I + tril(beta K K^T, -1)) beta V, with a solver between two products.
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

constexpr int chunk = 64, head = 64;
constexpr descriptor keys_by_keys{.size = {chunk, chunk, head},
                                  .precision = {f16, f16, f32},
                                  .arrangement = {row_major, col_major, row_major},
                                  .block_size = 128};
constexpr solve_descriptor unit_lower{.size = {chunk, chunk, chunk},
                                      .precision = f32,
                                      .method = triangular,
                                      .arrangement = {row_major, row_major},
                                      .unit_diagonal = true};
constexpr descriptor by_values =
    merge(keys_by_keys, {.size = {chunk, head, chunk}, .arrangement = {row_major, row_major, row_major}});

[[mathdx::matmul(gram, keys_by_keys)]] [[mathdx::solve(s, unit_lower)]] [[mathdx::matmul(mix, by_values)]]
__global__ void delta_rule(matrix_view<const __half> k, matrix_view<const __half> v, const float* beta,
                           matrix_view<float> u) {
  // The last chunk is partial. Its edge passes from the tiles to the accumulators and the solver.
  const auto by_beta = [&](float x, int row, int /*col*/) { return x * beta[blockIdx.x * chunk + row]; };

  const auto own_keys = get_tile(k, gram.a_dim, blockIdx.x, 0);
  auto [keys, transposed_keys] = gram.shared();
  copy(own_keys, keys);
  copy(transpose_view(own_keys), transposed_keys);
  copy_wait();
  auto overlaps = gram.execute(keys, transposed_keys);
  overlaps.transform(by_beta);

  auto [inverse, values] = mix.shared();
  auto scaled = mix.get_accumulator();
  scaled.load(get_tile(v, mix.b_dim, blockIdx.x, 0));
  scaled.transform(by_beta);
  scaled.store(values);

  s.factor(overlaps).inverse(inverse);  // reads only what lies below the diagonal, and ends in a barrier
  mix.execute(inverse, values).store(get_tile(u, mix.c_dim, blockIdx.x, 0));
}

int main() {
  constexpr int length = 2 * chunk + 23, size = length * head;
  const sample::device_array<__half> k(size, [] { return sample::small_integer() / 16; });  // of about unit length
  const sample::device_array<__half> v(size);
  const sample::device_array<float> beta(length, [] { return (1 + sample::random_below(8)) / 8.0; });
  const sample::device_array<float> u(size, [] { return NAN; });

  const auto rows = [](const auto& of) { return matrix(of.data(), length, head, row_major); };
  sample::require(launch<delta_rule>({.grid = (length + chunk - 1) / chunk}, rows(k), rows(v), beta.data(), rows(u)));

  // The rule itself, token by token: a chunk's state learns what it fails to recall of each value.
  std::vector<double> expected(size), state;
  for (int token = 0; token < length; ++token) {
    if (token % chunk == 0) state.assign(head * head, 0);
    const auto key = [&](int j) { return double(k[token * head + j]); };
    for (int col = 0; col < head; ++col) {
      const double recalled = sample::sum(head, [&](int j) { return key(j) * state[j * head + col]; });
      const double update = expected[token * head + col] = beta[token] * (double(v[token * head + col]) - recalled);
      for (int j = 0; j < head; ++j) state[j * head + col] += key(j) * update;
    }
  }
  return u.check([&](int i) { return expected[i]; }, 0, 0.005);  // the inverse is rounded to f16
}
