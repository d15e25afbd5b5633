// The rules of [[mathdx::fft]]. One mistake gives one error.
// RUN: %verify %s
#include "solvers_and_ffts.hpp"

// The body draws no more errors.
[[mathdx::fft(f, {.precision = f32})]] // expected-error {{the descriptor has no 'size'; add one, such as '.size = 1024' [mathdx-missing-key]}}
__global__ void no_size(complexes x) {
  auto spectra = f.forward(TILE_OF(x, f.dim));
  spectra.transform([](complex<float> z) { return z * 2.F; });
  f.inverse(spectra).store(TILE_OF(x, f.dim));
}
[[mathdx::fft(f, {.size = 64})]] __global__ void no_precision() {} // expected-error {{the descriptor has no 'precision'; add one, such as '.precision = f32'}}
[[mathdx::fft(f, points, {.size = 0})]] __global__ void empty() {} // expected-error {{size is 0, but must be at least 1 [mathdx-size]}}
[[mathdx::fft(f, points, {.size = {8, 8}})]] __global__ void two_sizes() {} // expected-error {{'size' takes a whole number, but has 2 values [mathdx-value]}}
[[mathdx::fft(f, points, {.precision = f16})]] __global__ void halves() {} // expected-error {{precision is f16, but an FFT computes in f32 or f64; f32 would pass, and the values may still be stored as f16, which is converted on the way [mathdx-precision]}}
[[mathdx::fft(f, points, {.data_type = data_type(7)})]] __global__ void no_type() {} // expected-error {{an FFT has one kind of value, so 'data_type' is real or complex}}
[[mathdx::fft(f, points, {.scaling = fft_scaling(3)})]] __global__ void no_scaling() {} // expected-error {{this value of 'scaling' is none of its enumerators}}
[[mathdx::fft(f, points, {.arrangement = arrangement(2)})]] __global__ void no_arrangement() {} // expected-error {{this value of 'arrangement' is none of its enumerators}}
[[mathdx::fft(f, points, {.signal_per_block = 2})]] __global__ void misspelt() {} // expected-error {{unknown key 'signal_per_block'; did you mean 'signals_per_block'? [mathdx-unknown-key]}}
[[mathdx::fft(f, small)]] __global__ void of_a_product() {} // expected-error {{or an fft_descriptor, but this has type 'descriptor' [mathdx-syntax]}}
[[mathdx::fft(points)]] __device__ void bodyless(); // expected-error {{[[mathdx::fft]] needs a function with a body, and a name to use in it [mathdx-signature]}}
[[mathdx::fft(f, points, {.sm = sm_100})]] __global__ void newer() {} // expected-error {{the FFT is for sm_100 or newer, but is being compiled for sm_90a; use --cuda-gpu-arch=sm_100 [mathdx-architecture]}}

[[mathdx::fft(f, points, {.block_dim = 32, .block_size = 32})]] __global__ void two_blocks() {} // expected-error {{'block_size' and 'block_dim' are both given in one part; keep one [mathdx-conflict]}}
[[mathdx::fft(f, points, {.block_size = 1025})]] __global__ void wide() {} // expected-error {{block_size is 1025, but must be from 1 to 1024 [mathdx-block-dim]}}
[[mathdx::fft(f, points, {.block_size = 48, .execution = per_warp})]] __global__ void part_of_a_warp() {} // expected-error {{block_size gives 48 threads, but per_warp needs whole warps, a multiple of 32; 64 would pass}}
[[mathdx::fft(f, points, {.signals_per_block = 0})]] __global__ void no_signals() {} // expected-error {{signals_per_block is 0, but must be from 1 to 1024 [mathdx-signals-per-block]}}
[[mathdx::fft(f, points, {.elements_per_thread = 257})]] __global__ void more_than_all() {} // expected-error {{elements_per_thread is 257, but must be from 1 to 256}}
[[mathdx::fft(f, points, {.signals_per_block = 6, .block_size = 128, .execution = per_warp})]] __global__ void uneven() {} // expected-error {{signals_per_block is 6, but per_warp the block's 128 threads have 4 equal tiles; 8 would pass}}
[[mathdx::fft(f, points, {.size = 8, .signals_per_block = 6, .block_size = 32, .execution = per_thread})]] __global__ void idle() {} // expected-error {{signals_per_block is 6, but per_thread the block's 32 threads have 32 equal tiles; 32 would pass}}
[[mathdx::fft(f, points, {.size = 8, .signals_per_block = 40, .block_size = 32})]] __global__ void crowded() {} // expected-error {{signals_per_block is 40, but each needs a thread and the block has 32; 32 would pass}}
[[mathdx::fft(f, points, {.elements_per_thread = 2, .block_size = 64})]] __global__ void few_threads() {} // expected-error {{elements_per_thread is 2, so a signal of 256 points needs 128 threads, but there are 64; 4 would pass}}
[[mathdx::fft(f, points, {.signals_per_block = 4, .elements_per_thread = 4, .block_size = 128})]] __global__ void all_three() {} // expected-error {{elements_per_thread is 4, so 4 signals of 256 points need 256 threads, but there are 128; 8 would pass}}

[[mathdx::fft(f, points, {.elements_per_thread = 256})]] __global__ void all_in_one() {} // expected-error-re {{with 256 elements_per_thread the FFT does not fit the registers of sm_90a; {{[0-9]+}} would pass [mathdx-registers]}}
[[mathdx::fft(f, points, {.size = 512, .execution = per_thread})]] __global__ void long_for_a_thread() {} // expected-error-re {{an FFT of 512 points does not fit the registers of sm_90a; the largest that does with these keys has {{[0-9]+}}}}
[[mathdx::fft(f, points, {.size = 65536})]] __global__ void large() {} // expected-error-re {{an FFT of 65536 points does not fit the shared memory of sm_90a; the largest that does has {{[0-9]+}} [mathdx-shared-memory]}}
[[mathdx::fft(f, points, {.size = 9223372036854775807})]] __global__ void absurd() {} // expected-error-re {{an FFT of 9223372036854775807 points does not fit the shared memory of sm_90a; the largest that does has {{[0-9]+}}}}
[[mathdx::fft(f, points, {.size = 16384, .sm = sm_75})]] __global__ void large_for_the_oldest() {} // expected-error-re {{an FFT of 16384 points does not fit the shared memory of sm_75; the largest that does has {{[0-9]+}}}}
[[mathdx::fft(f, points, {.size = 16381})]] __global__ void large_prime() {} // expected-error-re {{an FFT of 16381 points, with its prime factor 16381, does not fit the shared memory of sm_90a; the next good size is 16384, and the largest {{[0-9]+}}}}
[[mathdx::fft(f, points, {.size = 2, .precision = f64, .signals_per_block = 1024, .sm = sm_75})]] __global__ void many() {} // expected-error {{so many signals do not fit the shared memory of sm_75, however short; give the block fewer}}

[[mathdx::fft(f, points, {.size = 16384})]] [[mathdx::fft(g, points, {.size = 16384})]] // expected-error-re {{the kernel's FFTs need {{[0-9]+}} bytes of shared memory ('f' {{[0-9]+}} + 'g' {{[0-9]+}}) and sm_90a has 232448; shrink a tile, or give the block fewer problems or signals}}
__global__ void together() {}
[[mathdx::fft(f, points, {.block_size = 64})]] [[mathdx::matmul(mm, small, {.block_size = 128})]] // expected-error {{'mm' asks for a block of 128 threads and 'f' for 64 threads, but a function's operations share one block [mathdx-block-conflict]}} expected-note {{set it only here, and the others follow}}
__global__ void two_sizes_of_block() {}
[[mathdx::matmul(mm, piped, {.size = {64, 64, 64}, .schedule = ping_pong})]] [[mathdx::fft(f, points, {.size = 105, .execution = per_thread})]] // expected-error-re {{the FFT needs {{[0-9]+}} registers, but on sm_90a the kernel's 384 threads have 224 each; give it a smaller size}}
__global__ void beside_a_pipeline() {}

FFT(.block_size = 128) __global__ __launch_bounds__(64) void bounded() {} // expected-error {{the launch bound is 64 threads, but on sm_90a the FFT launches 128; write 128, or remove the bounds [mathdx-launch-bounds]}}

template <int Size>
[[mathdx::fft(f, points, {.size = Size})]] __global__ void sized() {} // expected-error {{size is -1, but must be at least 1}}
template __global__ void sized<64>();
template __global__ void sized<-1>(); // expected-note {{in instantiation of 'sized<-1>' requested here}}

FFT() __global__ void right() {} // expected-note {{declared here}} expected-note {{declared here}}
using second = fft_of<right, 1>; // expected-error {{the index is 1, but 'right' has 1 FFT, numbered from 0 [mathdx-matmul-of]}}
using other_family = solve_of<right>; // expected-error {{'right' has no [[mathdx::solve]] attribute}}
constexpr int threads = fft_type<merge(points, {.size = 65536})>::block_size; // expected-error-re {{an FFT of 65536 points does not fit the shared memory of sm_90a; the largest that does has {{[0-9]+}}}}

[[mathdx::fft(f, points, {.size = 83})]] __global__ void slow_prime() {} // expected-warning-re {{83 is a prime, so the FFT takes three transforms of {{[0-9]+}} points; the next good size is 84 [mathdx-slow-path]}}
[[mathdx::fft(f, points, {.size = 74})]] __global__ void slow_factor() {} // expected-warning-re {{74 has the prime factor 37, so the FFT takes three transforms of {{[0-9]+}} points; the next good size is 75}}
[[mathdx::fft(f, points, {.size = 83})]] __global__ void silenced() {} // NOLINT(mathdx-slow-path)
[[mathdx::fft(f, points, {.arrangement = col_major, .signals_per_block = 2})]] __global__ void narrow_columns() {} // expected-warning {{a tile of 2 columns has 16 bytes of each row, and memory moves 32 at a time; give '.signals_per_block = 4'}}
[[mathdx::fft(f, points, {.arrangement = col_major})]] __global__ void wide_columns() {}
[[mathdx::fft(f, points, {.size = 1021})]] __global__ void fast_prime() {}
[[mathdx::fft(f, points, {.size = 74, .data_type = data_type::real})]] __global__ void pairs_of_a_fast_prime() {}
[[mathdx::fft(f, points, {.size = 31 * 32})]] __global__ void largest_radix() {}
