// Turns a descriptor and some shapes into rows of the benchmark.
#pragma once

#include <initializer_list>
#include <mathdx/mathdx.hpp>
#include <stdexcept>
#include <string>

#include "harness/row.hpp"

namespace bench {

inline void require(const mathdx::status& result) {
  if (!result.ok()) throw std::runtime_error(result.message());
}

constexpr format format_of(mathdx::precision value) {
  switch (value) {
    case mathdx::e4m3: return format::e4m3;
    case mathdx::f16: return format::f16;
    case mathdx::bf16: return format::bf16;
    case mathdx::tf32: return format::tf32;
    case mathdx::tf32x3:
    case mathdx::f32: return format::f32;
    case mathdx::f64: return format::f64;
    case mathdx::i8: return format::i8;
    case mathdx::i32: return format::i32;
    default: throw std::invalid_argument("the benchmark has no reference for this precision");
  }
}

// C is stored in its precision.
constexpr problem problem_of(const mathdx::descriptor& product, shape size, epilogue last = epilogue::none) {
  return {.size = size,
          .input = format_of(product.precision.a),
          .output = format_of(product.precision.c),
          .complex = product.data_type.value == mathdx::data_type::complex,
          .a_row_major = product.arrangement.a == mathdx::row_major,
          .b_row_major = product.arrangement.b == mathdx::row_major,
          .fast_accumulation = product.fast_accumulation,
          .epilogue = last};
}

// The tile and whichever tuning keys were given.
inline std::string kernel_name(const mathdx::descriptor& product) {
  using std::to_string;
  std::string name = to_string(product.size.m) + "x" + to_string(product.size.n) + "x" + to_string(product.size.k);
  if (product.block_size.given()) name += " t" + to_string(product.block_size.value);
  if (product.pipeline_depth.given()) name += " d" + to_string(product.pipeline_depth.value);
  if (product.cluster.given()) name += " c" + to_string(product.cluster.m) + "x" + to_string(product.cluster.n);
  if (product.schedule.given()) name += product.schedule.value == mathdx::ping_pong ? " ping_pong" : " cooperative";
  if (product.split_k.given()) name += " split" + to_string(product.split_k.value);
  return name;
}

template <class Input, class Output>
auto pipeline_of(const problem& task, const operands& on) {
  using mathdx::col_major;
  using mathdx::row_major;
  const auto [m, n, k] = task.size;
  return mathdx::make_pipeline(mathdx::matrix(on.a.get<Input>(), m, k, task.a_row_major ? row_major : col_major),
                               mathdx::matrix(on.b.get<Input>(), k, n, task.b_row_major ? row_major : col_major),
                               mathdx::matrix(on.c.get<Output>(), m, n, row_major));
}

// Adds a row. `launch_on` takes the problem and its operands.
template <class Launch>
void add_row(const problem& full_size, const std::string& kernel, Launch launch_on) {
  all_rows().push_back({to_string(full_size), kernel, [=](effort level) {
                          problem task = full_size;
                          if (level == effort::smoke) task.size = shrunk(task.size);
                          return measure_beside_baselines(
                              task, [&](const operands& on) { launch_on(task, on); }, level);
                        }});
}

template <mathdx::descriptor Product>
using input_of = typename mathdx::matmul_type<Product>::a_value_type;
template <mathdx::descriptor Product>
using output_of = typename mathdx::matmul_type<Product>::c_value_type;

template <mathdx::descriptor Product, class Input, class Output>
[[mathdx::matmul(mm, Product)]] __global__ void plain_product(mathdx::device_pipeline<Input, Input, Output> p) {
  mm.for_each_tile(p, [](auto& acc, auto tile) { acc.store(tile.c()); });
}

// What every pipelined row has unless it says otherwise.
inline constexpr mathdx::descriptor pipelined{.arrangement = {mathdx::row_major, mathdx::col_major, mathdx::row_major},
                                              .with_pipeline = true};

// One kernel, and a row for each shape. The keys of `Variant` go in the descriptor's order.
template <mathdx::descriptor Family, mathdx::descriptor Variant>
void add_product(std::initializer_list<shape> sizes) {
  static constexpr mathdx::descriptor product = mathdx::merge(pipelined, Family, Variant);
  using input = input_of<product>;
  using output = output_of<product>;
  for (const shape size : sizes) {
    add_row(problem_of(product, size), kernel_name(product), [](const problem& task, const operands& on) {
      require(mathdx::launch<plain_product<product, input, output>>({}, pipeline_of<input, output>(task, on)));
    });
  }
}

}  // namespace bench
