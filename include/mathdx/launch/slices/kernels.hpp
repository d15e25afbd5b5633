// The kernels that `launch` queues before one whose pipeline has `mantissa_bits`.
#pragma once

#include <mathdx/launch/describe_kernel.hpp>
#include <mathdx/launch/slices/cut.hpp>
#include <mathdx/launch/slices/join.hpp>
#include <mathdx/launch/slices/multiply.hpp>

namespace mathdx::detail {

template <auto Kernel, class Stored>
slice_kernels::of_input input_kernels() {
  if constexpr (format_in<Stored>.complex) {
    return {};  // the kernel's use of the pipeline has drawn an error
  } else {
    return {reinterpret_cast<const void*>(&measure_lines<format_in<Stored>>),
            reinterpret_cast<const void*>(&cut_lines<format_in<Stored>>)};
  }
}

// `Kernel` makes the linker keep the copy from a file that has code for the same architectures.
template <auto Kernel, class A, class B, precision Byte = i8, class Verdict = verdict_job, class Join = join_job>
slice_kernels find_slice_kernels() {
  return {{input_kernels<Kernel, A>(), input_kernels<Kernel, B>()},
          describe_with<multiply_slices<Byte>, typename slice_product<Byte>::products>(),
          reinterpret_cast<const void*>(&give_verdict<Verdict>),
          reinterpret_cast<const void*>(&join_slices<Join>)};
}

}  // namespace mathdx::detail
