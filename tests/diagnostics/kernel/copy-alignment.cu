// RUN: %verify %s
#include "common.hpp"

[[mathdx::matmul(mm, small, {.shared = shared_abc})]] __global__ void copies(float* c, int unknown) {
  auto [sa, sb, sc] = mm.shared();
  auto global = make_tensor(c, mm.get_layout_gmem_c());
  auto acc = mm.get_accumulator();
  copy(global, sc, 3);                         // expected-error {{the copy's alignment is 3 bytes, but must be 1, 2, 4, 8 or 16 [mathdx-alignment]}}
  mm.copy(global, sc, 32);                     // expected-error {{the copy's alignment is 32 bytes}}
  copy(global, sc, 2);                         // expected-error {{the copy's alignment is 2, but its values of 4 bytes need at least 4}}
  copy_fragment(acc.get_results(), global, 0); // expected-error {{the copy's alignment is 0 bytes}}
  copy(global, sc, 16);
  copy(global, sc, unknown);
}
