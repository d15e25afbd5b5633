// What the tile samples share: arrays on the device, small-integer inputs, and comparisons.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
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

// The same sequence on every run, and in every thread.
inline int random_below(int limit) {
  thread_local unsigned state = 1;
  state = (state * 1664525U) + 1013904223U;
  return static_cast<int>(state >> 16) % limit;
}

// From -3 to 3, so that every precision holds them and every sum is exact.
inline float small_integer() { return static_cast<float>(random_below(7) - 3); }

// Makes an array's elements as element(0), element(1) and so on.
template <class Element>
auto by_index(Element element) {
  return [element, next = 0]() mutable { return element(next++); };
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
    return check_that([&](int i, T actual) { return actual == expected(i); });
  }
  // The same where each may be off by `relative` of its size, and by `absolute`.
  template <class Expected>
  int check(Expected expected, double relative, double absolute) const {
    return check_that([&](int i, T actual) {
      const double right = expected(i);
      return std::fabs(static_cast<double>(actual) - right) <= relative * std::fabs(right) + absolute;
    });
  }
  template <class IsRight>
  int check_that(IsRight is_right) const {
    std::vector<T> actual(initial_.size());
    require(cudaMemcpy(actual.data(), data_, actual.size() * sizeof(T), cudaMemcpyDeviceToHost));
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < actual.size(); ++i) wrong += is_right(static_cast<int>(i), actual[i]) ? 0 : 1;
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

// A row of a row-major matrix times a column of a column-major one, over `count` of k's values from `first` on.
template <class T>
double dot(const device_array<T>& a, int row, const device_array<T>& b, int col, int k, int first = 0, int count = -1) {
  return sum(count < 0 ? k : count,
             [&](int j) { return double(a[row * k + first + j]) * double(b[col * k + first + j]); });
}

}  // namespace sample
