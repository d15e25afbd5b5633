// The whole language.
#pragma once

#include <mathdx/toolchain.hpp>

#if defined(__clang__) && !defined(__CUDACC__)
#pragma clang diagnostic fatal "-W#warnings"
#warning "<mathdx/mathdx.hpp> is CUDA: name the file .cu, or add -x cuda [mathdx-toolchain]"
#endif

#include <mathdx/attribute.hpp>
#include <mathdx/describe/merge.hpp>
#include <mathdx/describe/rules.hpp>
#include <mathdx/host/launch.hpp>
#include <mathdx/host/matrix.hpp>
#include <mathdx/matmul.hpp>
#include <mathdx/numeric/fast_math.hpp>
#include <mathdx/pipeline/queue.hpp>
#include <mathdx/pipeline/runner.hpp>
