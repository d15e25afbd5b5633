// Each method, type, scope and call at least once, on matrices that are quick to build.
#include <cuda_fp16.h>

#include "device/solve/kernel.hpp"

namespace {

using namespace solvers;

DEVICE_TEST(cholesky, in_parts_of_a_warp) {
  constexpr solve_descriptor solver{.size = {17, 17, 2},
                                    .precision = f32,
                                    .method = cholesky,
                                    .arrangement = {row_major, col_major},
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {call::solve, call::right, call::inverse, call::determinant}}>();
}

DEVICE_TEST(cholesky, upper_complex_per_warp) {
  constexpr solve_descriptor solver{.size = {9, 9, 3},
                                    .precision = f64,
                                    .data_type = data_type::complex,
                                    .method = cholesky,
                                    .arrangement = {col_major, row_major},
                                    .triangle = upper,
                                    .execution = per_warp,
                                    .shared = shared_ab};
  check<solver, recipe{.calls = {call::transposed, call::conj_transposed, call::own_inverse, call::determinant},
                       .through = tensors::shared}>();
}

DEVICE_TEST(cholesky, several_panels_and_idle_threads) {
  constexpr solve_descriptor solver{.size = {33, 33, 1},
                                    .precision = f64,
                                    .method = cholesky,
                                    .arrangement = {col_major, col_major},
                                    .leading_dimension = {35, 33},
                                    .block_size = 64,
                                    .static_block_dim = false};
  check<solver, recipe{.calls = {call::solve},
                       .through = tensors::pointers,
                       .in_place = true,
                       .gives_size = true,
                       .idle_threads = 64}>();
}

DEVICE_TEST(lu, complex_per_thread) {
  constexpr solve_descriptor solver{.size = {3, 3, 2},
                                    .precision = f64,
                                    .data_type = data_type::complex,
                                    .method = lu,
                                    .arrangement = {col_major, row_major},
                                    .execution = per_thread,
                                    .shared = shared_ab};
  check<solver, recipe{.calls = {call::solve, call::transposed, call::conj_transposed, call::right, call::inverse,
                                 call::own_inverse, call::determinant},
                       .through = tensors::shared,
                       .in_place = true}>();
}

DEVICE_TEST(lu, three_to_a_block) {
  constexpr solve_descriptor solver{.size = {33, 33, 4},
                                    .precision = f32,
                                    .method = lu,
                                    .arrangement = {row_major, row_major},
                                    .problems_per_block = 3};
  check<solver, recipe{.calls = {call::solve, call::transposed, call::determinant},
                       .through = tensors::foreign,
                       .in_place = true}>();
}

DEVICE_TEST(lu, wide_without_pivoting) {
  constexpr solve_descriptor solver{.size = {17, 33, 1},
                                    .precision = f64,
                                    .method = lu,
                                    .arrangement = {row_major, col_major},
                                    .pivoting = false,
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {}, .gives_size = true}>();
}

DEVICE_TEST(qr, tall) {
  constexpr solve_descriptor solver{.size = {33, 17, 2},
                                    .precision = f32,
                                    .method = qr,
                                    .arrangement = {col_major, row_major},
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {call::solve, call::transposed, call::q}, .in_place = true, .gives_size = true}>();
}

DEVICE_TEST(qr, complex_per_warp) {
  constexpr solve_descriptor solver{.size = {5, 5, 2},
                                    .precision = f32,
                                    .data_type = data_type::complex,
                                    .method = qr,
                                    .arrangement = {row_major, col_major},
                                    .execution = per_warp,
                                    .problems_per_block = 3};
  check<solver, recipe{.calls = {call::solve, call::conj_transposed, call::right, call::q, call::q_transposed,
                                 call::q_conj_transposed, call::inverse, call::determinant}}>();
}

DEVICE_TEST(qr, one_element) {
  constexpr solve_descriptor solver{.size = {1, 1, 1},
                                    .precision = f64,
                                    .data_type = data_type::complex,
                                    .method = qr,
                                    .arrangement = {row_major, row_major},
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {call::solve, call::transposed, call::q, call::own_inverse, call::determinant}}>();
}

DEVICE_TEST(triangular, upper_from_halves) {
  constexpr solve_descriptor solver{.size = {17, 17, 17},
                                    .precision = f32,
                                    .method = triangular,
                                    .arrangement = {col_major, row_major},
                                    .triangle = upper,
                                    .problems_per_block = suggested};
  check<solver, recipe{.calls = {call::solve, call::right, call::own_inverse, call::determinant}}, __half, float>();
}

DEVICE_TEST(triangular, unit_diagonal_without_an_attribute) {
  constexpr solve_descriptor solver{.size = {7, 7, 2},
                                    .precision = f32,
                                    .data_type = data_type::complex,
                                    .method = triangular,
                                    .arrangement = {row_major, col_major},
                                    .unit_diagonal = true,
                                    .problems_per_block = 4};
  check_without_attribute<solver,
                          recipe{.calls = {call::solve, call::conj_transposed, call::inverse, call::determinant},
                                 .through = tensors::foreign}>();
}

}  // namespace
