// A kernel with only a queue, which writes out each tile that it is asked for.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <mathdx/mathdx.hpp>

#include "device/pipeline/gemm_case.hpp"
#include "requests.hpp"

namespace queues {

using namespace mathdx;
using pipelines::view_of;
using support::device_matrix;

// It opens the queue twice, reads the tiles of each lap from the newest to the oldest, and leaves with some pending.
template <queue_descriptor D, class Source, class T>
[[mathdx::queue(room, D)]]
__global__ void read_tiles(queue_source<D, Source> source, const request* requests, int count, matrix_view<T> out) {
#pragma nounroll
  for (int first = 0, end = count / 3; first < count; first = end, end = count) {
    auto tiles = room.open(source);
    for (int nth = first; nth < end; ++nth) {
#pragma nounroll
      while (tiles.size() < room.depth) {
        const request r = requests[(nth + tiles.size()) % count];
        if (r.range == range_of::nothing) tiles.push(r.i, r.j, r.batch);
        if (r.range == range_of::rows) tiles.push(r.i, r.j, r.batch, row_range{r.first, r.count});
        if (r.range == range_of::cols) tiles.push(r.i, r.j, r.batch, col_range{r.first, r.count});
      }
      const int lap = (nth - first) % room.depth == 0 ? min(room.depth, end - nth) : 0;
#pragma nounroll
      for (int ahead = lap - 1; ahead >= 0; --ahead) {
        const auto tile = ahead == 0 ? tiles.front() : tiles.at(ahead);
        T* const to = out.batch(blockIdx.x * count + nth + ahead).data;
#pragma nounroll
        for (int i = room.thread_rank(); i < room.rows * room.cols && room.thread_rank() < room.block_size;
             i += room.block_size)
          to[i] = tile(i / room.cols, i % room.cols);
      }
      tiles.pop();
    }
  }
}

template <queue_descriptor D, class Source, class T, class View>
void check_tiles(const View& source, const host_matrix& values) {
  constexpr int rows = D.size.m, cols = D.size.n, blocks = D.cluster.given() ? D.cluster.value : 1;
  const std::vector<request> requests = requests_for(values, rows, cols);
  const auto count = static_cast<int>(requests.size());
  const device_matrix out({.type = D.precision.value,
                           .rows = rows,
                           .cols = cols,
                           .batches = index_t{count} * blocks,
                           .complex = D.data_type.value == data_type::complex});
  support::expect_ok(launch<read_tiles<D, Source, T>>({.grid = blocks}, source, device_requests(requests).data(), count,
                                                      view_of<T>(out)));
  out.expect_matches(requested_tiles(values, rows, cols, requests, blocks));
}

}  // namespace queues
