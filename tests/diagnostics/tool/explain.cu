// RUN: mathdx explain %s -- %flags --cuda-gpu-arch=sm_80,sm_90a | FileCheck %s

// The same from a compilation database, as JSON and as a page. The file's name needs escaping.
// RUN: rm -rf %t && mkdir %t && cp %s '%t/<b>&.cu' && cd %t
// RUN: %python -c 'import json, sys; print(json.dumps([{"directory": sys.argv[1], "file": "<b>&.cu", "arguments": sys.argv[2:]}]))' \
// RUN:   %t %cuda --cuda-gpu-arch=sm_86 -DROWS=48 -c '<b>&.cu' -o out.o > compile_commands.json
// RUN: mathdx explain '<b>&.cu' -p . --json --html page.html | %python -m json.tool --compact | FileCheck %s --check-prefix=JSON
// RUN: FileCheck %s --check-prefix=HTML --implicit-check-not='<b>' --implicit-check-not=http < page.html
// RUN: test ! -e out.o
#include "common.hpp"

#ifndef ROWS
#define ROWS 64
#endif

// CHECK:      explain.cu:[[@LINE+8]]: 'mm' in tile<64> (64x16x64, f16 x f16 -> f32) on sm_80
// CHECK-NEXT:   mma.sync.m16n8k16.f32.f16.f16
// CHECK-NEXT:   4x1 warps, 128 threads, no stages, {{[0-9]+}} shared bytes, 8 accumulator registers
// CHECK:      'mm' in tile<64> (64x16x64, f16 x f16 -> f32) on sm_90a
// CHECK-NEXT:   wgmma.m64n16k16.f32.f16.f16
// JSON: "architecture":"sm_86",{{.*}}"function":"tile<48>","instruction":"mma.sync.m16n8k16.f32.f16.f16",{{.*}}"name":"mm","passed_over":null,{{.*}}"size":[48,16,64]
// HTML: <h1>Products in {{.*}}&lt;b&gt;&amp;.cu</h1>
// HTML: &apos;mm&apos; in tile&lt;48&gt; on sm_86
template <int M> [[mathdx::matmul(mm, base, {.size = {M, 16, 64}})]] __global__ void tile() {}
template __global__ void tile<ROWS>();

// The second row of A starts one 16-byte chunk into its 128 bytes, and two neighbouring sums share a thread.
// HTML: A by bank: 48x64, row-major, 128-byte panels
// HTML-NEXT: data-values="[0,2,4,{{.*}},124,126,144,146,
// HTML: Accumulator by owner: 48x16
// HTML-NEXT: data-values="[0,0,1,1,2,2,3,3,

// CHECK:      'mm' in tileless (2 forms, f16 x f16 -> f32) on sm_80
// CHECK-NEXT:   128x64x64: mma.sync.m16n8k16.f32.f16.f16, {{.*}} 256 threads
// CHECK-NEXT:   16x64x64: mma.sync
// CHECK:      'mm' in tileless (2 forms, f16 x f16 -> f32) on sm_90a
// CHECK-NEXT:   128x64x64 stacked: wgmma.m64n64k16.f32.f16.f16, 4x1 warps, 384 threads
// CHECK-NEXT:   16x64x64 ping_pong swapped: wgmma.m64n16k16.f32.f16.f16, 1x4 warps, 384 threads
// JSON-SAME: "forms":[{{.*}}"size":[128,64,64]{{.*}}"epilogue":1,{{.*}}"size":[16,64,64]{{.*}}],"function":"tileless"
// HTML: 2 forms, f16 x f16 -&gt; f32; the figures show the first
// HTML: <li>16x64x64: mma.sync
[[mathdx::matmul(mm, base, {.with_pipeline = true, .forms = {tile_form(128, 64, 64), tile_form(16, 64, 64)}})]]
__global__ void tileless() {}

// CHECK:      matmul_type (32x16x64, f32 x f32 -> f32) on sm_80
// CHECK-NEXT:   fma.f32
// CHECK:        not tensor cores, because no instruction does f32 x f32 -> f32
// JSON-SAME: "function":null,"instruction":"fma.f32",{{.*}}"passed_over":{"change":"use tf32
using single = matmul_type<merge(small, {.precision = f32})>;
