// Streams, events and stream capture.
#include "api/stream.hpp"

#include <chrono>
#include <optional>
#include <thread>
#include <utility>

namespace sim {
namespace {

struct capture {
  CUgraph_st graph;
  cudaStream_t origin;
  cudaStreamCaptureMode mode;
  u64 id;
  std::thread::id thread = std::this_thread::get_id();
  bool invalidated = false;
};

using instant = std::optional<std::chrono::steady_clock::time_point>;

}  // namespace
}  // namespace sim

// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {
  unsigned flags = 0;
  int priority = 0;
  sim::u64 id = 0;
  std::shared_ptr<sim::capture> capturing;
};

struct CUevent_st {
  bool timed = true;
  std::shared_ptr<sim::instant> reached = std::make_shared<sim::instant>();
  std::weak_ptr<sim::capture> captured_in;
};
// NOLINTEND(readability-identifier-naming)

namespace sim {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

u64 next_id() {
  static u64 last = 0;
  return ++last;
}

auto& streams() { return everlasting<handles<CUstream_st>>(); }
auto& events() { return everlasting<handles<CUevent_st>>(); }

bool is_legacy(cudaStream_t handle) { return handle == nullptr || handle == cudaStreamLegacy; }

CUstream_st& stream_at(cudaStream_t handle) {
  thread_local CUstream_st* const own = streams().add({0, 0, next_id(), {}});
  if (is_legacy(handle)) return everlasting<CUstream_st>();
  return handle == cudaStreamPerThread ? *own : streams().at(handle);
}

template <class Forbids>
void invalidate_captures(cudaError_t code, Forbids forbids) {
  bool any = false;
  for (const auto& [handle, each] : streams()) {
    if (each->capturing && forbids(*each)) any = each->capturing->invalidated = true;
  }
  require(!any, code);
}

void synchronise(cudaStream_t handle) {
  invalidate_captures(cudaErrorStreamCaptureUnsupported,
                      [waited = &stream_at(handle)](const CUstream_st& each) { return &each == waited; });
}

cudaStreamCaptureStatus status_of(cudaStream_t handle) {
  const auto& capturing = stream_at(handle).capturing;
  if (!capturing) return cudaStreamCaptureStatusNone;
  return capturing->invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

}  // namespace

void submit(cudaStream_t stream, cudaGraphNodeType type, work action) {
  if (const auto& capturing = stream_at(stream).capturing) {
    require(!capturing->invalidated, cudaErrorStreamCaptureInvalidated);
    capturing->graph.nodes.push_back({type, std::move(action)});
    return;
  }
  if (is_legacy(stream)) {
    invalidate_captures(cudaErrorStreamCaptureImplicit,
                        [](const CUstream_st& each) { return (each.flags & cudaStreamNonBlocking) == 0; });
  }
  action();
}

bool is_capturing(cudaStream_t stream) { return stream_at(stream).capturing != nullptr; }

void require_no_strict_capture() {
  if (thread_mode == cudaStreamCaptureModeRelaxed) return;
  invalidate_captures(cudaErrorStreamCaptureUnsupported, [](const CUstream_st& each) {
    const capture& active = *each.capturing;
    if (active.thread == std::this_thread::get_id()) return active.mode != cudaStreamCaptureModeRelaxed;
    return active.mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
  });
}

}  // namespace sim

using namespace sim;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api_call([&] { required(stream) = streams().add({flags, priority, next_id(), {}}); });
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, cudaStreamDefault); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return api_call([&] { streams().remove(stream); });
}
cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api_call([&] { required(flags) = stream_at(stream).flags; });
}
cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api_call([&] { required(priority) = stream_at(stream).priority; });
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return api_call([&] { required(id) = stream_at(stream).id; });
}
cudaError_t cudaStreamGetDevice(cudaStream_t /*stream*/, int* device) { return answer(device, 0); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api_call([&] { synchronise(stream); });
}
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }
cudaError_t cudaDeviceSynchronize() {
  return api_call(
      [] { invalidate_captures(cudaErrorStreamCaptureUnsupported, [](const CUstream_st&) { return true; }); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api_call([&] {
    require(function != nullptr);
    submit(stream, cudaGraphNodeTypeHost, [=] { function(data); });
  });
}
cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned flags) {
  return api_call([&] {
    require(callback != nullptr && flags == 0);
    synchronise(stream);
    callback(stream, cudaSuccess, data);
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call([&] {
    required(event) = events().add({});
    (*event)->timed = (flags & cudaEventDisableTiming) == 0;
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call([&] { events().remove(event); });
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api_call([&] {
    events().at(event).captured_in = stream_at(stream).capturing;
    // In a capture an ordinary record only links streams, and makes no node.
    if (is_capturing(stream) && flags != cudaEventRecordExternal) return;
    submit(stream, cudaGraphNodeTypeEventRecord, [time = event->reached] { *time = std::chrono::steady_clock::now(); });
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api_call([&] { events().at(event); });
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&] {
    for (CUevent_st* each : {start, end})
      require(events().at(each).timed && *each->reached, cudaErrorInvalidResourceHandle);
    required(milliseconds) = std::chrono::duration<float, std::milli>(**end->reached - **start->reached).count();
  });
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return api_call([&] {
    CUstream_st& waiting = stream_at(stream);
    if (const auto joined = events().at(event).captured_in.lock(); joined && !waiting.capturing) {
      require(!is_legacy(stream), cudaErrorStreamCaptureImplicit);
      waiting.capturing = joined;
    }
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api_call([&] {
    require(!is_legacy(stream), cudaErrorStreamCaptureUnsupported);
    require(!is_capturing(stream), cudaErrorIllegalState);
    stream_at(stream).capturing = std::make_shared<capture>(capture{{}, stream, mode, next_id()});
  });
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api_call([&] {
    required(graph) = nullptr;
    const std::shared_ptr<capture> ended = stream_at(stream).capturing;
    require(ended != nullptr, cudaErrorIllegalState);
    require(ended->origin == stream, cudaErrorStreamCaptureUnmatched);
    for (const auto& [handle, each] : streams()) {
      if (each->capturing == ended) each->capturing.reset();
    }
    require(!ended->invalidated, cudaErrorStreamCaptureInvalidated);
    *graph = everlasting<handles<CUgraph_st>>().add(std::move(ended->graph));
  });
}
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api_call([&] { required(status) = status_of(stream); });
}
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges, size_t* count) {
  return api_call([&] {
    required(status) = status_of(stream);
    if (!is_capturing(stream)) return;
    if (id != nullptr) *id = stream_at(stream).capturing->id;
    if (graph != nullptr || dependencies != nullptr || edges != nullptr || count != nullptr) {
      throw refusal{"cudaStreamGetCaptureInfo is simulated for the status and the id only"};
    }
  });
}
cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api_call([&] { std::swap(required(mode), thread_mode); });
}
