// Rows that time a loop of `execute` on tiles that stay in shared memory, with every multiprocessor busy.
#pragma once

#include "family.hpp"

namespace bench {

// Block i computes `repeats` times the product of A's i-th tile and B.
template <mathdx::descriptor Product, class Input, class Output>
[[mathdx::matmul(mm, Product)]] __global__ void repeated_product(const Input* a, const Input* b, Output* c,
                                                                 int repeats) {
  const size_t tile = blockIdx.x;
  auto [sa, sb] = mm.shared();
  mathdx::copy(mathdx::make_tensor(a + tile * mm.m * mm.k, mm.get_layout_gmem_a()), sa);
  mathdx::copy(mathdx::make_tensor(b, mm.get_layout_gmem_b()), sb);
  mathdx::copy_wait();
  auto acc = mm.suggest_accumulator();
  for (int i = 0; i < repeats; ++i) mm.execute(sa, sb, acc);
  acc.store(mathdx::make_tensor(c + tile * mm.m * mm.n, mm.get_layout_gmem_c()));
}

template <mathdx::descriptor Product>
void add_layout(const char* layouts, int timed_repeats) {
  static constexpr shape tile{Product.size.m, Product.size.n, Product.size.k};
  const auto launcher = [](const problem& task) -> runner {
    return [task](const operands& on) {
      using input = input_of<Product>;
      using output = output_of<Product>;
      require(mathdx::launch<repeated_product<Product, input, output>>({.grid = task.size.m / tile.m},
                                                                       on.a.get<const input>(), on.b.get<const input>(),
                                                                       on.c.get<output>(), task.repeats));
    };
  };
  const auto measure = [=](effort level) {
    // Twelve blocks for each multiprocessor make whole waves at the usual occupancies.
    const int blocks = level == effort::smoke ? 1 : 12 * device_attribute(cudaDevAttrMultiProcessorCount);
    problem task = problem_of(Product, {blocks * tile.m, tile.n, tile.k});
    task.repeats = 3;  // over many more, the error bound would accept anything
    check(task, launcher(task));
    task.repeats = timed_repeats;
    return measure_alone(task, launcher(task), level);
  };
  all_rows().push_back({"resident " + to_string(problem_of(Product, tile)), kernel_name(Product) + layouts, measure});
}

// A row with suggested layouts and a row with plain ones. `repeats` should make the copies negligible.
template <mathdx::descriptor Variant>
void add_shared_tiles(int repeats) {
  static constexpr mathdx::descriptor base{.arrangement = pipelined.arrangement, .static_block_dim = true};
  static constexpr mathdx::descriptor packed{.leading_dimension = {Variant.size.k, Variant.size.k, Variant.size.n}};
  add_layout<mathdx::merge(base, Variant)>(" suggested", repeats);
  add_layout<mathdx::merge(base, Variant, packed)>(" plain", repeats);
}

}  // namespace bench
