// What the tests of views share: a product of any two operands, checked in every way that it could be launched.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "device/forms/kernels.hpp"
#include "model.hpp"

namespace views {

using namespace mathdx;
using pipelines::ways;
using support::expect;
using brain = __nv_bfloat16;

constexpr descriptor usual{
    .precision = {bf16, bf16, f32}, .arrangement = {row_major, col_major, row_major}, .with_pipeline = true};
constexpr descriptor small_tile = merge(usual, {.size = {64, 48, 64}});
constexpr descriptor two_forms = merge(usual, {.forms = {tile_form(128, 48, 64), tile_form(16, 64, 128)}});

template <descriptor D, class Pipeline>
[[mathdx::matmul(mm, D)]] __global__ void product(Pipeline p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

template <descriptor D>
using result_type = c_value_t<matmul_type<D>{}>;

template <descriptor D>
device_matrix result_for(const host_matrix& expected) {
  return device_matrix({.type = D.precision.c,
                        .rows = expected.rows(),
                        .cols = expected.cols(),
                        .arrangement = D.arrangement.c,
                        .batches = expected.batches(),
                        .complex = detail::is_complex(D)});
}

// Returns the message of a plain launch, which names any slower way.
template <descriptor D, class Make>
std::string check_pipeline(ways& ran, const host_matrix& expected, Make make) {
  const device_matrix c = result_for<D>(expected);
  const auto p = make(pipelines::view_of<result_type<D>>(c));
  constexpr auto kernel = product<D, std::remove_const_t<decltype(p)>>;
  const auto check = pipelines::check_of({{c, expected}});
  const status launched = launch<kernel>({}, p);
  if (!support::expect_ok(launched)) return "";
  check();
  pipelines::launch_each_way<kernel>(ran, {.multiprocessors = 4}, check, p);
  return launched.message();
}

template <descriptor D, class A, class B>
std::string check_product(ways& ran, const A& a, const B& b) {
  return check_pipeline<D>(ran, support::multiply(a.values, b.values),
                           [&](auto c) { return make_pipeline(a.view, b.view, c); });
}

template <descriptor D, class A, class B>
std::string check_product(const A& a, const B& b) {
  ways ran;
  return check_product<D>(ran, a, b);
}

template <descriptor D, class A, class B>
std::string check_groups(A a, const B& b, const std::vector<int>& offsets) {
  ways ran;
  const int* const on_device = a.keep(offsets);
  const auto count = static_cast<index_t>(offsets.size()) - 1;
  return check_pipeline<D>(ran, grouped_product(a.values, b.values, offsets), [&](auto c) {
    return make_pipeline(a.view.grouped(count, on_device), b.view, c.grouped(count, on_device));
  });
}

inline void expect_fast(const std::string& message, support::location where = support::location::current()) {
  expect(message.empty(), message, where);
}

inline void expect_refused(const status& result, const std::string& cause,
                           support::location where = support::location::current()) {
  expect(result.code() == status_code::invalid_argument, "the launch was not refused", where);
  support::expect_contains(result.message(), cause, where);
}

}  // namespace views
