// What the tile samples share: arrays on the device, small-integer inputs, and an exact comparison.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <mathdx/mathdx.hpp>

namespace sample {

[[noreturn]] inline void fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::exit(EXIT_FAILURE);
}

inline void require(cudaError_t error) {
  if (error != cudaSuccess) fail(cudaGetErrorString(error));
}

inline void require(const mathdx::status& status) {
  if (!status.ok()) fail(status.message().c_str());
}

// From -3 to 3, so that every precision holds them and every sum is exact.
inline float small_integer() {
  static unsigned state = 1;
  state = (state * 1664525U) + 1013904223U;
  return static_cast<float>((state >> 16) % 7) - 3;
}

// An array on the device. `[]` reads the values that it started with.
template <class T>
class device_array {
 public:
  template <class Make>
  device_array(std::size_t size, Make make) {
    for (std::size_t i = 0; i < size; ++i) initial_.push_back(static_cast<T>(make()));
    require(cudaMalloc(&data_, size * sizeof(T)));
    require(cudaMemcpy(data_, initial_.data(), size * sizeof(T), cudaMemcpyHostToDevice));
  }
  explicit device_array(std::size_t size) : device_array(size, small_integer) {}
  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;
  ~device_array() { cudaFree(data_); }

  T* data() const { return data_; }
  T operator[](std::size_t i) const { return initial_[i]; }

  // Compares each element on the device with `expected(index)`, and gives the program's exit status.
  template <class Expected>
  int check(Expected expected) const {
    std::vector<T> actual(initial_.size());
    require(cudaMemcpy(actual.data(), data_, actual.size() * sizeof(T), cudaMemcpyDeviceToHost));
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) wrong += actual[i] == expected(static_cast<int>(i)) ? 0 : 1;
    std::printf("%zu of %zu elements are wrong\n", wrong, actual.size());
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
  }

 private:
  std::vector<T> initial_;
  T* data_ = nullptr;
};

// term(0) + ... + term(count - 1)
template <class Term>
auto sum(int count, Term term) {
  auto total = term(0);
  for (int i = 1; i < count; ++i) total += term(i);
  return total;
}

}  // namespace sample
