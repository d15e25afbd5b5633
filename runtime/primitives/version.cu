// Tells the plugin which version these primitives are of.
#include <mathdx/core/version.hpp>

#include "primitive.hpp"

#ifndef MATHDX_LOWERED
extern "C" __device__ void MATHDX_VERSION_NAME() {}
#endif
