// Solvers that are used wrongly in ways that only a run can show. Each must stop at a trap; the argument picks one.
#include <cstdio>
#include <string>

#include <mathdx/mathdx.hpp>

namespace {

using namespace mathdx;

constexpr solve_descriptor small{
    .size = {4, 4, 1}, .precision = f32, .method = triangular, .arrangement = {row_major, col_major}};
using solver = solve_type<small>;

struct mistakes {
  int order = solver::n;
  bool replaces = false;
  bool a_overlaps = false, b_overlaps = false, store_overlaps = false, inverse_overlaps = false;
};

// The compiler's check does not follow a helper that makes its own solver.
__device__ int factor_again(const float* memory) {
  return solver::factor(make_tensor(memory, solver::get_layout_gmem_a())).info();
}

__global__ void kernel(float* memory, mistakes made) {
  const solver s;
  const auto [shared_a, shared_b] = s.shared();
  const auto place = [&](bool overlaps) { return overlaps ? shared_a.data() + 1 : memory; };
  constexpr auto square = make_layout<4, 4>();
  const auto factors = s.factor(make_tensor(place(made.a_overlaps), square), made.order);
  if (made.replaces && factor_again(memory) < 0) return;
  factors.solve(make_tensor(place(made.b_overlaps), make_layout<4, 1>()));
  factors.store(make_tensor(place(made.store_overlaps), square));
  factors.inverse(make_tensor(place(made.inverse_overlaps), square));
}

// B is the left of three squares, and X starts in column `first`, or is B's transpose.
[[mathdx::solve(s, small, {.size = {64, 64, 64}, .block_size = 64})]]
__global__ void side_by_side(float* memory, int first, bool transposes) {
  constexpr auto square = make_layout<s.n, s.n, row_major, 3 * s.n>();
  const auto b = make_tensor(memory, square);
  const auto factors = s.factor(b);
  if (transposes) factors.solve(b, transpose_view(b));
  factors.solve(b, make_tensor(memory + first, square));
}

}  // namespace

int main(int count, char** arguments) {
  const std::string name = count > 1 ? arguments[1] : "";
  const mistakes made{.order = name == "negative-size" ? -1
                               : name == "large-size"  ? solver::n + 1
                                                       : solver::n,
                      .replaces = name == "replaced",
                      .a_overlaps = name == "a-overlaps",
                      .b_overlaps = name == "b-overlaps",
                      .store_overlaps = name == "store-overlaps",
                      .inverse_overlaps = name == "inverse-overlaps"};
  float* memory = nullptr;
  constexpr int wide = solve_of<side_by_side>::n;
  constexpr std::size_t bytes = sizeof(float) * 3 * wide * wide;
  if (cudaMalloc(&memory, bytes) != cudaSuccess || cudaMemset(memory, 0, bytes) != cudaSuccess) return 1;
  kernel<<<1, solver::block_dim, solver::shared_bytes>>>(memory, made);
  const int first = name == "x-is-b" ? 0 : name == "x-shifted" ? wide - 1 : wide;
  if (!launch<side_by_side>({}, memory, first, name == "x-transposed").ok() && name == "none") return 1;
  std::puts(cudaGetErrorString(cudaDeviceSynchronize()));
}
