// What every function of the runtime shares: one lock, the last error, and the simulated device.
#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>

#include "support/options.hpp"

namespace sim {

// Thrown to make the runtime's function return `code`.
struct api_error {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw api_error{code};
}

template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

cudaError_t run_call(void (*body)(const void*), const void* state);

// Runs `body` under the lock. A refusal or a failed check ends the process.
template <class Body>
cudaError_t api_call(const Body& body) {
  return run_call([](const void* state) { (*static_cast<const Body*>(state))(); }, &body);
}

// For a function whose only effect is to store a value.
template <class T>
cudaError_t answer(T* result, std::type_identity_t<T> value) {
  return api_call([&] { required(result) = value; });
}

// For a setting or a hint that changes nothing in a simulation.
inline cudaError_t no_effect() {
  return api_call([] {});
}

// Never destroyed: programs call the runtime from their own exit handlers.
template <class T>
T& everlasting() {
  static T* const instance = new T;
  return *instance;
}

// Fixed on first use: --arch, or else the newest architecture that the program has registered.
const architecture& device_architecture();
// Changes with each cudaDeviceReset.
u64 context_id();

inline void require_device(int ordinal) { require(ordinal == 0, cudaErrorInvalidDevice); }

}  // namespace sim
