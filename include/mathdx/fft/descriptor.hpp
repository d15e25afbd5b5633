// What the user says about an FFT. This is the only list of its keys.
#pragma once

#include <mathdx/core/merge.hpp>

namespace mathdx {

// Which direction divides by n. With `both`, each divides by its root.
enum class fft_scaling : std::uint8_t { inverse, neither, both };

struct fft_descriptor {
  detail::scalar_key<"size", detail::number> size{};
  detail::scalar_key<"precision", mathdx::precision> precision{};
  detail::scalar_key<"data_type", mathdx::data_type> data_type{};
  detail::scalar_key<"arrangement", mathdx::arrangement> arrangement{};
  detail::scalar_key<"signals_per_block", detail::number, detail::spellings{.suggested = true}> signals_per_block{};
  detail::scalar_key<"elements_per_thread", detail::number, detail::spellings{.suggested = true}> elements_per_thread{};
  detail::scalar_key<"scaling", fft_scaling> scaling{};
  detail::tuple_key<"block_dim", xyz, detail::number, detail::spellings{.suggested = true, .trailing_ones = true}>
      block_dim{};
  detail::scalar_key<"block_size", detail::number, detail::spellings{.suggested = true}> block_size{};
  detail::scalar_key<"static_block_dim", bool> static_block_dim{};
  detail::scalar_key<"execution", execution_scope> execution{};
  detail::scalar_key<"sm", architecture> sm{};
};

template <>
inline constexpr bool detail::merges_by_first_part<fft_descriptor> = true;

}  // namespace mathdx

#ifdef __NVCC__
// In the host stub of a kernel template that takes a descriptor, nvcc calls the type by its mangled name.
using _ZN6mathdx14fft_descriptorE = mathdx::fft_descriptor;
#endif
