// What the second passes share: their types, and a thread's values.
#pragma once

#include <algorithm>

#include <mathdx/mathdx.hpp>

#include "pass_jobs.hpp"

namespace mathdx::detail::gemm {

// The type in which a second pass computes, and the precisions that it can read and write.
template <class Scale, precision... Parts>
struct finish_types {
  using scale = Scale;

  static bool has(format kind) { return ((kind == format{Parts, format_in<Scale>.complex}) || ...); }

  // Calls visit(pointer) with the type that `type` names. The host has checked it by `has`.
  template <class Visit>
  static MATHDX_DEVICE void with(precision type, const void* values, Visit visit) {
    ((type == Parts ? visit(static_cast<element<format{Parts, format_in<Scale>.complex}>*>(const_cast<void*>(values)))
                    : void()),
     ...);
  }
};

// make(types) for the types that have these formats, or nothing.
template <class Found, class Make>
Found find_for_types(format accumulator, format scale, std::initializer_list<format> others, Make make) {
  Found found{};
  const auto consider =
      [&]<class Scale, precision Sums, precision... Parts>(finish_types<Scale, Sums, Parts...> types) {
        const bool scales =
            accumulator == format{Sums, format_in<Scale>.complex} && std::is_integral_v<Scale> == (scale.part == i32);
        if (scales && std::ranges::all_of(others, types.has)) found = make(types);
      };
  consider(finish_types<float, f32, e4m3, e5m2, f16, bf16>{});
  consider(finish_types<double, f64>{});
  // Integer accumulators are scaled in 64 bits, since a float would round them before D does.
  consider(finish_types<long long, i32, i8>{});
  consider(finish_types<double, i32, i8, f16, bf16, f32>{});
  consider(finish_types<complex<float>, f32, f16>{});
  consider(finish_types<complex<double>, f64>{});
  return found;
}

// GELU's tanh form is x / (1 + exp(x (gelu_linear + gelu_cubic x x))).
inline constexpr double gelu_linear = -1.5957691216057308, gelu_cubic = -0.07135481627260025;

template <class Scale>
MATHDX_DEVICE Scale activated(Scale x, activation function) {
  if (function == activation::relu) return x < 0 ? 0 : x;
  // A finite numerator takes minus infinity to zero, and NaN passes by the denominator.
  return fmax(x, std::numeric_limits<Scale>::lowest()) /
         (1 + exp(x * (Scale(gelu_linear) + Scale(gelu_cubic) * x * x)));
}

// A thread's values in one row or column of D. They lie `Threads` apart, so that a warp's accesses coalesce.
template <class Types, int Threads>
struct finish_values {
  int batch, row, col, count;  // with groups, `batch` is the group
  bool along_row;
  typename Types::scale values[finish_run]{};

  // Calls visit(value, element) on each, with the matrix's element at its place.
  template <class Visit>
  MATHDX_DEVICE void beside(precision type, const void* data, long long first, long long step, Visit visit) {
    Types::with(type, data, [&](auto* typed) MATHDX_LAMBDA {
      MATHDX_UNROLL
      for (int i = 0; i < finish_run; ++i) visit(values[i], typed[first + lesser(i, count - 1) * step * Threads]);
    });
  }
  template <class Visit>
  MATHDX_DEVICE void beside(const raw_matrix& matrix, Visit visit) {
    const matrix_view<char>& m = matrix.view;
    beside(matrix.kind.part, m.data, offset_in(m, row, col, batch), along_row ? m.col_stride() : m.row_stride(), visit);
  }
  template <class Visit>
  MATHDX_DEVICE void beside_vector(precision type, const void* data, long long batch_stride, bool per_row,
                                   Visit visit) {
    beside(type, data, batch * batch_stride + (per_row ? row : col), per_row == along_row ? 0 : 1, visit);
  }
  MATHDX_DEVICE void scale_by(const scale_vector& scales, bool per_row) {
    if (scales.values == nullptr) return;
    beside_vector(f32, scales.values, scales.batch_stride, per_row,
                  [](auto& x, auto scale) { x *= convert<typename Types::scale>(scale); });
  }
  MATHDX_DEVICE void add_bias(const finish_job& job) {
    const epilogue& steps = job.steps;
    if (steps.axis == bias_axis::none) return;
    beside_vector(steps.bias_type, steps.bias, steps.bias_stride, steps.axis == bias_axis::per_row,
                  [](auto& x, auto bias) { x += convert<typename Types::scale>(bias); });
  }
};

// Over the lanes of a warp that lie multiples of `apart` from the caller's.
template <class T>
MATHDX_DEVICE T sum_of_lanes(T x, int apart) {
  for (; apart < warp_threads; apart *= 2) x += __shfl_xor_sync(all_lanes, x, apart);
  return x;
}

// Negative for a row before the first group or after the last.
MATHDX_DEVICE int group_of_row(const matrix_view<char>& m, int row) {
  int low = 0;
  auto high = static_cast<int>(m.group_count);
  if (row < m.row_offsets[low] || row >= m.row_offsets[high]) return -1;
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (m.row_offsets[middle] <= row ? low : high) = middle;
  }
  return low;
}

}  // namespace mathdx::detail::gemm
