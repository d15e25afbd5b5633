// Working on the sums where they lie, in registers: each thread writes those of its own in the lower triangle.
#include <mathdx/mathdx.hpp>

#include "self_check.hpp"

using namespace mathdx;

// The lower triangle of A A^T, packed row after row.
[[mathdx::matmul(
    mm, {.size = {21, 21, 8}, .precision = f64, .arrangement = {row_major, col_major, row_major}, .shared = shared_a})]]
__global__ void lower_gram(const double* a, double* packed) {
  auto sa = mm.shared();
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy_wait();
  auto acc = mm.execute(sa, transpose_view(sa));
  if (!acc.is_thread_active()) return;

  auto sums = acc.get_results();
#pragma unroll
  for (int i = 0; i < sums.size(); ++i) {
    const auto [row, col] = acc.map_fragment_index(i);
    if (acc.is_index_in_bounds(i) && col <= row) packed[row * (row + 1) / 2 + col] = sums[i];
  }
}

int main() {
  using MM = matmul_of<lower_gram>;
  const sample::device_array<double> a(MM::a_size);
  const sample::device_array<double> packed(MM::m * (MM::m + 1) / 2);

  sample::require(launch<lower_gram>({}, a.data(), packed.data()));

  return packed.check([&](int i) {
    int row = 0;
    int col = i;
    while (col > row) col -= ++row;
    return sample::sum(MM::k, [&](int j) { return a[row * MM::k + j] * a[col * MM::k + j]; });
  });
}
