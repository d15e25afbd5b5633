// Stores that add to a tensor, or keep the greater or the lesser value, on each of their paths.
#include <cmath>

#include "device/pipeline/gemm_kernel.hpp"

namespace pipelines {
namespace {

using detail::combiner;
using support::number;
using support::position;
using support::real;

// A NaN loses to any number, and -0 is less than +0.
number combined(combiner how, number x, number y) {
  if (how == combiner::add) return x + y;
  if (std::isnan(x.re) || std::isnan(y.re)) return std::isnan(x.re) ? y : x;
  const bool is_less = x.re < y.re || (x.re == y.re && std::signbit(x.re));
  return is_less == (how == combiner::max) ? y : x;
}

host_matrix combined(combiner how, const host_matrix& x, const host_matrix& y) {
  return x.map([&](number value, position at) {
    for (index_t batch = 0; batch < y.batches(); ++batch) value = combined(how, value, y[{at.row, at.col, batch}]);
    return value;
  });
}

template <class T, class Store>
__device__ __forceinline__ void with_combiner(combiner how, Store store) {
  if (how == combiner::add) store(combine::add);
  if constexpr (!detail::format_in<T>.complex) {
    if (how == combiner::max) store(combine::max);
    if (how == combiner::min) store(combine::min);
  }
}

constexpr int contenders = 3;

// Each warp takes a batch of `values` into `direct`, and into shared memory, which starts and ends as `staged`.
template <class T, arrangement Order>
[[mathdx::matmul(mm, {.size = {16, 16, 16},
                      .precision = {f16, f16, f32},
                      .arrangement = {row_major, col_major, Order},
                      .execution = per_warp,
                      .products_per_block = contenders,
                      .shared = shared_none})]]
__global__ void contend(combiner how, matrix_view<const T> values, matrix_view<T> direct, matrix_view<T> staged) {
  __shared__ alignas(16) char memory[256 * sizeof(T)];
  const auto in_shared = make_tensor(reinterpret_cast<T*>(memory), make_layout<16, 16>());
  const auto own_tile = [&](auto whole) { return get_tile(whole, mm.c_dim, blockIdx.x, blockIdx.y); };
  auto acc = mm.get_accumulator().map([](float) { return T{}; });
  acc.load(own_tile(values.batch(mm.product_index())));
  if (mm.product_index() == 0) {
    auto first = acc;
    first.load(own_tile(staged));
    first.store(in_shared);
  }
  __syncthreads();
  with_combiner<T>(how, [&](auto combining) {
    acc.store(own_tile(direct), combining);
    acc.store(in_shared, combining);
  });
  __syncthreads();
  acc.load(in_shared);
  if (mm.product_index() == 0) acc.store(own_tile(staged));
}

void fill_extremes(device_matrix& m, int period) {
  const std::vector<real> all{NAN, -NAN, 0.0L, -0.0L, INFINITY, -INFINITY, -2, -1, 1, 2, -NAN};
  m.fill(m.values().map([&](number, position at) {
    const index_t nth = (at.row * m.spec().cols) + at.col;
    return all[(nth / period + at.batch * (nth % 3)) % all.size()];
  }));
}

void expect_same_numbers(const device_matrix& m, const host_matrix& expected) {
  const host_matrix found = m.read();
  int wrong = 0;
  expected.for_each_position([&](position at) {
    const real x = found[at].re, y = expected[at].re;
    wrong += (std::isnan(y) ? std::isnan(x) : x == y && std::signbit(x) == std::signbit(y)) ? 0 : 1;
  });
  expect(wrong == 0, "the sign of zero and NaN follow the rule");
}

using contention = status (*)(combiner, const device_matrix&, const device_matrix&, const device_matrix&);

void check_contention(support::matrix_spec spec, contention run) {
  for (const combiner how : {combiner::add, combiner::max, combiner::min}) {
    if (spec.complex && how != combiner::add) continue;
    for (const index_t offset : {0, 1}) {
      spec.offset = offset;
      spec.cols = how == combiner::min ? 27 : 26 + offset;
      spec.batches = 1;
      device_matrix direct(spec), staged(spec);
      spec.batches = contenders;
      device_matrix values(spec);
      values.fill_integers(1, 20), direct.fill_integers(2, 20), staged.fill_integers(3, 20);
      expect_ok(run(how, values, direct, staged));
      for (const device_matrix* m : {&direct, &staged}) m->expect_matches(combined(how, m->values(), values.values()));
      if (how == combiner::add || !detail::is_floating(spec.type)) continue;
      fill_extremes(values, 1), fill_extremes(direct, 11), fill_extremes(staged, 11);
      expect_ok(run(how, values, direct, staged));
      for (const device_matrix* m : {&direct, &staged})
        expect_same_numbers(*m, combined(how, m->values(), values.values()));
    }
  }
}

template <class T, arrangement Order = row_major>
void check_contention() {
  constexpr detail::format kind = detail::format_in<T>;
  check_contention({.type = kind.part, .rows = 21, .cols = 26, .arrangement = Order, .ld = 32, .complex = kind.complex},
                   [](combiner how, const auto& values, const auto& direct, const auto& staged) {
                     return launch<contend<T, Order>>({.grid = {2, 2}}, how, view_of<const T>(values),
                                                      view_of<T>(direct), view_of<T>(staged));
                   });
}

DEVICE_TEST(combine, every_type) {
  check_contention<__half>();
  check_contention<__nv_bfloat16>();
  check_contention<__half, col_major>();
  check_contention<float>();
  check_contention<double>();
  check_contention<int>();
  check_contention<unsigned>();
  check_contention<long long>();
  check_contention<unsigned long long>();
  check_contention<complex<float>>();
  check_contention<complex<__half>>();
}

// Blocks split k. Past its edge the accumulator holds zeros, which would win against the negative values of `most`.
[[mathdx::matmul(mm, {.size = {32, 32, 16},
                      .precision = {f16, f16, f32},
                      .arrangement = {row_major, col_major, row_major},
                      .whole_rows = true})]]
__global__ void split_by_hand(matrix_view<const __half> a, matrix_view<const __half> b, float* most, float* right,
                              float* row_sums) {
  auto [sa, sb] = mm.shared();
  copy(get_tile(a, mm.a_dim, 0, blockIdx.x), sa);
  copy(get_tile(b, mm.b_dim, blockIdx.x, 0), sb);
  copy_wait();
  const auto acc = mm.execute(sa, sb);
  acc.store(make_tensor(most, mm.get_layout_gmem_c()), combine::max);
  slice_cols<12, 16>(acc).store(make_tensor(right, make_layout<32, 16, col_major>()), combine::add);
  acc.reduce_rows([](float x, float y) { return x + y; }).store(row_sums, 20, combine::add);
}

DEVICE_TEST(combine, slices_vectors_and_edges) {
  constexpr index_t m = 23, n = 26, parts = 3;
  device_matrix a({f16, m, 16 * parts}), b({f16, 16 * parts, n, col_major});
  device_matrix most({f32, 32, 32}), right({f32, 32, 16, col_major}), row_sums({f32, 32, 1});
  a.fill_integers(1), b.fill_integers(2), most.fill_integers(3), right.fill_integers(4), row_sums.fill_integers(5);
  expect_ok(launch<split_by_hand>({.grid = parts}, view_of<const __half>(a), view_of<const __half>(b),
                                  most.data<float>(), right.data<float>(), row_sums.data<float>()));
  host_matrix greatest = most.values(), sliced = right.values(), sums = row_sums.values();
  for (index_t part = 0; part < parts; ++part) {
    const host_matrix product =
        multiply(a.values().window({0, 16 * part}, m, 16), b.values().window({16 * part, 0}, 16, n));
    product.for_each_position([&](position at) {
      greatest[at] = combined(combiner::max, greatest[at], product[at]);
      if (at.col >= 12) sliced[{at.row, at.col - 12}] = sliced[{at.row, at.col - 12}] + product[at];
      if (at.row < 20) sums[{at.row, 0}] = sums[{at.row, 0}] + product[at];
    });
  }
  most.expect_matches(greatest), right.expect_matches(sliced), row_sums.expect_matches(sums);
}

// Twice, so that a sum shows whether the second store could overtake the first.
template <descriptor D, class C, combiner How>
[[mathdx::matmul(mm, D)]]
__global__ void into_c(device_pipeline<__half, __half, C> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
#pragma nounroll
    for (int i = 0; i < 2; ++i) acc.store(tile.c(), detail::combining<How>{});
  });
}

template <descriptor D, class C, combiner How>
void check_pipeline() {
  constexpr descriptor product = pipelined<D>;
  constexpr bool is_triangle = product.triangle.value == lower;
  for (gemm_case c : {gemm_case{.m = 139, .n = 104}, {.m = 9, .n = 75}, {.m = 70, .n = 70, .batches = 2, .c = odd}}) {
    c.k = 8;
    c.n = is_triangle ? c.m : c.n;
    gemm_matrices on(product, {f16, f16, precision_of<C>}, c);
    on.c.fill_integers(9, 20);
    expect_ok(launch<into_c<product, C, How>>({}, pipeline_of<__half, __half, C>(on)));
    const host_matrix given = on.expected();
    on.c.expect_matches(on.c.values().map([&](number x, position at) {
      return is_triangle && at.col > at.row ? x : combined(How, combined(How, x, given[at]), given[at]);
    }));
  }
}

DEVICE_TEST(combine, pipelines) {
  check_pipeline<descriptor{.size = {64, 32, 16}, .triangle = lower}, float, combiner::add>();
  check_pipeline<descriptor{.size = {64, 16, 16}, .arrangement = {row_major, col_major, col_major}}, __half,
                 combiner::max>();
  check_pipeline<descriptor{.forms = {tile_form(128, 32, 64), tile_form(16, 64, 64)}}, __nv_bfloat16, combiner::add>();
}

}  // namespace
}  // namespace pipelines
