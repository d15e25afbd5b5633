// Each thread's stack of contexts, and the primary context that the runtime uses.
#include "api/context.hpp"

#include <set>

#include "api/allocation.hpp"
#include "api/registry.hpp"
#include "api/stream.hpp"

namespace sim {
namespace {

// No container, because exit handlers make calls after the thread's objects are destroyed.
struct stacked_context {
  CUcontext context;
  stacked_context* below;
};
thread_local stacked_context* top_context = nullptr;

struct context_table {
  u64 last_id = 1;
  CUctx_st primary{last_id};
  unsigned primary_users = 0;
  bool runtime_uses_primary = false;
  handles<CUctx_st> created;
  std::set<CUcontext> alive{&primary};
};

context_table& contexts() { return everlasting<context_table>(); }

CUcontext valid(CUcontext context) {
  require(contexts().alive.contains(context), cudaErrorDeviceUninitialized);
  return context;
}

void push_context(CUcontext context) { top_context = new stacked_context{context, top_context}; }

CUcontext pop_context() {
  require(top_context != nullptr, cudaErrorDeviceUninitialized);
  const std::unique_ptr<stacked_context> popped(top_context);
  top_context = popped->below;
  return popped->context;
}

void set_context(CUcontext context) {
  if (top_context != nullptr) pop_context();
  if (context != nullptr) push_context(context);
}

void use_primary() {
  contexts().runtime_uses_primary = true;
  set_context(&contexts().primary);
}

bool primary_is_active() { return contexts().runtime_uses_primary || contexts().primary_users != 0; }

void release_contents(const CUctx_st& context) {
  unload_modules_of(context);
  release_allocations_of(context);
}

void reset_primary() {
  reset_binaries();
  release_contents(contexts().primary);
  contexts().primary = {++contexts().last_id};
}

CUresult create_context(CUcontext* result, unsigned flags, CUdevice device, bool restricted) {
  return driver_call([&] {
    require_device(device);
    if (restricted) throw refusal{"contexts with a share of the device are not simulated; run this program on a GPU"};
    CUcontext& made = required(result);
    made = contexts().created.add({++contexts().last_id, flags});
    contexts().alive.insert(made);
    push_context(made);
  });
}

// Does `action` to the primary context of `device`.
template <class Action>
CUresult with_primary(CUdevice device, Action action) {
  return driver_call([&] {
    require_device(device);
    action(contexts());
  });
}

}  // namespace

CUctx_st& current_context() {
  if (top_context == nullptr && !caller.to_driver()) use_primary();
  require(top_context != nullptr, cudaErrorDeviceUninitialized);
  require(contexts().alive.contains(top_context->context), cudaErrorContextIsDestroyed);
  return *top_context->context;
}

}  // namespace sim

using namespace sim;

cudaError_t cudaSetDevice(int device) {
  return api_call([&] {
    require_device(device);
    use_primary();
  });
}
cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
  return api_call([&] {
    require_device(device);
    contexts().runtime_uses_primary = true;
  });
}
cudaError_t cudaDeviceReset() {
  return api_call([] { reset_primary(); });
}
cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api_call([&] { current_context().flags = flags; });
}
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  return api_call([&] {
    require_no_strict_capture();
    auto& limits = current_context().limits;
    require(limit < limits.size());
    limits[limit] = value;
  });
}
cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  return api_call([&] {
    const auto& limits = current_context().limits;
    require(limit < limits.size());
    required(value) = limits[limit];
  });
}

CUresult cuInit(unsigned flags) {
  return for_driver(locked_call([&] {
    require(flags == 0);
    initialise_driver();
  }));
}

extern "C" CUresult cuCtxCreate_v2(CUcontext* result, unsigned flags, CUdevice device) {
  return create_context(result, flags, device, false);
}
extern "C" CUresult cuCtxCreate_v3(CUcontext* result, CUexecAffinityParam* /*shares*/, int count, unsigned flags,
                                   CUdevice device) {
  return create_context(result, flags, device, count != 0);
}
CUresult cuCtxCreate_v4(CUcontext* result, CUctxCreateParams* given, unsigned flags, CUdevice device) {
  return create_context(result, flags, device,
                        given != nullptr && (given->numExecAffinityParams != 0 || given->cigParams != nullptr));
}
// The object stays, so that no later context has the address that other threads may still hold.
CUresult cuCtxDestroy_v2(CUcontext context) {
  return driver_call([&] {
    require(valid(context) != &contexts().primary, cudaErrorDeviceUninitialized);
    release_contents(*context);
    contexts().alive.erase(context);
    if (top_context != nullptr && top_context->context == context) pop_context();
  });
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
  return driver_call([&] { push_context(valid(context)); });
}
CUresult cuCtxPopCurrent_v2(CUcontext* result) {
  return driver_call([&] {
    CUcontext popped = pop_context();
    if (result != nullptr) *result = popped;
  });
}
CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call([&] { set_context(context != nullptr ? valid(context) : nullptr); });
}
CUresult cuCtxGetCurrent(CUcontext* result) {
  return driver_call([&] { required(result) = top_context != nullptr ? top_context->context : nullptr; });
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return driver_call([&] { required(id) = context != nullptr ? valid(context)->id : current_context().id; });
}
CUresult cuCtxGetFlags(unsigned* flags) {
  return driver_call([&] { required(flags) = current_context().flags; });
}
CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return driver_call([&] {
    valid(context != nullptr ? context : &current_context());
    required(device) = 0;
  });
}
CUresult cuCtxGetDevice(CUdevice* device) { return cuCtxGetDevice_v2(device, nullptr); }
CUresult cuCtxSynchronize_v2(CUcontext context) {
  return driver_call([&] {
    valid(context != nullptr ? context : &current_context());
    synchronise_device();
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* result, CUdevice device) {
  return with_primary(device, [&](context_table& table) {
    required(result) = &table.primary;
    ++table.primary_users;
  });
}
CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  return with_primary(device, [](context_table& table) {
    require(table.primary_users != 0, cudaErrorDeviceUninitialized);
    --table.primary_users;
    if (!primary_is_active()) reset_primary();
  });
}
CUresult cuDevicePrimaryCtxReset_v2(CUdevice device) {
  return with_primary(device, [](context_table& /*table*/) { reset_primary(); });
}
CUresult cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  return with_primary(device, [&](context_table& table) { table.primary.flags = flags; });
}
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return with_primary(device, [&](context_table& table) {
    required(flags) = table.primary.flags;
    required(active) = static_cast<int>(primary_is_active());
  });
}
