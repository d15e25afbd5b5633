// acc += A B for a stage with scales or packed values, by the back end that suits it.
#pragma once

#include <mathdx/matmul/views/few_rows.hpp>
#include <mathdx/matmul/views/scaled_sums.hpp>

namespace mathdx::detail {

template <class Op, int Input = 1, class Values, class... More>
MATHDX_DEVICE void multiply_each(char* stage, stage_reader who, unsigned thread, Values& values, More&... more) {
  if constexpr (!Op::plan.unpacks()) {
    multiply_scaled<Op, Op::math, Input>(stage, who, thread, values);
  } else {
    using view = typename Op::form_type::packed_view;
    using few_rows = few_rows_product<Op, Op::math, view, Input>;
    if constexpr (few_rows::is_possible) {
      few_rows(stage, who).add_to(values.values);
    } else {
      multiply_unpacked<Op, Op::math, view, Input>(stage, who, values);
    }
  }
  if constexpr (sizeof...(More) > 0) multiply_each<Op, Input + 1>(stage, who, thread, more...);
}

// After the last step. Sums of decoded values count in a part of a unit until then, so that no scale overflows.
template <class Op, class Values>
MATHDX_DEVICE void make_sums_whole(Values& values) {
  using view = typename Op::form_type::packed_view;
  using few_rows = few_rows_product<Op, Op::math, view, 1>;
  MATHDX_UNROLL
  for (auto& value : values.values) {
    if constexpr (few_rows::is_possible) {
      value = few_rows::finished(value);
    } else {
      value /= decoder_for<Op, view, (Op::math.swaps ? 1 : 0)>::unit;
    }
  }
}

}  // namespace mathdx::detail
