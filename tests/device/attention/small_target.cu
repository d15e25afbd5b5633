// Attention built for a target on which the usual tiles of wide heads do not fit.
#include "../../../samples/attention/forward.hpp"
#include "backward_cases.hpp"

namespace {

using namespace attention;
using brain = __nv_bfloat16;

DEVICE_TEST(small_target, forward_256) {
  for (const case_spec& spec : cases_for(256)) {
    const attention_case c(spec, mathdx::bf16, mathdx::bf16);
    if (support::expect_ok(sample::attend<256>({}, problem_of(c), tensors_of<brain>(c)))) c.check_forward();
  }
}

template <int Head>
mathdx::status run_backward(attention_case& c) {
  c.fill_forward();
  const device_matrix scratch = scratch_for<Head, brain>(c);
  mathdx::status launched =
      sample::attend_backward<Head>({}, problem_of(c), tensors_of<brain>(c), gradients_of<brain>(c, scratch));
  support::expect_finished();
  return launched;
}

DEVICE_TEST(small_target, backward_128) {
  for (const case_spec& spec : cases_for(128)) {
    attention_case c(spec, mathdx::bf16, mathdx::bf16);
    if (support::expect_ok(run_backward<128>(c))) c.check_backward();
  }
}

DEVICE_TEST(small_target, backward_256_is_refused) {
  attention_case c({.queries = {4}, .keys = {6}, .size = 256}, mathdx::bf16, mathdx::bf16);
  support::expect_contains(run_backward<256>(c).message(), "it serves up to 128");
}

}  // namespace
