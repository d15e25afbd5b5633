// What a capture forbids, on its own streams and beside them.
#include <thread>

#include "answers.hpp"

namespace {

void do_nothing(void* /*data*/) {}

// Something for each call to work on.
struct scene {
  cudaStream_t captured;
  cudaStream_t other = new_stream();
  cudaStream_t spare = new_stream();
  cudaEvent_t event = new_event();
  cudaMemPoolProps properties = pool_properties();
  cudaMemPool_t pool = nullptr, new_pool = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaLibrary_t library = nullptr;
  cudaStreamCaptureStatus status{};
  cudaPointerAttributes attributes{};
  int* counter = new_counter();
  void *device = nullptr, *pinned = nullptr, *pooled = nullptr, *made = nullptr;
  std::size_t size = 0;
  unsigned long long id = 0;
  unsigned flags = 0;
  float time = 0;
  int host = 0;

  explicit scene(unsigned captured_flags) : captured(new_stream(captured_flags)) {
    cudaGraphNode_t node = nullptr;
    cudaMalloc(&device, 4);
    cudaMallocHost(&pinned, 4);
    cudaMemPoolCreate(&pool, &properties);
    cudaMallocAsync(&pooled, 4, other);
    cudaGraphCreate(&graph, 0);
    cudaGraphAddEmptyNode(&node, graph, nullptr, 0);
    cudaGraphInstantiate(&ready, graph);
    launch_bump(counter, other);
    cudaEventRecord(event, other);
    cudaDeviceSynchronize();
  }
};

struct situation {
  cudaStreamCaptureMode capture;
  bool from_another_thread = false;
  cudaStreamCaptureMode callers_mode = cudaStreamCaptureModeGlobal;
  unsigned stream_flags = cudaStreamNonBlocking;
};

constexpr situation situations[] = {
    {cudaStreamCaptureModeGlobal},
    {cudaStreamCaptureModeThreadLocal},
    {cudaStreamCaptureModeRelaxed},
    {cudaStreamCaptureModeGlobal, false, cudaStreamCaptureModeRelaxed},
    {cudaStreamCaptureModeGlobal, true},
    {cudaStreamCaptureModeThreadLocal, true},
    {cudaStreamCaptureModeGlobal, true, cudaStreamCaptureModeThreadLocal},
    {cudaStreamCaptureModeRelaxed, false, cudaStreamCaptureModeGlobal, cudaStreamDefault},
};

void ask_in_each_situation(const char* text, cudaError_t (*call)(scene&)) {
  std::printf("%s:", text);
  for (const situation& each : situations) {
    scene s(each.stream_flags);
    cudaError_t answer = cudaSuccess;
    const auto ask = [&] {
      cudaStreamCaptureMode mode = each.callers_mode;
      cudaThreadExchangeStreamCaptureMode(&mode);
      answer = call(s);
      cudaThreadExchangeStreamCaptureMode(&mode);
    };
    cudaStreamBeginCapture(s.captured, each.capture);
    each.from_another_thread ? std::thread(ask).join() : ask();
    cudaGraph_t graph = nullptr;
    std::printf(" %d%s", answer, cudaStreamEndCapture(s.captured, &graph) == cudaSuccess ? "" : "!");
    cudaDeviceSynchronize();
    cudaHostUnregister(&s.host);
    cudaGetLastError();
  }
  std::puts("");
}

#define ASK_BESIDE(...) ask_in_each_situation(#__VA_ARGS__, []([[maybe_unused]] scene& s) { return __VA_ARGS__; })

}  // namespace

void ask_beside_captures() {
  topic("A column for each situation; ! marks a capture that was spoilt");
  ASK_BESIDE(cudaMalloc(&s.made, 4));
  ASK_BESIDE(cudaMallocManaged(&s.made, 4));
  ASK_BESIDE(cudaMallocHost(&s.made, 4));
  ASK_BESIDE(cudaFree(s.device));
  ASK_BESIDE(cudaFree(nullptr));
  ASK_BESIDE(cudaFree(s.pooled));
  ASK_BESIDE(cudaFreeHost(s.pinned));
  ASK_BESIDE(cudaHostRegister(&s.host, sizeof s.host, 0));
  ASK_BESIDE(cudaMallocAsync(&s.made, 4, s.other));
  ASK_BESIDE(cudaMallocAsync(&s.made, 4, nullptr));
  ASK_BESIDE(cudaMallocAsync(&s.made, 4, s.captured));
  ASK_BESIDE(cudaMallocFromPoolAsync(&s.made, 4, s.pool, s.other));
  ASK_BESIDE(cudaFreeAsync(s.pooled, s.other));
  ASK_BESIDE(cudaFreeAsync(s.pooled, s.captured));
  ASK_BESIDE(cudaMemPoolCreate(&s.new_pool, &s.properties));
  ASK_BESIDE(cudaMemPoolDestroy(s.pool));
  ASK_BESIDE(cudaMemPoolTrimTo(s.pool, 0));
  ASK_BESIDE(cudaMemPoolSetAttribute(s.pool, cudaMemPoolAttrReleaseThreshold, &s.size));
  ASK_BESIDE(cudaMemPoolGetAttribute(s.pool, cudaMemPoolAttrReleaseThreshold, &s.size));
  ASK_BESIDE(cudaDeviceGetDefaultMemPool(&s.new_pool, 0));
  ASK_BESIDE(cudaMemGetInfo(&s.size, &s.size));
  ASK_BESIDE(cudaPointerGetAttributes(&s.attributes, s.device));
  ASK_BESIDE(cudaMemcpy(&s.host, s.counter, 4, cudaMemcpyDefault));
  ASK_BESIDE(cudaMemcpyAsync(&s.host, s.counter, 4, cudaMemcpyDefault, s.other));
  ASK_BESIDE(cudaMemcpyAsync(&s.host, s.counter, 4, cudaMemcpyDefault, s.captured));
  ASK_BESIDE(cudaMemset(s.counter, 0, 4));
  ASK_BESIDE(cudaMemsetAsync(s.counter, 0, 4, s.other));
  ASK_BESIDE(launch_bump(s.counter, s.other));
  ASK_BESIDE(launch_bump(s.counter, nullptr));
  ASK_BESIDE(cudaLaunchHostFunc(s.other, do_nothing, nullptr));
  ASK_BESIDE(cudaStreamAddCallback(s.other, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  ASK_BESIDE(cudaStreamAddCallback(s.captured, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  ASK_BESIDE(cudaDeviceSynchronize());
  ASK_BESIDE(cudaDeviceSetLimit(cudaLimitStackSize, 1024));
  ASK_BESIDE(cudaStreamSynchronize(s.other));
  ASK_BESIDE(cudaStreamSynchronize(s.captured));
  ASK_BESIDE(cudaStreamSynchronize(nullptr));
  ASK_BESIDE(cudaStreamQuery(s.other));
  ASK_BESIDE(cudaStreamQuery(s.captured));
  ASK_BESIDE(cudaStreamIsCapturing(nullptr, &s.status));
  ASK_BESIDE(cudaStreamGetFlags(s.captured, &s.flags));
  ASK_BESIDE(cudaStreamGetPriority(s.captured, &s.host));
  ASK_BESIDE(cudaStreamGetId(s.captured, &s.id));
  ASK_BESIDE(cudaStreamGetDevice(s.captured, &s.host));
  ASK_BESIDE(cudaStreamCreate(&s.spare));
  ASK_BESIDE(cudaStreamDestroy(s.spare));
  ASK_BESIDE(cudaStreamWaitEvent(s.other, s.event));
  ASK_BESIDE(cudaStreamWaitEvent(nullptr, s.event));
  ASK_BESIDE(cudaStreamWaitEvent(s.captured, s.event));
  ASK_BESIDE(cudaStreamWaitEvent(s.captured, s.event, cudaEventWaitExternal));
  ASK_BESIDE(cudaEventRecord(s.event, s.other));
  ASK_BESIDE(cudaEventRecord(s.event, nullptr));
  ASK_BESIDE(cudaEventQuery(s.event));
  ASK_BESIDE(cudaEventSynchronize(s.event));
  ASK_BESIDE(cudaEventElapsedTime(&s.time, s.event, s.event));
  ASK_BESIDE(cudaEventDestroy(s.event));
  ASK_BESIDE(cudaGraphInstantiate(&s.ready, s.graph));
  ASK_BESIDE(cudaGraphUpload(s.ready, s.other));
  ASK_BESIDE(cudaGraphUpload(s.ready, s.captured));
  ASK_BESIDE(cudaGraphLaunch(s.ready, s.other));
  ASK_BESIDE(cudaGraphLaunch(s.ready, s.captured));
  ASK_BESIDE(cudaGraphExecDestroy(s.ready));
  ASK_BESIDE(cudaGraphDestroy(s.graph));
  ASK_BESIDE(cudaLibraryLoadData(&s.library, adder_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
}

void ask_about_captures() {
  int* counter = new_counter();
  cudaStream_t origin = nullptr, side = nullptr;
  cudaEvent_t event = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureStatus status{};
  float time = 0;
  const auto begin = [&](const char* title, cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed) {
    topic(title);
    origin = new_stream();
    side = new_stream();
    event = new_event();
    cudaStreamBeginCapture(origin, mode);
    launch_bump(counter, origin);
    cudaEventRecord(event, origin);
  };

  begin("A fork with work that is not joined");
  ASK(cudaStreamWaitEvent(side, event));
  ASK(launch_bump(counter, side));
  ASK(cudaStreamEndCapture(origin, &graph));
  ASK((cudaStreamIsCapturing(origin, &status), status));
  ASK((cudaStreamIsCapturing(side, &status), status));

  begin("A fork with no work");
  ASK(cudaStreamWaitEvent(side, event));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("The end on the wrong stream");
  ASK(cudaStreamWaitEvent(side, event));
  ASK(cudaStreamEndCapture(side, &graph));
  ASK(cudaStreamEndCapture(origin, &graph));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("A second beginning");
  ASK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeRelaxed));
  ASK(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed));
  ASK(cudaStreamBeginCapture(side, static_cast<cudaStreamCaptureMode>(3)));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("Two captures merge");
  ASK(cudaStreamBeginCapture(side, cudaStreamCaptureModeRelaxed));
  ASK(cudaStreamWaitEvent(side, event));
  ASK(cudaStreamEndCapture(side, &graph));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("The legacy stream joins");
  ASK(cudaStreamWaitEvent(nullptr, event));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("A captured event is queried");
  ASK(cudaEventQuery(event));
  ASK(launch_bump(counter, origin));
  ASK(cudaEventRecord(event, origin));
  ASK((cudaStreamIsCapturing(origin, &status), status));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("A captured event is timed");
  ASK(cudaEventElapsedTime(&time, event, event));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("A captured event after the end");
  ASK(cudaStreamEndCapture(origin, &graph));
  ASK(cudaEventQuery(event));
  ASK(cudaEventSynchronize(event));
  ASK(cudaEventElapsedTime(&time, event, event));
  ASK(cudaStreamWaitEvent(side, event));
  ASK(cudaEventRecord(event, side));
  ASK(cudaEventSynchronize(event));

  begin("Events from outside");
  ASK(cudaStreamWaitEvent(origin, new_event()));
  ASK(cudaEventRecordWithFlags(new_event(), side, cudaEventRecordExternal));
  ASK(cudaStreamWaitEvent(side, new_event(), cudaEventWaitExternal));
  ASK(cudaStreamEndCapture(origin, &graph));

  begin("Another thread ends a relaxed capture");
  std::thread([&] { ASK(cudaStreamEndCapture(origin, &graph)); }).join();

  begin("Another thread ends a strict capture", cudaStreamCaptureModeThreadLocal);
  std::thread([&] { ASK(cudaStreamEndCapture(origin, &graph)); }).join();
  ASK((cudaStreamIsCapturing(origin, &status), status));
  ASK(cudaStreamEndCapture(origin, &graph));
}
