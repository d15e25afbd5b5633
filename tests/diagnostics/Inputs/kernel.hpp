// The opening lines of a kernel that multiplies tiles.
#pragma once

#include "common.hpp"

#define TILE [[mathdx::matmul(mm, small, {.precision = f32, .block_size = 128, .shared = shared_abc})]]
#define TENSORS                                                      \
  [[maybe_unused]] auto [sa, sb, sc] = mm.shared();                  \
  [[maybe_unused]] auto ga = make_tensor(p, mm.get_layout_gmem_a()); \
  [[maybe_unused]] auto gb = make_tensor(p, mm.get_layout_gmem_b()); \
  [[maybe_unused]] auto gc = make_tensor(p, mm.get_layout_gmem_c()); \
  [[maybe_unused]] auto acc = mm.get_accumulator();
