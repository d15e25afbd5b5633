// Large, tall and wide matrices, and the combinations that the quick tests leave out.
#include <cuda_bf16.h>

#include "device/solve/kernel.hpp"

namespace {

using namespace solvers;

DEVICE_TEST(cholesky, upper_of_70) {
  constexpr solve_descriptor solver{.size = {70, 70, 3},
                                    .precision = f32,
                                    .data_type = data_type::complex,
                                    .method = cholesky,
                                    .arrangement = {row_major, col_major},
                                    .triangle = upper};
  check<solver, recipe{.calls = {call::solve}, .through = tensors::foreign}>();
}

DEVICE_TEST(cholesky, near_the_limit) {
  constexpr solve_descriptor solver{
      .size = {136, 136, 1}, .precision = f64, .method = cholesky, .arrangement = {row_major, col_major}};
  check<solver, recipe{.calls = {call::solve, call::determinant}}>();
}

DEVICE_TEST(cholesky, per_thread_in_bfloat16) {
  constexpr solve_descriptor solver{.size = {3, 3, 1},
                                    .precision = f32,
                                    .method = cholesky,
                                    .arrangement = {col_major, row_major},
                                    .execution = per_thread};
  check<solver, recipe{.calls = {call::solve, call::inverse}, .in_place = true}, __nv_bfloat16, __nv_bfloat16>();
}

DEVICE_TEST(lu, two_of_70) {
  constexpr solve_descriptor solver{.size = {70, 70, 5},
                                    .precision = f64,
                                    .method = lu,
                                    .arrangement = {col_major, col_major},
                                    .problems_per_block = 2};
  check<solver, recipe{.calls = {call::solve, call::right, call::determinant}, .gives_size = true}>();
}

DEVICE_TEST(lu, near_the_limit) {
  constexpr solve_descriptor solver{
      .size = {192, 192, 1}, .precision = f32, .method = lu, .arrangement = {row_major, col_major}};
  check<solver, recipe{.calls = {call::solve}}>();
}

DEVICE_TEST(lu, tall_complex) {
  constexpr solve_descriptor solver{.size = {70, 17, 1},
                                    .precision = f32,
                                    .data_type = data_type::complex,
                                    .method = lu,
                                    .arrangement = {col_major, col_major},
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {}}>();
}

DEVICE_TEST(lu, without_pivoting_per_warp) {
  constexpr solve_descriptor solver{.size = {17, 17, 3},
                                    .precision = f64,
                                    .method = lu,
                                    .arrangement = {row_major, row_major},
                                    .pivoting = false,
                                    .execution = per_warp};
  check<solver, recipe{.calls = {call::transposed, call::own_inverse, call::determinant}}, float, float>();
}

DEVICE_TEST(qr, complex_on_four_warps) {
  constexpr solve_descriptor solver{.size = {40, 33, 2},
                                    .precision = f64,
                                    .data_type = data_type::complex,
                                    .method = qr,
                                    .arrangement = {row_major, col_major},
                                    .block_size = 128};
  check<solver, recipe{.calls = {call::solve, call::right, call::q_transposed}}>();
}

DEVICE_TEST(qr, two_of_70) {
  constexpr solve_descriptor solver{.size = {70, 70, 1},
                                    .precision = f32,
                                    .method = qr,
                                    .arrangement = {col_major, col_major},
                                    .problems_per_block = 2};
  check<solver, recipe{.calls = {call::solve}}>();
}

DEVICE_TEST(qr, wide) {
  constexpr solve_descriptor solver{.size = {17, 33, 3},
                                    .precision = f64,
                                    .method = qr,
                                    .arrangement = {row_major, row_major},
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {call::q, call::q_conj_transposed}, .through = tensors::foreign}>();
}

DEVICE_TEST(qr, long_columns) {
  constexpr solve_descriptor solver{
      .size = {500, 3, 1}, .precision = f32, .method = qr, .arrangement = {col_major, col_major}, .shared = shared_ab};
  check<solver, recipe{.calls = {call::solve, call::conj_transposed}, .through = tensors::shared}>();
}

DEVICE_TEST(qr, per_thread) {
  constexpr solve_descriptor solver{.size = {3, 2, 1},
                                    .precision = f64,
                                    .method = qr,
                                    .arrangement = {row_major, col_major},
                                    .execution = per_thread};
  check<solver,
        recipe{.calls = {call::solve, call::transposed, call::q}, .through = tensors::pointers, .gives_size = true}>();
}

DEVICE_TEST(triangular, many_right_hand_sides) {
  constexpr solve_descriptor solver{
      .size = {70, 70, 70}, .precision = f64, .method = triangular, .arrangement = {col_major, col_major}};
  check<solver, recipe{.calls = {call::solve, call::transposed}, .in_place = true}>();
}

DEVICE_TEST(triangular, upper_unit_diagonal_per_thread) {
  constexpr solve_descriptor solver{.size = {3, 3, 3},
                                    .precision = f64,
                                    .data_type = data_type::complex,
                                    .method = triangular,
                                    .arrangement = {row_major, row_major},
                                    .triangle = upper,
                                    .unit_diagonal = true,
                                    .execution = per_thread};
  check<solver, recipe{.calls = {call::solve, call::right, call::own_inverse}}>();
}

}  // namespace
