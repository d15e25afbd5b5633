// The whole language.
#pragma once

#include <mathdx/toolchain.hpp>

#include <mathdx/attribute.hpp>
#include <mathdx/describe/merge.hpp>
#include <mathdx/describe/rules.hpp>
#include <mathdx/host/launch.hpp>
#include <mathdx/host/matrix.hpp>
#include <mathdx/matmul.hpp>
#include <mathdx/numeric/fast_math.hpp>
#include <mathdx/pipeline/queue.hpp>
#include <mathdx/pipeline/runner.hpp>
