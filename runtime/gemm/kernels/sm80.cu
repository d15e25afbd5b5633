// The kernels for every GPU but sm_90. Their stages fit the 99 KiB of shared memory that the smallest one has.
#include "product.hpp"

namespace mathdx::detail::gemm {
namespace {

constexpr descriptor real{.sm = sm_80, .pipeline_depth = 3};

template <precision P>
void add_half(kernel_list& list) {
  add<real, {.size = {128, 128, 64}, .precision = P}>(list);
  add<real, {.size = {64, 16, 128}, .precision = P, .arrangement = {row_major, col_major, col_major}}>(list);
  add<real, {.size = {128, 64, 64}, .precision = {P, P, f32}}>(list);
}

}  // namespace

void add_sm80(kernel_list& list) {
  add_half<bf16>(list);
  add_half<f16>(list);
  add<real, {.size = {128, 64, 128}, .precision = {i8, i8, i32}}>(list);
  add<real, {.size = {128, 64, 32}, .precision = {tf32, tf32, f32}}>(list);
  add<real, {.size = {128, 64, 16}, .precision = f32}>(list);
  add<real, {.size = {64, 64, 16}, .precision = f64}>(list);

  constexpr descriptor pairs = merge(real, {.data_type = data_type::complex});
  add<pairs, {.size = {64, 64, 32}, .precision = f16}>(list);
  add<pairs, {.size = {64, 64, 16}, .precision = f32}>(list);
  add<pairs, {.size = {64, 32, 16}, .precision = f64}>(list);
}

}  // namespace mathdx::detail::gemm
