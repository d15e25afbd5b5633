// The forward sample behind a C entry point, for compare.py.
#include "../../attention/forward.hpp"
#include "request.hpp"

namespace {

template <int Head, class T>
const char* run(const attention_request& r) {
  using namespace sample;
  const arrangement of_v = r.has_transposed_v != 0 ? col_major : row_major;
  return text_of(attend<Head>({.stream = r.stream}, r.problem(),
                              attention_tensors<T, __nv_bfloat16>{r.heads_of<const T>(r.q), r.heads_of<const T>(r.k),
                                                                  r.heads_of<const T>(r.v, of_v),
                                                                  r.heads_of<__nv_bfloat16>(r.o), r.lse, r.saved}));
}

}  // namespace

extern "C" const char* attention_forward(const attention_request* r) {
  if (r->is_fp8 != 0) return run<128, __nv_fp8_e4m3>(*r);
  return r->head == 64    ? run<64, __nv_bfloat16>(*r)
         : r->head == 128 ? run<128, __nv_bfloat16>(*r)
                          : run<256, __nv_bfloat16>(*r);
}
