// The C++ type that a user would store each precision in.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <type_traits>

#include <mathdx/mathdx.hpp>

namespace harness {

template <mathdx::precision Precision>
using real_type = __type_pack_element<static_cast<int>(Precision), __nv_fp8_e4m3, __nv_fp8_e5m2, __half, __nv_bfloat16,
                                      mathdx::tfloat32, float, double, std::int8_t, std::int16_t, std::int32_t,
                                      std::int64_t, std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float>;

template <mathdx::precision Precision, bool Complex>
using value_type = std::conditional_t<Complex, mathdx::complex<real_type<Precision>>, real_type<Precision>>;

}  // namespace harness
