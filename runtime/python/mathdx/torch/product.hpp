// What the operators' products share.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include <mathdx/mathdx.hpp>

using namespace mathdx;

template <class T, arrangement A, arrangement B>
constexpr descriptor product{
    .precision = {precision_of<T>, precision_of<T>, f32}, .arrangement = {A, B, row_major}, .with_pipeline = true};

// A matrix of void is left out.
struct absent {};
template <class T>
using optional_matrix = std::conditional_t<std::is_void_v<T>, absent, matrix_view<T>>;

// x times the sigmoid of `z`, which is given in units of ln 2.
__device__ inline float times_sigmoid(float x, float z) { return __fdividef(x, 1 + fast_exp2(-z)); }
__device__ inline float silu(float x) { return times_sigmoid(x, 1.44269504F * x); }
