// The keys that say who shares a signal, and sizes that take longer to build.
#include <cuda_fp16.h>

#include "device/fft/kernels.hpp"

using namespace fft_test;

FFT_TEST(scopes, per_warp, complex_f32, {.size = 96, .execution = per_warp})
FFT_TEST(scopes, per_warp_in_columns, real_f64,
         {.size = 30, .arrangement = col_major, .signals_per_block = 6, .block_size = 64, .execution = per_warp})
FFT_TEST(scopes, per_thread, complex_f64, {.size = 12, .signals_per_block = 40, .execution = per_thread})
FFT_TEST(scopes, per_thread_real_odd, real_f32, {.size = 15, .arrangement = col_major, .execution = per_thread})

FFT_TEST(keys, elements_that_do_not_divide, complex_f32, {.size = 100, .elements_per_thread = 7})
FFT_TEST(keys, odd_elements_of_pairs, real_f32, {.size = 60, .signals_per_block = 3, .elements_per_thread = 5})
FFT_TEST(keys, one_element, complex_f32, {.size = 48, .elements_per_thread = 1})
FFT_TEST(keys, no_whole_warps, complex_f32, {.size = 64, .block_size = 50})
FFT_TEST(keys, idle_threads, real_f32,
         {.size = 45, .arrangement = col_major, .signals_per_block = 7, .block_dim = {10, 3, 3}})

DEVICE_TEST(larger_launch, per_block) { check_fft<merge(complex_f32, {.size = 512, .static_block_dim = false}), 64>(); }
DEVICE_TEST(larger_launch, per_warp) {
  check_fft<merge(real_f32, {.size = 40, .static_block_dim = false, .execution = per_warp}), 48>();
}

DEVICE_TEST(stored, as_f16) { check_fft<merge(complex_f32, {.size = 32}), 0, __half>(); }
DEVICE_TEST(stored, as_f32) { check_fft<merge(real_f64, {.size = 24}), 0, float>(); }

FFT_TEST(radices, largest_prime, complex_f32, {.size = 31})
FFT_TEST(radices, near_the_limit, complex_f32, {.size = 16384})
FFT_TEST(rader, least, complex_f64, {.size = 37, .scaling = fft_scaling::both})
FFT_TEST(rader, large_and_real, real_f32, {.size = 1021})
FFT_TEST(bluestein, composite_in_columns, complex_f64, {.size = 74, .arrangement = col_major})
FFT_TEST(bluestein, large_and_real, real_f32, {.size = 2878})
