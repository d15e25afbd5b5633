// Function qualifiers, and the architecture being compiled for.
#pragma once

#include <mathdx/core/architecture.hpp>

// Accumulators stay in registers only if every call is inlined and every loop over them is unrolled. A plain
// `#pragma unroll` gives up on long bodies, and nvcc unrolls only long loops that count an index.
#define MATHDX_INLINE inline __attribute__((always_inline))
#define MATHDX_LAMBDA __attribute__((always_inline))
#ifdef __clang__
#define MATHDX_INLINE_CALL [[clang::always_inline]]
#define MATHDX_UNROLL _Pragma("clang loop unroll(full)")
#elif defined(__CUDA_ARCH__)
#define MATHDX_INLINE_CALL
#define MATHDX_UNROLL _Pragma("unroll")
#else
#define MATHDX_INLINE_CALL
#define MATHDX_UNROLL
#endif

#ifdef __CUDACC__
#define MATHDX_DEVICE __device__ MATHDX_INLINE
#define MATHDX_HOST_DEVICE __host__ __device__ MATHDX_INLINE
#else
#define MATHDX_HOST_DEVICE MATHDX_INLINE
#endif

// The plugin knows the language's calls and types by these labels, whatever their names. Unlike `annotate`, this
// attribute leaves nothing in the generated code.
#ifdef __clang__
#define MATHDX_OPERATION(label) __attribute__((swift_attr("mathdx " label)))
#else
#define MATHDX_OPERATION(label)
#endif
#define MATHDX_KIND(label) MATHDX_OPERATION(label)

// For what each program or shared library must have a copy of, because another's copy may be unloaded.
#define MATHDX_UNSHARED __attribute__((visibility("hidden")))

namespace mathdx::detail {

// The host pass generates no device code, so the heavy templates are skipped there to save compile time. Where a
// trait depends on the architecture, the host sees sm_90a's.
#ifndef __CUDA_ARCH__
inline constexpr bool device_pass = false;
inline constexpr architecture target = oldest_with<capability::wgmma>;
#else
inline constexpr bool device_pass = true;
#if defined(__CUDA_ARCH_SPECIFIC__) || defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) || \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) || defined(__CUDA_ARCH_FEAT_SM110_ALL)
inline constexpr architecture target = facts_of(__CUDA_ARCH__ + 1).sm;
#else
inline constexpr architecture target = facts_of(__CUDA_ARCH__).sm;
#endif
#endif

template <capability Wanted>
inline constexpr bool target_has = has(target, Wanted);

}  // namespace mathdx::detail
