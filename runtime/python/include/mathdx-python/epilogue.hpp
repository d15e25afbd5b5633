// What an epilogue of mathdx.matmul sees of its arrays, and how its results are stored.
#pragma once

#include <mathdx/mathdx.hpp>

namespace mathdx::python {

// CUDA's narrow types make arithmetic with a float ambiguous.
template <class T>
using widened = std::conditional_t<detail::is_one_of<T, __half, __nv_bfloat16, __nv_fp8_e4m3, __nv_fp8_e5m2>, float, T>;

// For indices that the package has seen to fit.
struct trusted {
  MATHDX_DEVICE long long operator()(long long index, long long /*extent*/) const { return index; }
};

// Any other reads the first value if it is outside, and is remembered, since a branch for each would spill registers.
struct checked {
  bool& is_any_outside;

  MATHDX_DEVICE long long operator()(long long index, long long extent) const {
    const bool is_outside = static_cast<unsigned long long>(index) >= static_cast<unsigned long long>(extent);
    is_any_outside |= is_outside;
    return is_outside ? 0 : index;
  }
};

template <class T, class Index>
struct vector_value {
  Index inside;
  const T* data;
  long long count = 0, stride = 1;

  MATHDX_DEVICE auto operator[](detail::whole_number auto index) const {
    return static_cast<widened<T>>(data[inside(index, count) * stride]);
  }
};

// Of the current batch, if it has several.
template <class T, class Index, arrangement Order>
struct matrix_value {
  Index inside;
  const matrix_view<const T>& whole;
  int batch;

  MATHDX_DEVICE vector_value<T, Index> operator[](detail::whole_number auto row) const {
    const long long offset = batch * whole.batch_stride + inside(row, whole.rows) * (Order == row_major ? whole.ld : 1);
    return {inside, whole.data + offset, whole.cols, Order == row_major ? 1 : whole.ld};
  }
  MATHDX_DEVICE auto operator()(detail::whole_number auto row, detail::whole_number auto col) const {
    return (*this)[row][col];
  }
};

// Of a matrix that is only read at (row, col). The tile has read that element already, with its neighbours.
template <class T>
struct element_value {
  struct of_row {
    T value;
    MATHDX_DEVICE auto operator[](int /*col*/) const { return static_cast<widened<T>>(value); }
  };
  of_row row;

  MATHDX_DEVICE of_row operator[](int /*row*/) const { return row; }
  MATHDX_DEVICE auto operator()(int /*row*/, int col) const { return row[col]; }
};

template <class Value, class Result, class... Parameters>
constexpr bool gives(Result (* /*epilogue*/)(Parameters...)) {
  return std::is_constructible_v<Value, Result>;
}

template <class Result, class... Parameters>
constexpr bool gives_integer(Result (* /*epilogue*/)(Parameters...)) {
  return std::is_integral_v<Result>;
}

// Stores f(x, elements..., row, col) for each x. Integers that it scales stay floating until the store rounds them.
template <class Value, class... Elements>
MATHDX_DEVICE void store_mapped(auto& acc, const auto& c, const bool& is_any_outside, auto f, const auto&... tiles) {
  using given = decltype(f(Value{}, Elements{}..., 0, 0));
  using floating = std::conditional_t<sizeof(Value) == sizeof(float), float, double>;
  using result = std::conditional_t<std::is_integral_v<Value> && std::is_floating_point_v<given>, floating, Value>;
  // In place, since a second accumulator would not fit in the registers.
  acc.transform([&](Value x, Elements... each, int row, int col)
                    MATHDX_LAMBDA { return detail::same_bits<Value>(static_cast<result>(f(x, each..., row, col))); },
                tiles...);
  if (is_any_outside) __builtin_trap();
  if constexpr (std::is_same_v<result, Value>) {
    acc.store(c);
  } else {
    detail::same_bits<decltype(acc.map([](Value) { return result{}; }))>(acc).store(c);
  }
}

}  // namespace mathdx::python
