// RUN: %verify %s
#include <cuda_fp16.h>

#include "common.hpp"

constexpr descriptor queued = merge(base, {.size = {64, 64, 32}, .shared = shared_b, .pipeline_depth = 2, .whole_rows = true});
constexpr auto larger = [](float x, float y) { return fmaxf(x, y); };
constexpr auto mask = [](float x, int row, int col) { return col > row ? 0 : x; };

#define KERNEL(name)                                                                                         \
  [[mathdx::matmul(mm, queued)]] __global__ void name(b_source<queued> b, float* out, int steps) {           \
    __shared__ __half memory[mm.a_size];                                                                     \
    const auto a = make_tensor(memory, mm.get_layout_smem_a());                                              \
    auto keys = mm.queue_b(b);                                                                               \
    keys.push(0, 0);

KERNEL(masks)
  for (int step = 0; step < steps; ++step) {
    auto scores = mm.execute(a, keys.front()); // expected-warning {{'keys.front()' carries its matrix's edge, which this loop's transforms and reductions test in every round; if the loop masks the padding itself, put the operands through padded_view [mathdx-slow-path]}}
    scores.transform(mask); // expected-note {{this transform takes the row and column, as a mask does}}
    scores.reduce_rows(larger).store(out);
    scores = mm.execute(a, keys.front());
  }
}

KERNEL(runs_ahead)
  auto scores = mm.execute(a, keys.front());
  while (steps-- > 0) {
    if (steps == 0) scores.transform(mask); // expected-note {{as a mask does}}
    scores.reduce_rows(larger).store(out);
    const auto next = keys.front();
    scores = mm.execute(a, next); // expected-warning {{'next' carries its matrix's edge}}
  }
}

// The rest keep their speed, or need the edge.

KERNEL(padded)
  for (int step = 0; step < steps; ++step) {
    auto scores = mm.execute(a, padded_view(keys.front()));
    scores.transform(mask);
    scores.reduce_rows(larger).store(out);
  }
}

KERNEL(has_no_mask)
  for (int step = 0; step < steps; ++step) {
    auto scores = mm.execute(a, keys.front());
    scores.transform([](float x) { return -x; });
    scores.reduce_rows(larger).store(out);
  }
}

KERNEL(after_the_loop_over_k)
  for (int tile = 0; tile < steps; ++tile) {
    auto acc = mm.get_accumulator();
    for (int step = 0; step < steps; ++step) mm.execute(a, keys.front(), acc);
    acc.transform(mask);
    acc.reduce_rows(larger).store(out);
  }
}
