// The whole language.
#pragma once

#include <mathdx/core/toolchain.hpp>

#if defined(__clang__) && !defined(__CUDACC__)
#pragma clang diagnostic fatal "-W#warnings"
#warning "<mathdx/mathdx.hpp> is CUDA: name the file .cu, or add -x cuda [mathdx-toolchain]"
#endif

#include <mathdx/core/shield.hpp>
// The program's macros are hidden from here on.
#include <mathdx/fft/fft.hpp>
#include <mathdx/kernel/flags.hpp>
#include <mathdx/launch/launch.hpp>
#include <mathdx/launch/tune.hpp>
#include <mathdx/layout/patches.hpp>
#include <mathdx/layout/shards.hpp>
#include <mathdx/matmul/attribute.hpp>
#include <mathdx/matmul/matmul.hpp>
#include <mathdx/matmul/merge.hpp>
#include <mathdx/matmul/plan_text.hpp>
#include <mathdx/matmul/rules.hpp>
#include <mathdx/numeric/fast_math.hpp>
#include <mathdx/queue/queue.hpp>
#include <mathdx/queue/rules.hpp>
#include <mathdx/solve/solver.hpp>
#include <mathdx/stream/block_tiles.hpp>
#include <mathdx/tile/slice.hpp>
// And back.
#include <mathdx/core/shield.hpp>  // NOLINT(readability-duplicate-include)
