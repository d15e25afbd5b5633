// The library's own state. Unloading frees it. The end of the process does not, so that calls at exit work.
#pragma once

#include <memory>

namespace mathdx::detail::gemm {

void keep_until_unload(std::shared_ptr<const void> state);

template <class T>
T& until_unload(T* state) {
  keep_until_unload(std::shared_ptr<const T>(state));
  return *state;
}

}  // namespace mathdx::detail::gemm
