// What a backward pass takes beside the forward pass's tensors.
#pragma once

#include "../../../samples/attention/backward.hpp"
#include "cases.hpp"

namespace attention {

template <class T>
sample::attention_gradients<T> gradients_of(const attention_case& c, const device_matrix& scratch) {
  return {view_of<T>(c.d_o), view_of<T>(c.d_q), view_of<T>(c.d_k), view_of<T>(c.d_v), scratch.data<float>()};
}

template <int Head, class T>
device_matrix scratch_for(const attention_case& c) {
  const auto floats = sample::backward_scratch_floats<Head>(problem_of(c), view_of<T>(c.q));
  return device_matrix({mathdx::f32, 1, static_cast<index_t>(floats)});
}

}  // namespace attention
