// An attribute whose m is M, a body that proves it, and the same proof from outside.
#pragma once

#include "common.hpp"

#define A(M) [[mathdx::matmul(mm, base, {.size = {M, 16, 16}})]]
#define B(M)                    \
  {                             \
    static_assert(mm.m == (M)); \
    mm.sync();                  \
  }
#define OF(M, ...) static_assert(matmul_of<__VA_ARGS__>::m == (M));
