// The arrays that an epilogue of mathdx.matmul reads. Unless the package has seen that every index fits, they check it.
#pragma once

#include <mathdx/mathdx.hpp>

namespace mathdx::python {

// CUDA's narrow types make arithmetic with a float ambiguous.
template <class T>
MATHDX_DEVICE auto widened(const T& value) {
  if constexpr (std::is_class_v<T> && sizeof(T) <= 2 && !detail::format_in<T>.complex) {
    return static_cast<float>(value);
  } else {
    return value;
  }
}

template <class T>
using widened_type = decltype(widened(std::declval<T>()));

template <bool Checks>
MATHDX_DEVICE long long inside(detail::whole_number auto index, long long extent) {
  if (Checks && static_cast<unsigned long long>(index) >= static_cast<unsigned long long>(extent)) __builtin_trap();
  return index;
}

template <class T, bool Checks>
struct vector_value {
  const T* data;
  long long count = 0, stride = 1;

  MATHDX_DEVICE auto operator[](detail::whole_number auto index) const {
    return widened(data[inside<Checks>(index, count) * stride]);
  }
};

// Of the current batch, if it has several.
template <class T, bool Checks, arrangement Order>
struct matrix_value {
  const matrix_view<const T>& whole;
  int batch;

  MATHDX_DEVICE vector_value<T, Checks> operator[](detail::whole_number auto row) const {
    const T* const first = whole.data + batch * whole.batch_stride;
    return {first + inside<Checks>(row, whole.rows) * (Order == row_major ? whole.ld : 1), whole.cols,
            Order == row_major ? 1 : whole.ld};
  }
  MATHDX_DEVICE auto operator()(detail::whole_number auto row, detail::whole_number auto col) const {
    return (*this)[row][col];
  }
};

// Stores f(x, row, col) for each x. Integers that it scales stay floating until the store rounds them.
template <class Value, class Accumulator, class Tensor, class F>
MATHDX_DEVICE void store_mapped(Accumulator& acc, const Tensor& c, F f) {
  using result = decltype(f(Value{}, 0, 0));
  if constexpr (std::is_integral_v<Value> && std::is_floating_point_v<result>) {
    acc.map(f).store(c);
  } else {
    acc.transform([&](Value x, int row, int col) MATHDX_LAMBDA { return static_cast<Value>(f(x, row, col)); });
    acc.store(c);
  }
}

}  // namespace mathdx::python
