// What the definitions of all primitives share.
#pragma once

// CUDA's headers are left out, since they take longer to compile than the primitives do.
#ifndef __device__
#define __device__ __attribute__((device))  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#endif

#include <mathdx/ptx/primitives.hpp>

#define MATHDX_PRIMITIVE __device__ __attribute__((always_inline))

// Instructions with an immediate operand are instantiated for each value that the library can ask for.
#define MATHDX_FOR_0_TO_7(F) F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7)
#define MATHDX_FOR_0_TO_15(F) MATHDX_FOR_0_TO_7(F) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)
