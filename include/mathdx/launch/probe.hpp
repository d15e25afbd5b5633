// The probes of <mathdx/abi/kernel_flags.hpp>.
#pragma once

#include <mathdx/abi/kernel_flags.hpp>
#include <mathdx/kernel/attribute.hpp>
#include <mathdx/stream/pipeline.hpp>

namespace mathdx::detail {

template <auto Kernel>
constexpr unsigned probe_bound(int word) {
  unsigned bits = word == 0 && target != generic_form(target) ? specific_target : 0U;
#ifdef MATHDX_LOWERED
  if constexpr (has_body_facts<Kernel>) bits |= bound_body_facts(kernel_key<Kernel>{}) >> (word * probe_bits);
#endif
  return 1 + bits % (1U << probe_bits);
}

#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1407  // that a static kernel's probe needs no visibility
#endif
// Each kernel has its own, because files may be compiled for different architectures. The plugin adds to the bound.
template <auto Kernel, int Word>
#if defined(__clang__) && defined(__CUDA_ARCH__)
[[clang::annotate("mathdx probe", Kernel, Word)]]
#endif
MATHDX_OPERATION("probe")
MATHDX_UNSHARED __global__ void __launch_bounds__(probe_bound<Kernel>(Word)) probe() {}
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

template <auto Kernel, class... Params>
const void* probe_of_views(void (* /*kernel*/)(Params...)) {
  if constexpr ((any_pipeline<Params> || ...) && ((is_matrix_view<Params> || any_view<Params>) || ...)) {
    return reinterpret_cast<const void*>(&probe<Kernel, 1>);
  } else {
    return nullptr;
  }
}

}  // namespace mathdx::detail
