// Events, which also fork and join captures.
#include <chrono>
#include <optional>

#include "api/context.hpp"
#include "api/pool.hpp"
#include "api/stream.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct CUevent_st {
  struct captured_record {
    std::weak_ptr<sim::capture> within;
    std::vector<cudaGraphNode_t> after;
  };

  bool timed = true;
  std::optional<std::chrono::steady_clock::time_point> reached;
  std::optional<captured_record> captured;
};

using namespace sim;

namespace {

auto& events() { return everlasting<handles<CUevent_st>>(); }

// The capture in which the event was last recorded, or null. Once that has ended, the event stands for nothing.
std::shared_ptr<capture> capture_of(cudaEvent_t event) {
  if (!events().at(event).captured) return nullptr;
  require(!event->captured->within.expired());
  return event->captured->within.lock();
}

[[noreturn]] void invalidate(capture& spoilt, cudaError_t code) {
  spoilt.invalidated = true;
  throw api_error{code};
}

void join(cudaStream_t stream, const std::shared_ptr<capture>& joined, std::span<const cudaGraphNode_t> after) {
  CUstream_st& waiting = stream_at(stream);
  if (is_legacy(stream)) invalidate(*joined, cudaErrorStreamCaptureImplicit);
  if (waiting.capturing && waiting.capturing != joined) {
    waiting.capturing->invalidated = true;
    invalidate(*joined, cudaErrorStreamCaptureMerge);
  }
  require(!joined->invalidated, cudaErrorStreamCaptureInvalidated);
  waiting.capturing = joined;
  waiting.depend_on(after);
}

}  // namespace

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api_call([&] {
    current_context();
    const bool timed = (flags & cudaEventDisableTiming) == 0;
    require(flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    require(!timed || (flags & cudaEventInterprocess) == 0);
    required(event) = events().add({timed, {}, {}});
  });
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api_call([&] { events().remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api_call([&] {
    const std::shared_ptr<CUevent_st> recorded = events().share(event);
    const CUstream_st& source = stream_at(stream);
    require(flags <= cudaEventRecordExternal);
    require(flags == cudaEventRecordDefault || source.capturing, cudaErrorIllegalState);
    // In a capture an ordinary record only links streams, and makes no node.
    if (source.capturing && flags == cudaEventRecordDefault) {
      require(!source.capturing->invalidated, cudaErrorStreamCaptureInvalidated);
      recorded->captured = {source.capturing, source.last_nodes};
      return;
    }
    submit(stream, {cudaGraphNodeTypeEventRecord, [recorded] {
                      recorded->reached = std::chrono::steady_clock::now();
                      recorded->captured.reset();
                    }});
  });
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api_call([&] {
    if (const auto within = capture_of(event)) invalidate(*within, cudaErrorCapturedEvent);
    require_no_strict_capture();
  });
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const cudaError_t error = cudaEventQuery(event);
  return error != cudaSuccess ? error : api_call([] { trim_pools(); });
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call([&] {
    for (CUevent_st* each : {start, end}) {
      require(capture_of(each) == nullptr, cudaErrorCapturedEvent);
      require(each->timed && each->reached, cudaErrorInvalidResourceHandle);
    }
    required(milliseconds) = std::chrono::duration<float, std::milli>(*end->reached - *start->reached).count();
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return api_call([&] {
    const std::shared_ptr<capture> own = stream_at(stream).capturing;
    const bool recorded = events().at(event).reached.has_value();
    require(flags <= cudaEventWaitExternal);
    if (flags == cudaEventWaitExternal) {
      require(own != nullptr, cudaErrorIllegalState);
      submit(stream, {cudaGraphNodeTypeWaitEvent, [] {}});
    } else if (const auto joined = capture_of(event)) {
      join(stream, joined, event->captured->after);
    } else if (!own) {
      require_no_capture_on(stream);
    } else if (recorded) {
      invalidate(*own, cudaErrorStreamCaptureIsolation);
    }
  });
}
