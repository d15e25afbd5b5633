// Fills in a formed_kernel.
#pragma once

#include <cuda_bf16.h>

#include <mathdx/mathdx.hpp>

#include "kernel.hpp"

namespace bench {

using namespace mathdx;

template <arrangement A, arrangement B>
[[mathdx::matmul(mm, {.precision = {bf16, bf16, f32}, .arrangement = {A, B, row_major}, .with_pipeline = true})]]
__global__ void linear(device_pipeline<__nv_bfloat16> p, const float* bias) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int /*row*/, int col) { return x + bias[col] <= 0 ? 0 : x + bias[col]; });
    acc.store(tile.c());
  });
}

template <auto Kernel, class Input, class Output>
struct kernel_calls {
  static formed_kernel all() { return {queue, list, facts}; }

 private:
  static void require_ok(const status& result) {
    if (!result.ok()) throw std::runtime_error(result.message());
  }

  static auto pipeline_of(const problem& task, const pointers& on) {
    const auto [m, n, k] = task.size;
    return make_pipeline(matrix(static_cast<const Input*>(on.a), m, k, task.a_row_major ? row_major : col_major),
                         matrix(static_cast<const Input*>(on.b), k, n, task.b_row_major ? row_major : col_major),
                         matrix(static_cast<Output*>(on.c), m, n, row_major));
  }

  static const detail::kernel_facts& facts() {
    const detail::kernel_facts* found = nullptr;
    require_ok(detail::find_kernel(detail::describe_kernel<Kernel>(), found));
    return *found;
  }

  static void queue(const problem& task, const pointers& on, cudaStream_t stream, const pipeline_choices* choices) {
    auto p = pipeline_of(task, on);
    const auto* bias = static_cast<const float*>(on.bias);
    if (choices == nullptr) return require_ok(launch<Kernel>({.stream = stream}, p, bias));
    void* addresses[] = {&p, static_cast<void*>(&bias)};
    const detail::argument described = detail::describe_argument<Kernel, 0>(p);
    detail::workspace memory(facts().device, stream);
    require_ok(detail::launch_as_chosen(facts(), {.stream = stream}, addresses, {&described, 1}, {*choices}, memory));
  }

  static std::vector<candidate> list(const problem& task, const pointers& on) {
    auto p = pipeline_of(task, on);
    const detail::argument described = detail::describe_argument<Kernel, 0>(p);
    std::vector<candidate> found;
    require_ok(detail::list_launches(facts(), {}, {&described, 1}, found));
    return found;
  }
};

template <arrangement A>
formed_kernel linear_kernel(bool b_row_major) {
  return b_row_major ? kernel_calls<linear<A, row_major>, __nv_bfloat16, __nv_bfloat16>::all()
                     : kernel_calls<linear<A, col_major>, __nv_bfloat16, __nv_bfloat16>::all();
}

}  // namespace bench
