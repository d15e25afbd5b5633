// The traits of a product, against values worked out from the language's rules.
#include <cuda_fp16.h>

#include <type_traits>

#include <mathdx/mathdx.hpp>

#include "support/check.hpp"

namespace {

using namespace mathdx;
using support::expect_equal;

constexpr descriptor base{
    .size = {5, 7, 3}, .precision = {f16, f32, f64}, .arrangement = {row_major, row_major, col_major}};

using plain = matmul_type<base>;
static_assert(std::is_empty_v<plain>);
static_assert(plain::m == 5 && plain::n == 7 && plain::k == 3 && plain::size.n == 7);
static_assert(plain::precision.b == f32 && plain::data_type == data_type::real && plain::arrangement.c == col_major);
static_assert(!plain::conjugate.a && !plain::static_block_dim && !plain::fast_accumulation && !plain::with_pipeline);
static_assert(plain::execution == per_block && plain::products_per_block == 1);
static_assert(std::is_same_v<plain::a_value_type, __half> && std::is_same_v<plain::b_value_type, float> &&
              std::is_same_v<plain::c_value_type, double>);
static_assert(std::is_same_v<a_value_t<plain{}>, __half>);
static_assert(plain::a_dim.rows == 5 && plain::a_dim.cols == 3 && plain::b_dim.rows == 3 && plain::c_dim.cols == 7);
static_assert(plain::leading_dimension.a == 3 && plain::leading_dimension.b == 7 && plain::leading_dimension.c == 5);
static_assert(plain::a_size == 15 && plain::b_size == 21 && plain::c_size == 35);
static_assert(plain::alignment.a == 2 && plain::alignment.b == 4 && plain::alignment.c == 8);
static_assert(plain::block_dim.x == plain::suggested_block_dim.x && plain::max_threads_per_block == plain::block_size);
static_assert(plain::plan(sm_80).instruction.family == instruction_family::fma && plain::plan(sm_80).stages == 0);
static_assert(plain::plan(sm_75).shared_bytes == plain::shared_bytes);
static_assert(std::is_same_v<matmul_type<plain::description>::c_value_type, double>);

// A takes 30 bytes, B 84 from 32, and C 280 from 120.
static_assert(plain::get_shared_storage_size_ab() == 116 && plain::get_shared_storage_size() == 400);

using padded = matmul_type<merge(base, descriptor{.leading_dimension = {5, 9, 6}, .alignment = 16})>;
static_assert(padded::a_size == 25 && padded::b_size == 27 && padded::c_size == 42);
static_assert(padded::get_shared_storage_size() == 176 + 336);
static_assert(padded::get_layout_gmem_a()(2, 1) == 11 && padded::get_layout_smem_c()(2, 1) == 8);
static_assert(padded::get_layout_smem_b().size == 21 && padded::get_layout_smem_b().cosize == 25 &&
              padded::get_layout_smem_b().alignment == 16);

// Suggested leading dimensions are for shared memory alone.
using advised = matmul_type<merge(base, descriptor{.leading_dimension = suggested})>;
static_assert(advised::leading_dimension.a == plain::suggested_leading_dimension.a && advised::leading_dimension.a > 3);
static_assert(advised::get_layout_smem_a()(1, 0) == advised::leading_dimension.a);
static_assert(advised::get_layout_gmem_a()(1, 0) == 3);

using complex_valued = matmul_type<merge(base, descriptor{.data_type = data_type::complex})>;
static_assert(std::is_same_v<complex_valued::b_value_type, complex<float>> && complex_valued::alignment.c == 16);

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-warnings"  // transpose_mode is deprecated
using blas_style = matmul_type<descriptor{.size = {5, 7, 3},
                                          .precision = f32,
                                          .data_type = data_type::complex,
                                          .transpose_mode = {conj_transposed, non_transposed}}>;
static_assert(blas_style::a_dim.rows == 3 && blas_style::a_dim.cols == 5 && blas_style::b_dim.rows == 3);
static_assert(blas_style::arrangement.a == row_major && blas_style::arrangement.b == col_major &&
              blas_style::arrangement.c == col_major);
static_assert(blas_style::conjugate.a && !blas_style::conjugate.b && blas_style::leading_dimension.a == 3);
#pragma clang diagnostic pop

constexpr descriptor cube = merge(base, descriptor{.block_dim = {8, 4, 2}});
static_assert(matmul_type<cube>::block_size == 64 && dim3(matmul_type<cube>::block_dim).y == 4);
static_assert(matmul_type<merge(cube, descriptor{.block_size = 96})>::block_dim.x == 96);
static_assert(matmul_type<merge(cube, descriptor{.block_size = 96})>::block_dim.y == 1);
static_assert(matmul_type<merge(cube, descriptor{.execution = per_warp})>::products_per_block == 2);
static_assert(matmul_type<merge(cube, descriptor{.execution = per_thread})>::products_per_block == 64);
static_assert(matmul_type<merge(cube, descriptor{.shared = shared_none})>::shared_bytes == 0);

using square = matmul_type<merge(base, descriptor{.size = {64, 64, 64}, .precision = {f16, f16, f32}})>;
static_assert(square::suggest_layout_smem_a().size == 4096 && square::suggest_layout_smem_c().cosize == 4096);
static_assert(square::suggest_layout_rmem_c().size * square::block_size == 4096);
static_assert(square::get_layout_rmem_c().size * square::block_size == 4096);
static_assert(square::plan(sm_90a).instruction.family == instruction_family::wgmma);

DEVICE_TEST(shared_storage, with_run_time_leading_dimensions) {
  expect_equal(plain::get_shared_storage_size_ab(5, 9), 52 + 108, "A and B");
  expect_equal(plain::get_shared_storage_size(5, 9, 6), 160 + 336, "A, B and C");
}

DEVICE_TEST(shared_storage, of_given_layouts) {
  expect_equal(square::get_shared_storage_size_ab(square::suggest_layout_smem_a(), square::suggest_layout_smem_b()),
               16384, "A and B");
  expect_equal(plain::get_shared_storage_size(plain::get_layout_smem_a(), plain::get_layout_smem_b(),
                                              plain::get_layout_smem_c()),
               400, "A, B and C");
}

// A complex type makes the product complex, unless the descriptor says otherwise.
constexpr descriptor of_pairs{
    .size = {8, 8, 8}, .precision = precision_of<complex<float>>, .arrangement = {row_major, col_major, row_major}};
static_assert(std::is_same_v<matmul_type<of_pairs>::c_value_type, complex<float>>);
static_assert(matmul_type<merge(of_pairs, {.data_type = data_type::real})>::data_type == data_type::real);
static_assert(matmul_type<merge(of_pairs, {.precision = f32})>::data_type == data_type::real);

[[mathdx::matmul(mm, of_pairs, {.precision = {precision_of<complex<short>>, i16, i32}})]] [[maybe_unused]]
__device__ void of_integer_pairs() {
  static_assert(mm.data_type == data_type::complex && mm.precision.a == i16);
}

DEVICE_TEST(shared_storage, calc_rounds_each_start_up) {
  shared_storage_calc calc;
  expect_equal(calc.add(1, 3).get(), 3, "one buffer");
  expect_equal(calc.add(16, 4, 5).get(), 36, "two buffers");
  expect_equal(calc.add(8, 2, plain::get_layout_smem_a()).get(), 70, "three buffers");
}

}  // namespace
