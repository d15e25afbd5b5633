// Batches of tiny products, by one thread, one warp or one block each. The kernels are in tiny_batches.hpp.
#include <cuda_fp16.h>

#include "self_check.hpp"
#include "tiny_batches.hpp"

// `Wide` is the type of the reference.
template <class T, class Wide, int N>
int check_batch(int count) {
  const auto draw = [] {
    if constexpr (sample::type_of<T> == mathdx::data_type::complex) {
      return T{sample::small_integer(), sample::small_integer()};
    } else {
      return sample::small_integer();
    }
  };
  const sample::device_array<T> a(count * N * N, draw);
  const sample::device_array<T> b(count * N * N, draw);
  const sample::device_array<T> c(count * N * N, draw);

  sample::require(sample::multiply_batch<N>(a.data(), b.data(), c.data(), count));

  return c.check([&](int i) {
    const int start = i / (N * N) * N * N;
    return T(sample::sum(N, [&](int j) { return Wide(a[i / N * N + j]) * Wide(b[start + j * N + i % N]); }));
  });
}

int main() {
  using mathdx::complex;
  return check_batch<__half, double, 4>(150) | check_batch<float, double, 8>(70) | check_batch<double, double, 16>(9) |
         check_batch<__half, double, 24>(9) | check_batch<complex<float>, complex<double>, 24>(3);
}
