// The backward sample behind a C entry point, for compare.py.
#include "../../attention/backward.hpp"
#include "request.hpp"

extern "C" std::size_t attention_scratch_floats(const attention_request* r) {
  return sample::backward_scratch_floats<128>(r->problem(), r->heads_of<__nv_bfloat16>(r->q));
}

extern "C" const char* attention_backward(const attention_request* request) {
  using namespace sample;
  using T = __nv_bfloat16;
  const attention_request& r = *request;
  const auto read = [&](void* data) { return r.heads_of<const T>(data); };
  const auto written = [&](void* data) { return r.heads_of<T>(data); };
  return text_of(attend_backward<128>(
      {.stream = r.stream}, r.problem(),
      attention_tensors<T>{read(r.q), read(r.k), read(r.v), written(r.o), r.lse, r.saved},
      attention_gradients<T>{read(r.d_o), written(r.d_q), written(r.d_k), written(r.d_v), r.scratch}));
}
