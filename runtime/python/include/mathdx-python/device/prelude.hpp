// Lets NVRTC read the language's headers: it has no standard library, few of GCC's built-ins, and no plugin.
#pragma once

#include <cuda_fp16.h>

#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>

#include <mathdx/core/version.hpp>

namespace std {
using namespace cuda::std;
}

constexpr int __builtin_ctz(unsigned long long bits) { return bits % 2 == 1 ? 0 : 1 + __builtin_ctz(bits / 2); }
constexpr int __builtin_clz(unsigned bits) { return bits == 0 ? 32 : __builtin_clz(bits / 2) - 1; }
#define __builtin_trap __trap
#define __builtin_memcpy memcpy
#define __builtin_fma fma
#define __builtin_fmaf fmaf
#define __builtin_fmaxf fmaxf
#define __builtin_fminf fminf
#define __builtin_hypot hypot
#define __builtin_hypotf hypotf
#define __builtin_rint rint
#define __builtin_rintf rintf
#define __builtin_isnan isnan

// NVRTC is nvcc's front end and optimiser, so it needs what the headers do for nvcc.
#define __NVCC__ 1
#define MATHDX_LOWERED MATHDX_HEADERS

#include <mathdx/core/misuse.hpp>

// Only the plugin reports a misuse, which here would be a call that does nothing. NVRTC never matches a partial
// specialisation of it, so another template takes its name.
namespace mathdx::detail {
template <text Tag, text Format, class... Args>
struct refusal {
  static_assert(sizeof(Format) == 0, "mathdx refuses this call");
};
}  // namespace mathdx::detail
#define misuse refusal

#include <mathdx/matmul/matmul.hpp>
