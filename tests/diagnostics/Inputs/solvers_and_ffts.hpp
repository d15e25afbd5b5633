// What the tests of solvers and FFTs start from.
#pragma once

#include "common.hpp"

constexpr solve_descriptor square{
    .size = {16, 16, 1}, .precision = f32, .method = lu, .arrangement = {row_major, col_major}};
constexpr fft_descriptor points{.size = 256, .precision = f32};

using reals = matrix_view<float>;
using complexes = matrix_view<complex<float>>;

#define SOLVER(...) [[mathdx::solve(s, square, {__VA_ARGS__})]]
#define FFT(...) [[mathdx::fft(f, points, {__VA_ARGS__})]]
#define TILE_OF(whole, dim) get_tile(whole, dim, blockIdx.x, 0)
