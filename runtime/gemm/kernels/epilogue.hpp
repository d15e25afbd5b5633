// What the host tells a kernel about the work that follows the product.
#pragma once

#include <mathdx/layout/matrix.hpp>

namespace mathdx::detail::gemm {

enum class bias_axis : std::uint8_t { none, per_column, per_row };
enum class activation : std::uint8_t { none, relu, gelu, relu_gradient, gelu_gradient };

constexpr bool is_gradient(activation function) { return function >= activation::relu_gradient; }

// A double holds every value of every scale type.
struct factor {
  double re = 0, im = 0;

  constexpr bool operator==(const factor&) const = default;
};

// One value for each row of D, or for each column. Batches and groups that share it have a stride of zero.
struct scale_vector {
  const float* values = nullptr;
  long long batch_stride = 0;
};

// D = d_scale activation(alpha a_scale b_scale A B + beta c_scale C + bias). A null scale is one.
struct epilogue {
  // Tested on the host, so that a plain product reads nothing else.
  bool is_plain = true;
  bool reads_c = false;
  bias_axis axis = bias_axis::none;
  activation function = activation::none;
  precision bias_type = f32;
  factor alpha{1}, beta;
  // On the device, in place of those, where the accumulators are f32. Zeros there also drop the NaNs of their terms.
  const float* alpha_at = nullptr;
  const float* beta_at = nullptr;
  const void* bias = nullptr;
  long long bias_stride = 0;  // between batches or groups
  const float* a_scale = nullptr;
  const float* b_scale = nullptr;
  const float* c_scale = nullptr;
  const float* d_scale = nullptr;
  float* d_amax = nullptr;                  // the largest magnitude before d_scale. It holds zero at the start
  scale_vector row_scales{}, col_scales{};  // multiply A B too
  raw_matrix c{};
  matrix_view<float> sums{};  // if it has data, a kernel that can stores A B there, and does nothing else
};

// The bias of a kernel that stores `output`. Beside fp8 it may also be f16.
constexpr format fused_bias(format output) { return is_fp8(output.part) ? format{bf16} : output; }

#ifdef __CUDACC__
template <class T>
MATHDX_DEVICE T factor_as(factor x) {
  if constexpr (format_in<T>.complex) {
    return T(x.re, x.im);
  } else {
    return static_cast<T>(x.re);
  }
}

// Calls use<format>() with a type that the host has checked. Only an fp8 D leaves a choice.
template <format Output, class Use>
MATHDX_DEVICE void with_fused_bias(precision type, Use use) {
  if constexpr (is_fp8(Output.part)) {
    if (type == f16) return use.template operator()<format{f16}>();
  }
  use.template operator()<fused_bias(Output)>();
}

MATHDX_DEVICE float scale_at(const float* scale) { return scale == nullptr ? 1 : *scale; }
MATHDX_DEVICE float real_factor(factor given, const float* on_device) {
  return on_device == nullptr ? static_cast<float>(given.re) : *on_device;
}
#endif

}  // namespace mathdx::detail::gemm
