// What most tests start from: a descriptor that lacks only its size, and two complete ones.
#pragma once

#include <mathdx/mathdx.hpp>

using namespace mathdx;

constexpr descriptor base{.precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor small = merge(base, {.size = {32, 16, 64}});
constexpr descriptor piped = merge(base, {.size = {128, 128, 64}, .with_pipeline = true});
