// Attention's forward pass on fp8, whose weights chain into the second product as bytes.
#include "forward_cases.hpp"

namespace {

using namespace attention;

DEVICE_TEST(attention, fp8) {
  using T = __nv_fp8_e4m3;
  // sm_89 has too little shared memory for more stages, and gives way.
  for (case_spec spec : cases_for(128)) {
    for (const mathdx::arrangement order : {mathdx::row_major, mathdx::col_major}) {
      spec.of_v = order;
      spec.scale = 0.0625F;
      check_forward<sample::usual_forward_tiles<T, 128>, T, __nv_bfloat16>(spec);
    }
  }
}

}  // namespace
