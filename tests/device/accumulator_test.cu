// The operations of accumulators and fragments.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor whole_tile{
    .size = {64, 16, 16}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};
// Some threads hold no element, and others hold some beyond the edge.
constexpr descriptor ragged_tile{.size = {19, 11, 16},
                                 .precision = {f16, f16, f32},
                                 .arrangement = {row_major, col_major, col_major},
                                 .block_size = 176};

enum class operation : std::uint8_t {
  load_and_add,
  clear,
  transform,
  transform_with_position,
  as_half,
  by_index,
  partition_like_c,
  partition_and_copy,
  copy_fragment,
  fragment_like,
};

template <class Accumulator, class Tensor>
__device__ void add_by_index(const Accumulator& acc, Tensor c) {
  const auto results = acc.get_results();
  if (!acc.is_thread_active()) return;
  for (int i = 0; i < results.size(); ++i) {
    if (acc.is_predicated() && !acc.is_index_in_bounds(i)) continue;
    const auto at = acc.map_fragment_index(i);
    atomicAdd(&c(at.row, at.col), results[i]);  // so that an element with two owners shows
  }
}

template <class Accumulator, class Tensor>
__device__ void add_through_partition(const Accumulator& acc, Tensor c) {
  const auto results = acc.get_results();
  auto mine = acc.partition_like_C(c);
  for (int i = 0; i < results.size(); ++i) {
    if (acc.is_thread_active() && acc.is_index_in_bounds(i)) mine[i] += results[i];
  }
}

// One kernel for all, chosen at run time, because each kernel costs compile time.
template <descriptor D>
[[mathdx::matmul(mm, D)]]
__global__ void operate(operation what, const __half* a, const __half* b, float* c, int* calls) {
  const auto [sa, sb] = mm.shared();
  const auto gc = make_tensor(c, mm.get_layout_gmem_c());
  load_operands(mm, a, b, sa, sb);
  auto acc = mm.get_accumulator();
  if (what == operation::load_and_add || what == operation::clear) acc.load(gc);
  if (what == operation::clear) acc.clear();
  mm.execute(sa, sb, acc);

  auto fragment = acc.make_empty_fragment();
  switch (what) {
    case operation::load_and_add:
    case operation::clear: break;
    case operation::transform: acc.transform([](float x) { return x * x; }); break;
    case operation::transform_with_position:
      acc.transform([&](float x, int row, int col) {
        atomicAdd(calls, 1);
        return x + static_cast<float>((1000 * row) + (50000 * col));
      });
      break;
    case operation::as_half:
      acc.transform([](float x) { return x + 4000; });
      return copy_fragment(acc.template as<__half>(), gc);
    case operation::by_index: return add_by_index(acc, gc);
    case operation::partition_like_c: return add_through_partition(acc, gc);
    case operation::partition_and_copy:
      acc.partition_and_copy(gc, fragment);
      axpby(2.0F, acc.get_results(), -3.0F, fragment);
      return acc.partition_and_copy(fragment, gc);
    case operation::copy_fragment:
      copy_fragment(gc, fragment, 4);
      mm.execute(sa, sb, fragment);
      return copy_fragment(fragment, gc, 16);
    case operation::fragment_like: {
      auto wide = make_fragment_like<double>(fragment);
      const auto results = acc.get_results();
      for (int i = 0; i < wide.size(); ++i) wide[i] = -static_cast<double>(results[i]);
      return copy_fragment(wide, gc);
    }
  }
  acc.store(gc);
}

template <descriptor D, class Reference>
void check_on(operation what, Reference reference) {
  const support::trace about(D.size.m == whole_tile.size.m ? "the whole tile" : "the ragged tile");
  const tile_problem p(D);
  device_matrix calls({i32, 1, 1});
  calls.fill(host_matrix(1, 1));
  expect_ok(launch<operate<D>>({}, what, p.a.data<__half>(), p.b.data<__half>(), p.c.data<float>(), calls.data<int>()));
  const host_matrix old = p.c.values();
  p.c.expect_matches(p.product().map([&](number sum, position at) { return reference(sum.re, old[at].re, at); }));
  expect_equal(static_cast<long long>(calls.read()[{}].re),
               what == operation::transform_with_position ? D.size.m * D.size.n : 0, "the number of calls");
}

// `reference` takes an element of A B, the old element of C and their position.
void check(operation what, support::real (*reference)(support::real, support::real, position)) {
  check_on<whole_tile>(what, reference);
  check_on<ragged_tile>(what, reference);
}

support::real sum_plus_old(support::real sum, support::real old, position /*at*/) { return sum + old; }

DEVICE_TEST(accumulator, load_then_add) { check(operation::load_and_add, sum_plus_old); }

DEVICE_TEST(accumulator, clear) {
  check(operation::clear, [](auto sum, auto, position) { return sum; });
}

DEVICE_TEST(accumulator, transform) {
  check(operation::transform, [](auto sum, auto, position) { return sum * sum; });
}

DEVICE_TEST(accumulator, transform_sees_each_position_once) {
  check(operation::transform_with_position,
        [](auto sum, auto, position at) { return sum + (1000 * at.row) + (50000 * at.col); });
}

DEVICE_TEST(accumulator, as_rounds_to_nearest_even) {
  check(operation::as_half, [](auto sum, auto, position) { return support::round_to(f16, sum + 4000); });
}

DEVICE_TEST(accumulator, each_element_has_one_owner) { check(operation::by_index, sum_plus_old); }
DEVICE_TEST(accumulator, partition_like_c) { check(operation::partition_like_c, sum_plus_old); }

DEVICE_TEST(fragment, partition_and_copy_both_ways) {
  check(operation::partition_and_copy, [](auto sum, auto old, position) { return (2 * sum) - (3 * old); });
}

DEVICE_TEST(fragment, copy_fragment_both_ways) { check(operation::copy_fragment, sum_plus_old); }

DEVICE_TEST(fragment, of_another_type) {
  check(operation::fragment_like, [](auto sum, auto, position) { return -sum; });
}

[[mathdx::matmul(mm, whole_tile, {.precision = f16})]]
__global__ void offset_and_back(const __half* a, const __half* b, __half* c) {
  const auto [sa, sb] = mm.shared();
  const auto gc = make_tensor(c, mm.get_layout_gmem_c());
  load_operands(mm, a, b, sa, sb);
  auto acc = mm.suggest_accumulator();
  acc.transform([](float x) { return x + 1e6F; });
  mm.execute(sa, sb, acc);
  acc.transform([](float x) { return x - 1e6F; });
  acc.store(gc);
}

DEVICE_TEST(accumulator, transform_sees_the_unrounded_sum) {
  const tile_problem p(matmul_of<offset_and_back>::description);
  expect_ok(launch<offset_and_back>({}, p.a.data<__half>(), p.b.data<__half>(), p.c.data<__half>()));
  p.expect_gemm(1, 0);
}

}  // namespace
