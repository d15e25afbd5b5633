// Chains of 8-bit products, whose A in registers must first move between lanes.
#include <cuda_fp8.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

// D = rounds times (A B, clamped so that it is exact) E
template <descriptor First, descriptor Second, class T, class Sum>
[[mathdx::matmul(first, First)]] [[mathdx::matmul(second, Second, {.shared = shared_b})]]
__global__ void chained(const T* a, const T* b, const T* e, Sum* d, int rounds) {
  const auto [sa, sb] = first.shared();
  const auto se = second.shared();
  second.copy(make_tensor(e, second.get_layout_gmem_b()), se);
  load_operands(first, a, b, sa, sb);
  auto acc = second.get_accumulator();
  for (int i = 0; i < rounds; ++i) {
    auto middle = first.execute(sa, sb);
    middle.transform([](Sum x) { return x < -8 ? -8 : x > 8 ? 8 : x; });
    second.execute(middle, se, acc);
  }
  acc.store(make_tensor(d, second.get_layout_gmem_c()));
}

template <descriptor Change, int N, class T, class Sum = float>
void check_chained() {
  constexpr descriptor first = merge(descriptor{.precision = {precision_of<T>, precision_of<T>, precision_of<Sum>},
                                                .arrangement = {row_major, col_major, row_major},
                                                .whole_rows = true},
                                     Change);
  constexpr descriptor second = merge(first, descriptor{.size = {first.size.m, N, first.size.n}});
  const tile_problem one(first);
  const tile_problem two(second);
  expect_ok(launch<chained<first, second, T, Sum>>({}, one.a.data<T>(), one.b.data<T>(), two.b.data<T>(),
                                                   two.c.data<Sum>(), 2));
  const host_matrix middle = one.product().map([](number x, position) {
    return 2 * (x.re < -8 ? -8 : x.re > 8 ? 8 : x.re);
  });
  two.c.expect_matches(multiply(middle, two.b.values()));
}

DEVICE_TEST(byte_chain, of_integers) {
  check_chained<descriptor{.size = {64, 64, 32}}, 16, std::int8_t, int>();
  check_chained<descriptor{.size = {37, 43, 9}}, 11, std::int8_t, int>();
}

DEVICE_TEST(byte_chain, of_fp8) {
  check_chained<descriptor{.size = {128, 64, 32}, .block_size = 128}, 16, __nv_fp8_e4m3>();
  check_chained<descriptor{.size = {64, 40, 32}, .fast_accumulation = true}, 8, __nv_fp8_e5m2>();
  check_chained<descriptor{.size = {21, 35, 9}}, 11, __nv_fp8_e4m3>();
}

}  // namespace
