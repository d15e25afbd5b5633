// Element functors after the operands of each execute form: load A, load B, load C, store C.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{.size = {64, 16, 32},
                               .precision = {f16, f16, f32},
                               .arrangement = {row_major, col_major, row_major},
                               .shared = shared_abc};
// No functor here maps zero to zero, so one applied to the padding of k would show.
constexpr descriptor ragged_tile = merge(half_tile, descriptor{.size = {19, 11, 21}});
constexpr descriptor float_tile = merge(ragged_tile, descriptor{.precision = f32});

struct plus {
  float amount;
  template <class T>
  __device__ float operator()(T x) const {
    return static_cast<float>(x) + amount;
  }
};

host_matrix plus_on_host(const host_matrix& values, float amount) {
  return values.map([&](number x, position) { return x + amount; });
}

enum class call : std::uint8_t { all_four, only_store, accumulate, pointers };

template <descriptor D, call Call, class T>
[[mathdx::matmul(mm, D)]]
__global__ void with_functors(const T* a, const T* b, float* c) {
  const auto [sa, sb, sc] = mm.shared();
  const auto gc = make_tensor(c, mm.get_layout_gmem_c());
  copy(gc, sc);
  load_operands(mm, a, b, sa, sb);
  const auto relu = [](float x) { return x > 0 ? x : 0; };
  if constexpr (Call == call::accumulate) {
    auto acc = mm.execute(sa, sb, plus{1});
    mm.execute(sa, sb, acc, unchanged, plus{2});
    acc.store(sc);
  } else if constexpr (Call == call::all_four) {
    mm.execute(2.0F, sa, sb, 3.0F, sc, plus{1}, plus{2}, plus{4}, relu);
  } else if constexpr (Call == call::only_store) {
    mm.execute(2.0F, sa, sb, 3.0F, sc, unchanged, unchanged, unchanged, plus{5});
  } else {
    mm.execute(1.0F, sa.data(), sb.data(), 1.0F, sc.data(), plus{1});
    __syncthreads();
    constexpr auto ld = mm.leading_dimension;
    mm.execute(1.0F, sa.data(), ld.a, sb.data(), ld.b, 1.0F, sc.data(), ld.c, unchanged, plus{2});
  }
  __syncthreads();
  copy(sc, gc);
}

template <descriptor D, call Call, class T>
void run(const tile_problem& p) {
  expect_ok(launch<with_functors<D, Call, T>>({}, p.a.data<T>(), p.b.data<T>(), p.c.data<float>()));
}

template <descriptor D, class T>
void check_all_four() {
  const tile_problem p(D);
  run<D, call::all_four, T>(p);
  const host_matrix sums = multiply(plus_on_host(p.a.values(), 1), plus_on_host(p.b.values(), 2));
  p.c.expect_matches(support::axpby(2, sums, 3, plus_on_host(p.c.values(), 4)).map([](number x, position) {
    return x.re > 0 ? x : 0;
  }));
}

// (A + 1) B + A (B + 2)
host_matrix two_products(const tile_problem& p) {
  return support::axpby(1, multiply(plus_on_host(p.a.values(), 1), p.b.values()), 1,
                        multiply(p.a.values(), plus_on_host(p.b.values(), 2)));
}

DEVICE_TEST(functors, all_four_on_tensor_cores) { check_all_four<half_tile, __half>(); }
DEVICE_TEST(functors, all_four_on_a_ragged_tile) { check_all_four<ragged_tile, __half>(); }
DEVICE_TEST(functors, all_four_on_fma) { check_all_four<float_tile, float>(); }

DEVICE_TEST(functors, unchanged_holds_a_place) {
  const tile_problem p(half_tile);
  run<half_tile, call::only_store, __half>(p);
  p.c.expect_matches(plus_on_host(reference_gemm(2, p.a, p.b, 3, p.c), 5));
}

DEVICE_TEST(functors, with_accumulators) {
  const tile_problem p(half_tile);
  run<half_tile, call::accumulate, __half>(p);
  p.c.expect_matches(two_products(p));
}

DEVICE_TEST(functors, with_pointers) {
  constexpr descriptor plain = merge(ragged_tile, descriptor{.leading_dimension = {21, 21, 11}});
  const tile_problem p(plain);
  run<plain, call::pointers, __half>(p);
  p.c.expect_matches(support::axpby(1, two_products(p), 1, p.c.values()));
}

[[mathdx::matmul(mm, ragged_tile, {.shared = shared_none})]]
__global__ void scaled_from_bytes(const std::int8_t* a, const float* b, float* c) {
  __shared__ std::int8_t a_bytes[mm.a_size];
  __shared__ float b_floats[mm.b_size];
  const auto sa = make_tensor(a_bytes, mm.get_layout_smem_a());
  const auto sb = make_tensor(b_floats, mm.get_layout_smem_b());
  load_operands(mm, a, b, sa, sb);
  mm.execute(
        sa, sb, [](std::int8_t x) { return __float2half(x * 0.5F); }, [](float x) { return x / (1 << 20); })
      .store(make_tensor(c, mm.get_layout_gmem_c()));
}

// B's values are too large for f16 until the functor has scaled them.
DEVICE_TEST(functors, see_the_stored_value_before_it_is_converted) {
  tile_problem p(merge(ragged_tile, descriptor{.precision = {i8, f32, f32}}));
  const host_matrix expected = p.product().map([](number x, position) { return x * 0.5; });
  p.b.fill(p.b.values().map([](number x, position) { return x * (1 << 20); }));
  expect_ok(launch<scaled_from_bytes>({}, p.a.data<std::int8_t>(), p.b.data<float>(), p.c.data<float>()));
  p.c.expect_matches(expected);
}

}  // namespace
