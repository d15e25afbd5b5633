// A batched Newton step: x -= inverse(H) g, by Cholesky. Where a Hessian is indefinite, x stays and `info` says so.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

constexpr int n = 24;

[[mathdx::solve(s, {.size = {n, n, 1},
                    .precision = f32,
                    .method = cholesky,
                    .arrangement = {row_major, col_major},
                    .shared = shared_b,
                    .problems_per_block = suggested})]]
__global__ void newton_step(const float* hessians, const float* gradients, float* x, int* info, int count) {
  const int i = blockIdx.x * s.problems_per_block + s.problem_index();
  if (i >= count) return;  // no call below waits for another problem's threads

  const auto factors = s.factor(make_tensor(hessians + i * n * n, s.get_layout_gmem_a()));
  if (s.thread_rank() == 0) info[i] = factors.info();
  if (!factors.ok()) return;

  auto step = s.shared();
  factors.solve(make_tensor(gradients + i * n, s.get_layout_gmem_b()), step);
  for (int row = s.thread_rank(); row < n; row += s.threads_per_problem) x[i * n + row] -= step(row, 0);
}

// The diagonal outweighs the rest of its row, so the first minor that is not positive ends at its first negative entry.
int first_bad_minor(int problem) { return problem % 3 == 1 ? 1 + problem % n : 0; }

int hessian(int problem, int row, int col) {
  if (row == col) return row + 1 == first_bad_minor(problem) ? -4 * n : 4 * n;
  return (row * col + (row + col) * problem) % 7 - 3;
}

int main() {
  constexpr int count = 50;
  constexpr int in_block = solve_of<newton_step>::problems_per_block;
  // Of quadratics, whose minimum one step reaches.
  const sample::device_array<float> minima(count * n), x(count * n);
  const sample::device_array<float> hessians(
      count * n * n, sample::by_index([](int i) { return hessian(i / n / n, i / n % n, i % n); }));
  const auto gradient = [&](int i) {
    const int start = i / n * n;
    return sample::sum(n, [&](int j) { return hessians[i * n + j] * (x[start + j] - minima[start + j]); });
  };
  const sample::device_array<float> gradients(count * n, sample::by_index(gradient));
  const sample::device_array<int> info(count, [] { return -1; });

  sample::require(launch<newton_step>({.grid = (count + in_block - 1) / in_block}, hessians.data(), gradients.data(),
                                      x.data(), info.data(), count));

  return info.check(first_bad_minor) |
         x.check([&](int i) { return first_bad_minor(i / n) == 0 ? minima[i] : x[i]; }, 0, 1e-4);
}
