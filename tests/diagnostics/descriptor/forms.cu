// RUN: %verify %s
// RUN: %host -Xclang -verify --cuda-gpu-arch=sm_90a %s
#include "common.hpp"

constexpr descriptor open = merge(base, {.with_pipeline = true});
constexpr auto wide = tile_form(128, 256, 64);

// expected-error@+1 {{each value of 'forms' is a tile_form, as in '.forms = {tile_form(128, 256, 64)}' [mathdx-forms]}}
[[mathdx::matmul(mm, open, {.forms = {128, 256, 64}})]] __global__ void bare_extents() {}
// expected-error@+1 {{each value of 'forms' is a tile_form}}
[[mathdx::matmul(mm, open, {.forms = {wide, 0, wide}})]] __global__ void with_a_hole() {}
// expected-error@+1 {{'forms' takes one to 16 values of tile_form(m, n, k), but has 0 values}}
[[mathdx::matmul(mm, open, {.forms = {}})]] __global__ void none() {}
#define FOUR wide, wide, wide, wide
// expected-error@+1 {{'forms' takes one to 16 values of tile_form(m, n, k), but has 17 values}}
[[mathdx::matmul(mm, open, {.forms = {FOUR, FOUR, FOUR, FOUR, wide}})]] __global__ void too_many() {}
// expected-error@+1 {{the values of 'forms' are not in braces; write tile_form(m, n, k)}}
[[mathdx::matmul(mm, open, {.forms = {{128, 256, 64}, {64, 64, 64}}})]] __global__ void in_braces() {}
// expected-error@+1 {{'forms' takes one to 16 values of tile_form(m, n, k)}}
[[mathdx::matmul(mm, open, {.forms = suggested})]] __global__ void as_suggested() {}

// expected-error@+1 {{a form's n must be a multiple of 8 from 8 to 256 [mathdx-forms]}}
[[mathdx::matmul(mm, open, {.forms = {wide, tile_form(128, 100, 64)}})]] __global__ void odd_n() {}
// expected-error@+1 {{a form's m must be a multiple of 8 from 8 to 256}}
[[mathdx::matmul(mm, open, {.forms = {tile_form(-64, 64, 64), tile_form(512, 64, 64)}})]] __global__ void odd_m() {}
// expected-error@+1 {{a form's m must be a multiple of 16 from 16 to 256}}
[[mathdx::matmul(mm, open, {.precision = {i8, i8, i32}, .forms = tile_form(8, 64, 64)})]] __global__ void of_bytes() {}
// expected-error@+1 {{a form's k must be a power of two from 16 to 256}}
[[mathdx::matmul(mm, open, {.forms = {tile_form(64, 64, 48)}})]] __global__ void odd_k() {}
// expected-error@+1 {{[mathdx-shared-memory]}}
[[mathdx::matmul(mm, open, {.forms = {wide, tile_form(128, 256, 256)}})]] __global__ void too_deep() {}
// expected-error@+1 {{[mathdx-registers]}}
[[mathdx::matmul(mm, open, {.forms = {tile_form(256, 256, 32)}})]] __global__ void too_large() {}

// expected-error@+1 {{'forms' and 'size' are both given; keep one [mathdx-conflict]}}
[[mathdx::matmul(mm, piped, {.forms = {wide}})]] __global__ void with_a_size() {}
// expected-error@+1 {{'forms' is a key of pipelines; add '.with_pipeline = true'}}
[[mathdx::matmul(mm, base, {.forms = {wide}})]] __global__ void without_a_pipeline() {}
// expected-error@+1 {{'batch_invariant' is a key of pipelines; add '.with_pipeline = true'}}
[[mathdx::matmul(mm, small, {.batch_invariant = true})]] __global__ void invariant_tile() {}

// expected-error@+1 {{a pipeline with no 'size' takes no 'block_size', because each form has its own threads}}
[[mathdx::matmul(mm, open, {.block_size = 128})]] __global__ void with_threads() {}
// expected-error@+1 {{a pipeline with no 'size' takes no 'block_dim'}}
[[mathdx::matmul(mm, open, {.block_dim = {2000, 1, 1}})]] __global__ void with_a_block() {}
// expected-error@+1 {{a pipeline with no 'size' takes no 'pipeline_depth'}}
[[mathdx::matmul(mm, open, {.pipeline_depth = 40})]] __global__ void with_a_depth() {}
// expected-error@+1 {{a pipeline with no 'size' takes no 'schedule', because each form has its own}}
[[mathdx::matmul(mm, open, {.schedule = ping_pong})]] __global__ void with_a_schedule() {}
// expected-error@+1 {{[mathdx-pipeline]}}
[[mathdx::matmul(mm, open, {.leading_dimension = {64, 64, 64}})]] __global__ void with_strides() {}
// expected-error@+1 {{[mathdx-pipeline]}}
[[mathdx::matmul(mm, open, {.execution = per_warp})]] __global__ void by_warps() {}

[[mathdx::matmul(second, small)]]
// expected-error@+1 {{'mm' has no 'size', so its threads differ between launches and 'second' cannot share them}}
[[mathdx::matmul(mm, open)]] __global__ void after_another(device_pipeline<__half> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}
// expected-error@+1 {{has no 'size', so its threads differ}}
[[mathdx::matmul(mm, open)]] [[mathdx::matmul(second, open)]] __global__ void both_open() {}

#ifdef __CUDA_ARCH__
// expected-warning@+1 {{the form runs on mma.sync and not wgmma, because}}
[[mathdx::matmul(mm, open, {.forms = {wide, tile_form(192, 200, 64)}})]] __global__ void slow_form() {}
#endif

[[mathdx::matmul(mm, open, {.block_size = suggested, .pipeline_depth = suggested, .schedule = suggested})]]
__global__ void all_suggested() {}
static_assert(is_valid(open, sm_70) && is_valid(open, sm_90a) && !is_valid(merge(open, {.forms = {1}}), sm_80));
