// What prefill_rows.py passes to the entry points.
#pragma once

#include "../../attention/problem.hpp"

// Each tensor is sequences x heads x length x head.
struct attention_request {
  void *q, *k, *v, *o, *d_o, *d_q, *d_k, *d_v;
  float *lse, *saved, *scratch;
  cudaStream_t stream;
  int sequences, heads, length, head;
  int is_causal, is_fp8, has_transposed_v;

  sample::attention_problem problem() const {
    return {sequences, {heads, length}, {heads, length}, is_causal != 0 ? sample::causal : sample::window{}};
  }
  template <class T>
  mathdx::matrix_view<T> heads_of(void* data, mathdx::arrangement order = mathdx::row_major) const {
    return mathdx::matrix(static_cast<T*>(data), length, head, order).batched(sequences * heads, 1LL * length * head);
  }
};

// Null for a success. It lasts until the next call.
inline const char* text_of(const mathdx::status& result) {
  static std::string text;
  text = result.message();
  return result.ok() ? nullptr : text.c_str();
}
