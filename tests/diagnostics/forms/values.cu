// Values are ordinary constant expressions, in any order, and later parts override earlier ones.
// RUN: %device -Werror %s
#include "forms.hpp"

namespace {
struct constants { static constexpr int rows = 8; };
enum { nine = 9 };
}
constexpr int operator""_twice(unsigned long long value) { return 2 * value; }

A(constants::rows) __global__ void member() B(8)
A(4_twice) __global__ void literal() B(8)
A(nine) __global__ void enumerator() B(9)
A([] { return 8; }()) __global__ void lambda() B(8)
A(sizeof(double)) __global__ void unsigned_value() B(8)
A(matmul_of<enumerator>::m) __global__ void trait() B(9)

[[mathdx::matmul(mm, {.arrangement = {row_major, row_major, row_major}, .precision = f32, .size = {3, 4, 5}})]]
__global__ void any_order() B(3)
[[mathdx::matmul(mm, base, {.size = small.size})]] __global__ void other_key() B(32)
[[mathdx::matmul(mm, merge(base, {.size = {5, 5, 5}}))]] __global__ void merged() B(5)

[[mathdx::matmul(mm, small, {.block_dim = {8, 8}}, {.block_size = 96})]]
__global__ void size_replaces_dim() { static_assert(mm.block_size == 96); }
[[mathdx::matmul(mm, small, {.block_size = 96}, {.block_dim = dim3(8, 4, 2)})]]
__global__ void dim_replaces_size() { static_assert(mm.block_size == 64); }
[[mathdx::matmul(mm, small, {.block_size = 96}, {.block_size = suggested})]]
__global__ void back_to_suggested() { static_assert(mm.block_size == matmul_type<small>::block_size); }

// The same descriptor names the same type, however it was spelt.
[[mathdx::matmul(mm, base, {.size = {32, 16, 64}})]] __global__ void in_parts() {}
static_assert(std::is_same_v<matmul_of<in_parts>, matmul_type<small>>);
