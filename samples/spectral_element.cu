// The Poisson operator of a spectral-element code, w = D' G D u, for elements of 8 and 9 points along each direction.
// An element's values stay in one array, and each derivative is a product with another view of it.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

constexpr descriptor derivative{
    .precision = f64, .arrangement = {col_major, col_major, col_major}, .block_size = 128, .shared = shared_none};

// Point (i, j, k) of an element is at i + N (j + N k). `factors` holds the six entries of the symmetric G for each.
template <int N>
[[mathdx::matmul(along_i, derivative, {.size = {N, N * N, N}})]] [[mathdx::matmul(
    along_j, derivative, {.size = {N, N, N}, .execution = per_warp})]] [[mathdx::matmul(along_k, derivative,
                                                                                        {.size = {N * N, N, N}})]]
__global__ void poisson(const double* d, const double* u, const double* factors, double* w) {
  constexpr int points = N * N * N;
  constexpr auto lines = make_layout<N, N * N, col_major>();  // i down, and (j, k) across
  __shared__ double weights[N * N], values[4][points];
  const auto sd = make_tensor(weights, along_j.get_layout_smem_a());
  const auto x = make_tensor(values[0], lines);
  const auto r = make_tensor(values[1], lines);
  const auto s = make_tensor(values[2], lines);
  const auto t = make_tensor(values[3], lines);
  const auto plane = [](const auto& of, int k) { return get_tile(of, along_j.c_dim, 0, k); };  // i down, j across
  const auto pillars = [](const auto& of) { return reshape_view<N * N, N>(of); };              // (i, j) down, k across
  const size_t first = size_t{blockIdx.x} * points;

  copy(make_tensor(d, along_j.get_layout_gmem_a()), sd);
  copy(make_tensor(u + first, lines), x);
  copy_wait();
  along_i.execute(sd, x).store(r);
  for (int k = along_j.product_index(); k < N; k += along_j.products_per_block)
    along_j.execute(plane(x, k), transpose_view(sd)).store(plane(s, k));
  along_k.execute(pillars(x), transpose_view(sd)).store(pillars(t));
  __syncthreads();

  for (int p = threadIdx.x; p < points; p += blockDim.x) {
    const auto g = [&](int entry) { return factors[6 * first + entry * points + p]; };
    const double di = values[1][p], dj = values[2][p], dk = values[3][p];
    values[1][p] = g(0) * di + g(1) * dj + g(2) * dk;
    values[2][p] = g(1) * di + g(3) * dj + g(4) * dk;
    values[3][p] = g(2) * di + g(4) * dj + g(5) * dk;
  }
  __syncthreads();

  // The three products give each thread other points, so their results meet in shared memory.
  for (int k = along_j.product_index(); k < N; k += along_j.products_per_block)
    along_j.execute(plane(s, k), sd).store(plane(x, k));
  __syncthreads();
  along_k.execute(1.0, pillars(t), sd, 1.0, pillars(x));
  __syncthreads();
  auto acc = along_i.get_accumulator();
  acc.load(x);
  along_i.execute(transpose_view(sd), r, acc);
  acc.store(make_tensor(w + first, lines));
}

template <int N>
int check_order() {
  constexpr int elements = 2, points = N * N * N;
  constexpr int steps[] = {1, N, N * N};
  constexpr int entries[3][3] = {{0, 1, 2}, {1, 3, 4}, {2, 4, 5}};
  const sample::device_array<double> d(N * N);
  const sample::device_array<double> u(elements * points);
  const sample::device_array<double> factors(6 * elements * points);
  const sample::device_array<double> w(elements * points);

  sample::require(launch<poisson<N>>({.grid = elements}, d.data(), u.data(), factors.data(), w.data()));

  // The sum of term(q, own, other) over the points q of the line through p, where those two are their places on it.
  const auto on_line = [&](int p, int axis, auto term) {
    const int own = p / steps[axis] % N;
    return sample::sum(N, [&](int other) { return term(p + (other - own) * steps[axis], own, other); });
  };
  const auto flux = [&](int p, int axis) {
    return sample::sum(3, [&](int by) {
      const double g = factors[(p / points * 6 + entries[axis][by]) * points + p % points];
      return g * on_line(p, by, [&](int q, int own, int other) { return d[own + N * other] * u[q]; });
    });
  };
  return w.check([&](int p) {
    return sample::sum(3, [&](int axis) {
      return on_line(p, axis, [&](int q, int own, int other) { return d[other + N * own] * flux(q, axis); });
    });
  });
}

int main() { return check_order<8>() | check_order<9>(); }
