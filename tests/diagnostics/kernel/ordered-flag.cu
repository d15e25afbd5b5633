// No flag of a kernel covers its ordered sums, by whichever call they are added.
// RUN: %verify %s -Xclang -verify-ignore-unexpected=note
// RUN: %device %s -fplugin-arg-mathdx-no-ordered-flag
#include "common.hpp"

[[mathdx::matmul(mm, piped)]]
__global__ void in_c(device_pipeline<__half, __half, ordered_view<float>> p, std::uint64_t* flag) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.c(), combine::ordered_add);
    tile.set_flag(flag, 1); // expected-error {{the ordered sums of 'in_c' reach their matrix only after the kernel has ended, so whoever sees this flag would miss them; set the flag from the stream after the launch, or use combine::add [mathdx-ordered-flag]}}
  });
}

[[mathdx::matmul(mm, piped)]]
__global__ void beside_c(device_pipeline<__half> p, ordered_view<float> sums, matrix_view<std::uint64_t> flags) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    tile.add_to_flags(flags, 64); // expected-error {{[mathdx-ordered-flag]}}
    acc.store(tile.of(sums), combine::ordered_add);
  });
}

[[mathdx::matmul(mm, piped)]]
__global__ void of_a_vector(device_pipeline<__half> p, ordered_view<float> sums, std::uint64_t* flag) {
  mm.for_each_tile(p, [&](auto&, auto tile) {
    tile.make_col_vector(1.0F).store(sums, {0, tile.col}, tile.cols, combine::ordered_add);
    tile.add_to_flag(flag, 1); // expected-error {{[mathdx-ordered-flag]}}
  });
}

__device__ void announce(std::uint64_t* flag) {
  __syncthreads();
  if (threadIdx.x == 0) add_to_flag(flag, 1); // expected-error {{[mathdx-ordered-flag]}}
}

[[mathdx::matmul(mm, {.size = {64, 64, 16}, .precision = f32, .arrangement = {row_major, col_major, row_major}})]]
__global__ void own_loop(ordered_view<float> sums, std::uint64_t* flag) {
  const auto how = combine::ordered_add;
  mm.get_accumulator().store(get_tile(sums, mm.c_dim, 0, 0), how);
  announce(flag);
}

struct announcer {
  std::uint64_t* flag;
  __device__ ~announcer() { set_flag(flag, 1); } // expected-error {{'implicitly'}}
};
struct holder {
  announcer member;
};

[[mathdx::matmul(mm, piped)]]
__global__ void implicitly(device_pipeline<__half> p, ordered_view<float> sums, std::uint64_t* flag) {
  const holder at_the_end{{flag}};
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.store(tile.of(sums), combine::ordered_add); });
}

__device__ void announce_if(bool is_asked, std::uint64_t* flag) {
  if (is_asked) set_flag(flag, 1);
}

[[mathdx::matmul(mm, piped)]]
__global__ void never_asks(device_pipeline<__half> p, ordered_view<float> sums, std::uint64_t* flag) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.store(tile.of(sums), combine::ordered_add); });
  announce_if(false, flag);
  static_assert(!noexcept(set_flag(flag, 1)));
}

[[mathdx::matmul(mm, piped)]]
__global__ void only_waits(device_pipeline<__half> p, ordered_view<float> sums, std::uint64_t* flag) {
  wait_for_flag(flag, 1);
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.store(tile.of(sums), combine::ordered_add); });
}

[[mathdx::matmul(mm, piped)]]
__global__ void adds_at_once(device_pipeline<__half> p, matrix_view<float> sums, std::uint64_t* flag) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.store(tile.of(sums), combine::add);
    tile.set_flag(flag, 1);
  });
}
