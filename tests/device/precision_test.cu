// Each precision, and what the language promises about sums and rounding.
#include "device/harness/product.hpp"
#include "support/device_matrix.hpp"

namespace {

using namespace harness;
using support::device_matrix;

constexpr descriptor tile_of(abc<precision> types, mnk<int> size = {64, 16, 64}) {
  return {.size = size, .precision = types, .arrangement = {row_major, col_major, row_major}};
}

DEVICE_TEST(precision, wider_floats) {
  check_product<tile_of({bf16, bf16, f32})>();
  check_product<tile_of({tf32, tf32, f32}), recipe{.converts = true, .stored = {f32, f32, f32}}>();
  check_product<tile_of({f64, f64, f64}, {24, 16, 20})>();
}

DEVICE_TEST(precision, each_fp8_pair) {
  check_product<tile_of({e4m3, e4m3, f32})>();
  check_product<tile_of({e4m3, e5m2, f16})>();
  check_product<tile_of({e5m2, e4m3, bf16})>();
  check_product<merge(tile_of({e5m2, e5m2, f32}), descriptor{.fast_accumulation = true})>();
}

// Both blocks of rows pass through the same registers, which ptxas has taken for one value.
DEVICE_TEST(precision, fp8_sums_promoted_in_pieces) {
  check_product<merge(tile_of({e5m2, e4m3, f16}, {128, 96, 32}), descriptor{.block_size = 128})>();
}

DEVICE_TEST(precision, each_8_bit_integer_pair) {
  check_product<tile_of({i8, i8, i32})>();
  check_product<tile_of({i8, u8, i32})>();
  check_product<tile_of({u8, i8, i16})>();
  check_product<tile_of({u8, u8, u32})>();
}

DEVICE_TEST(precision, mixed_triples_without_an_instruction) {
  check_product<tile_of({f16, bf16, f64}, {9, 10, 11})>();
  check_product<tile_of({i64, u32, i64}, {9, 10, 11})>();
  check_product<tile_of({u32, u16, i16}, {9, 10, 11})>();
  check_product<tile_of({u32, u64, i16}, {3, 4, 3})>();  // unsigned sums meet a negative beta C
}

template <precision Type>
void check_odd_and_padded() {
  check_product<merge(tile_of({Type, Type, Type}, {17, 19, 23}),
                      descriptor{.leading_dimension = {25, 27, 21}, .shared = shared_abc}),
                recipe{form::tensors}>();
}

DEVICE_TEST(precision, odd_padded_tiles_of_each_narrow_type) {
  check_odd_and_padded<e4m3>();
  check_odd_and_padded<e5m2>();
  check_odd_and_padded<f16>();
  check_odd_and_padded<bf16>();
  check_odd_and_padded<i8>();
  check_odd_and_padded<u8>();
  check_odd_and_padded<i16>();
  check_odd_and_padded<u16>();
}

constexpr descriptor complex_tile_of(abc<precision> types, ab<bool> conjugate) {
  return merge(tile_of(types, {18, 9, 33}), descriptor{.data_type = data_type::complex, .conjugate = conjugate});
}

DEVICE_TEST(precision, complex_with_each_conjugation) {
  check_product<complex_tile_of({f16, f16, f32}, {false, false})>();
  check_product<complex_tile_of({f64, f64, f64}, {true, false})>();
  check_product<complex_tile_of({f32, f32, f32}, {false, true}), recipe{form::tensors}>();
  check_product<complex_tile_of({e4m3, e4m3, f32}, {true, true}), recipe{form::fragment}>();
}

DEVICE_TEST(precision, complex_integers) {
  check_product<complex_tile_of({i8, u8, i32}, {false, false})>();
  check_product<complex_tile_of({u8, u8, u32}, {true, false}), recipe{form::fragment}>();
  check_product<complex_tile_of({i16, u32, i64}, {false, true}), recipe{form::tensors}>();
}

template <descriptor D, class T>
[[mathdx::matmul(mm, D, {.block_size = 32, .execution = per_warp, .shared = shared_none})]]
__global__ void from_global(int alpha, const T* a, const T* b, complex<int>* c) {
  mm.execute(alpha, a, b, 0, c);
}

// The lowest integer has no negative. With alpha = 0 it is not even read.
template <precision Type, bool ConjugateA, bool ConjugateB>
void check_lowest_integers() {
  constexpr descriptor tile = complex_tile_of({Type, Type, i32}, {ConjugateA, ConjugateB});
  using value = harness::value_type<Type, true>;
  device_matrix a({.type = Type, .rows = 18, .cols = 33, .complex = true});
  device_matrix b({.type = Type, .rows = 33, .cols = 9, .arrangement = col_major, .complex = true});
  const device_matrix c({.type = i32, .rows = 18, .cols = 9, .complex = true});
  for (device_matrix* input : {&a, &b}) {
    input->fill_integers(input->spec().rows, 100);
    input->fill(input->values().map([](support::number x, support::position at) {
      const support::real lowest = -support::largest_value(Type) - 1;
      return at.row == at.col ? support::number{x.re, lowest} : x;
    }));
  }
  support::expect_ok(launch<from_global<tile, value>>({}, 1, a.data<value>(), b.data<value>(), c.data<complex<int>>()));
  c.expect_matches(multiply(ConjugateA ? a.values().conjugated() : a.values(),
                            ConjugateB ? b.values().conjugated() : b.values(), support::integer_sums));
  support::expect_ok(launch<from_global<tile, value>>({}, 0, nullptr, nullptr, c.data<complex<int>>()));
  c.expect_matches(support::host_matrix(18, 9));
}

DEVICE_TEST(precision, conjugates_of_the_lowest_integers) {
  check_lowest_integers<i8, false, false>();
  check_lowest_integers<i8, false, true>();
  check_lowest_integers<i8, true, false>();
  check_lowest_integers<i8, true, true>();
  check_lowest_integers<i16, true, false>();
}

// With whole lines of 128 bytes, the lanes take k in another order.
DEVICE_TEST(precision, wide_values_spread_over_the_banks) {
  constexpr descriptor deep{.size = {16, 32, 32}, .arrangement = {row_major, row_major, row_major}, .block_size = 32};
  check_product<merge(tile_of({f64, f64, f64}), deep)>();
  check_product<merge(complex_tile_of({f64, f64, f64}, {false, true}), deep, {.size = {16, 16, 16}})>();
}

// C += A B over `steps` tiles along k, with the sums in registers throughout. A is row-major and B column-major.
template <descriptor D, class In, class Out>
[[mathdx::matmul(mm, D)]]
__global__ void add_long_product(const In* a, const In* b, Out* c, int steps) {
  const auto [sa, sb] = mm.shared();
  const auto gc = make_tensor(c, mm.get_layout_gmem_c());
  auto acc = mm.suggest_accumulator();
  acc.load(gc);
  for (int step = 0; step < steps; ++step) {
    copy(make_tensor(a + (step * mm.k), mm.get_layout_gmem_a(steps * mm.k)), sa);
    copy(make_tensor(b + (step * mm.k), mm.get_layout_gmem_b(steps * mm.k)), sb);
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  acc.store(gc);
}

template <descriptor D, precision In, precision Out>
struct long_product {
  int steps;
  device_matrix a{{In, D.size.m, D.size.k * steps, row_major}};
  device_matrix b{{In, D.size.k * steps, D.size.n, col_major}};
  device_matrix c{{Out, D.size.m, D.size.n, row_major}};

  void run() const {
    using in = real_type<In>;
    using out = real_type<Out>;
    support::expect_ok(launch<add_long_product<D, in, out>>({}, a.data<in>(), b.data<in>(), c.data<out>(), steps));
  }
};

DEVICE_TEST(precision, fp8_zeros_leave_a_full_mantissa_unchanged) {
  long_product<tile_of({e4m3, e4m3, f32}), e4m3, f32> product{2};
  product.a.fill_integers(1, 0);
  product.b.fill_integers(2, 0);
  product.c.fill_reals(3, 1, 2);
  product.run();
  product.c.expect_matches(product.c.values());
}

DEVICE_TEST(precision, fp8_sums_stay_exact_past_the_tensor_cores_digits) {
  long_product<tile_of({e4m3, e4m3, f32}), e4m3, f32> product{8};
  product.a.fill_integers(1);
  product.b.fill_integers(2);
  product.c.fill_integers(3, 1 << 22);
  product.run();
  product.c.expect_matches(reference_gemm(1, product.a, product.b, 1, product.c));
}

DEVICE_TEST(precision, tf32_inputs_are_rounded_and_not_truncated) {
  long_product<tile_of({tf32, tf32, f32}, {64, 16, 32}), f32, f32> product{1};
  product.a.fill_reals(1, 0.001, 100);
  product.b.fill_reals(2, 0.001, 100);
  product.c.fill_integers(3, 0);
  product.run();
  // Truncation would be off by 2^-10 of each sum, some 200 times this tolerance.
  product.c.expect_matches(support::multiply(product.a.values().rounded_to(tf32), product.b.values().rounded_to(tf32)));
}

DEVICE_TEST(precision, a_narrow_c_is_summed_in_f32_and_rounded_once) {
  long_product<tile_of({bf16, bf16, bf16}), bf16, bf16> product{64};
  product.a.fill_integers(1);
  product.b.fill_integers(2);
  product.c.fill_integers(3);
  product.run();
  product.c.expect_matches(reference_gemm(1, product.a, product.b, 1, product.c));
}

DEVICE_TEST(precision, narrowing_to_fp8_saturates) {
  long_product<tile_of({f16, f16, e4m3}, {16, 16, 16}), f16, e4m3> product{1};
  product.a.fill_integers(1, 20);
  product.b.fill_integers(2, 20);
  product.c.fill_integers(3);
  product.run();
  product.c.expect_matches(reference_gemm(1, product.a, product.b, 1, product.c));
}

}  // namespace
