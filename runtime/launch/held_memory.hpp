// Device memory that stays while a graph, or work in a stream, refers to it. A thread of ours frees it afterwards,
// because CUDA allows no call where it reports that.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "device_block.hpp"

namespace mathdx::detail {

using block_list = std::vector<std::shared_ptr<device_block>>;

// Requests with equal keys get the same memory, in whatever graph, if it is large enough.
using memory_key = std::array<std::int64_t, 20>;

struct graph_request {
  memory_key key{};
  std::size_t bytes = 0;
  bool is_rationed = false;  // it gets no new memory once graphs hold a sixteenth of the device's
  std::function<status(device_span)> initialise = nullptr;
};

// Both of these need the relaxed capture mode.

// For the graph that `stream` is capturing, and all its copies and instances.
status hold_for_graph(cudaStream_t stream, const graph_request& request, device_span& memory);

// Until the stream's work so far has ended.
void hold_for_stream(cudaStream_t stream, block_list blocks);

}  // namespace mathdx::detail
