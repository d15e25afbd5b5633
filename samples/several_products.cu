// Several products in a block: each warp computes its own (A B) C, with one attribute for each of the two steps.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

constexpr int side = 8;
constexpr int area = side * side;
constexpr descriptor square{.size = {side, side, side},
                            .precision = f64,
                            .arrangement = {row_major, row_major, row_major},
                            .block_size = 128,
                            .execution = per_warp};

[[mathdx::matmul(first, square)]] [[mathdx::matmul(second, square, {.shared = shared_a})]]
__global__ void triple(const double* a, const double* b, const double* c, double* out, int count) {
  const int i = blockIdx.x * first.products_per_block + first.product_index();
  if (i >= count) return;  // whole warps leave, and no barrier below spans the block

  auto [sa, sb] = first.shared();  // this warp's slices
  auto middle = second.shared();
  first.copy(make_tensor(a + i * area, first.get_layout_gmem_a()), sa);
  first.copy(make_tensor(b + i * area, first.get_layout_gmem_b()), sb);
  first.copy_wait();
  first.execute(sa, sb).store(middle);
  first.sync();
  // A warp may read an operand straight from global memory.
  auto acc = second.execute(middle, make_tensor(c + i * area, second.get_layout_gmem_b()));
  acc.store(make_tensor(out + i * area, second.get_layout_gmem_c()));
}

int main() {
  constexpr int count = 10;
  constexpr int in_block = matmul_of<triple>::products_per_block;
  const sample::device_array<double> a(count * area);
  const sample::device_array<double> b(count * area);
  const sample::device_array<double> c(count * area);
  const sample::device_array<double> out(count * area);

  sample::require(
      launch<triple>({.grid = (count + in_block - 1) / in_block}, a.data(), b.data(), c.data(), out.data(), count));

  return out.check([&](int i) {
    const int start = i / area * area;
    return sample::sum(side, [&](int j) {
      const auto term = [&](int l) { return a[i / side * side + l] * b[start + l * side + j]; };
      return sample::sum(side, term) * c[start + j * side + i % side];
    });
  });
}
