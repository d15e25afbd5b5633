// Each method, on complex and real signals in rows and in columns.
#include "device/fft/kernels.hpp"

using namespace fft_test;

FFT_TEST(tiny, one, complex_f32, {.size = 1})
FFT_TEST(tiny, one_real, real_f64, {.size = 1, .arrangement = col_major, .scaling = fft_scaling::both})
FFT_TEST(tiny, two, complex_f64, {.size = 2, .scaling = fft_scaling::neither})
FFT_TEST(tiny, two_real, real_f32, {.size = 2})
FFT_TEST(tiny, three_real, real_f32, {.size = 3})
FFT_TEST(tiny, four, complex_f32, {.size = 4, .elements_per_thread = 2, .scaling = fft_scaling::both})
FFT_TEST(tiny, four_real, real_f64, {.size = 4, .arrangement = col_major})

FFT_TEST(radices, power_of_two, complex_f32, {.size = 1024})
FFT_TEST(radices, power_of_two_in_columns, complex_f64, {.size = 64, .arrangement = col_major})
FFT_TEST(radices, mixed, complex_f32, {.size = 210, .scaling = fft_scaling::both})
FFT_TEST(radices, real_even, real_f32, {.size = 256, .scaling = fft_scaling::neither})
FFT_TEST(radices, real_even_in_columns, real_f32, {.size = 90, .arrangement = col_major})
FFT_TEST(radices, real_odd, real_f64, {.size = 75})
FFT_TEST(radices, prime, complex_f32, {.size = 17})

FFT_TEST(rader, complex, complex_f32, {.size = 127})
FFT_TEST(rader, real_pairs_in_columns, real_f64, {.size = 74, .arrangement = col_major})

FFT_TEST(bluestein, prime, complex_f32, {.size = 83})
