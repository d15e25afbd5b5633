// A product of two warpgroups, and a queue whose tiles serve as both of its operands.
#pragma once

#include "common.hpp"

constexpr descriptor on_queues =
    merge(base, {.size = {128, 128, 64}, .block_size = 256, .shared = shared_none, .whole_rows = true});
constexpr queue_descriptor tiles{.size = {128, 64}, .precision = f16};
using source = queue_source<tiles>;

#define QUEUED [[mathdx::matmul(mm, on_queues)]] [[mathdx::queue(room, tiles)]]
#define PRODUCED [[mathdx::matmul(mm, on_queues)]] [[mathdx::queue(room, tiles, {.producer = true})]]
#define SQUARE(tile) mm.execute(tile, transpose_view(tile))
