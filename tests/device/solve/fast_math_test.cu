// Solvers are compiled with the user's flags, here -ffast-math, which assumes that there is no NaN.
#include <string>

#include <mathdx/mathdx.hpp>

#include "support/device_matrix.hpp"

namespace {

using namespace mathdx;

template <class T, int N>
[[mathdx::solve(
    s, {.size = {N, N, 1}, .precision = precision_of<T>, .method = cholesky, .arrangement = {row_major, row_major}})]]
__global__ void factor(const T* a, int* info) {
  const int found = s.factor(make_tensor(a, s.get_layout_gmem_a())).info();
  if (s.thread_rank() == 0) *info = found;
}

template <class T, int N>
void check_last_pivot() {
  // As text, since the device pass may not name the last two.
  for (const char* text : {"4", "0", "-1", "inf", "nan"}) {
    const double pivot = std::stod(text);
    support::host_matrix values(N, N), expected(1, 1);
    for (int i = 0; i < N; ++i) values[{i, i}] = i + 1 < N ? 1 : pivot;
    expected[{0, 0}] = pivot == 4 ? 0 : N;
    support::device_matrix a({.type = precision_of<T>, .rows = N, .cols = N});
    const support::device_matrix info({.type = i32, .rows = 1, .cols = 1});
    a.fill(values);
    support::expect_ok(launch<factor<T, N>>({}, a.data<T>(), info.data<int>()));
    info.expect_matches(expected);
  }
}

DEVICE_TEST(fast_math, keeps_info_in_f32) { check_last_pivot<float, 40>(); }
DEVICE_TEST(fast_math, keeps_info_in_f64) { check_last_pivot<double, 8>(); }

}  // namespace
