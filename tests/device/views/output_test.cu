// Views as a pipeline's C and in tile.of: scattered rows and columns, and pages.
#include <functional>

#include "device/pipeline/gemm_kernel.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;

struct device_ints : device_matrix {
  device_ints(index_t rows, index_t cols, const std::function<index_t(position)>& value_at)
      : device_matrix({i32, rows, cols}), host(host_matrix(rows, cols).map([&](number, position at) {
          return static_cast<support::real>(value_at(at));
        })) {
    fill(host);
  }
  index_t operator()(index_t row, index_t col) const { return static_cast<index_t>(host[{row, col}].re); }

  host_matrix host;
};

// Every seventh is outside `bound`. The others differ, unless there are more than `bound`.
struct indices : device_ints {
  indices(index_t count, index_t bound)
      : device_ints(1, count, [=](position at) {
          return at.col % 7 != 3 ? (at.col * 37 + 5) % bound : at.col % 2 == 0 ? -1 : bound;
        }) {}
  index_t operator[](index_t nth) const { return (*this)(0, nth); }
};

bool is_inside(const host_matrix& m, position at) {
  return at.row >= 0 && at.row < m.rows() && at.col >= 0 && at.col < m.cols();
}

using place_map = std::function<position(position)>;

host_matrix gathered(const host_matrix& shape, const host_matrix& from, const place_map& place_of) {
  return shape.map([&](number, position at) { return is_inside(from, place_of(at)) ? from[place_of(at)] : number{}; });
}

host_matrix scattered(const host_matrix& values, host_matrix into, const place_map& place_of, bool adds = false) {
  values.for_each_position([&](position at) {
    const position to = place_of(at);
    if (is_inside(into, to)) into[to] = adds ? into[to] + values[at] : values[at];
  });
  return into;
}

template <class Pipeline>
[[mathdx::matmul(mm, pipelined<descriptor{.forms = {tile_form(128, 32, 64), tile_form(16, 64, 64)}}>)]]
__global__ void experts(Pipeline p, const int* weight) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([&](float x, int row, int) { return x * weight[row]; });
    acc.store(tile.c(), combine::add);
  });
}

DEVICE_TEST(view_output, adds_the_rows_of_groups) {
  constexpr index_t k = 8, groups = 3, tokens = 61;
  for (const auto [pairs, n, offset] : {mnk<index_t>{300, 104, 0}, {300, 75, 0}, {150, 40, 1}, {11, 136, 0}}) {
    const index_t cut = pairs * 2 / 3;
    const device_ints offsets(1, groups + 1, [&](position at) { return at.col == 0 ? 0 : at.col < 3 ? cut : pairs; });
    const device_ints weight(1, pairs, [](position at) { return at.col % 3 + 1; });
    const indices token_of(pairs, tokens);
    device_matrix a({f16, pairs, k}),
        b({.type = f16, .rows = k, .cols = n, .arrangement = col_major, .batches = groups});
    device_matrix y({.type = f16, .rows = tokens, .cols = n, .ld = 144, .offset = offset});
    a.fill_integers(1), b.fill_integers(2), y.fill_integers(3);
    auto p =
        make_pipeline(view_of<const __half>(a).grouped(groups, offsets.data<int>()), view_of<const __half>(b),
                      view_of<__half>(y).rows_at(token_of.data<int>(), pairs).grouped(groups, offsets.data<int>()));
    expect_ok(launch<experts<decltype(p)>>({}, p, weight.data<int>()));
    const host_matrix all = multiply(a.values(), b.values());
    const host_matrix own = host_matrix(pairs, n).map(
        [&](number, position at) { return all[{at.row, at.col, at.row < cut ? 0 : 2}] * weight(0, at.row); });
    y.expect_matches(scattered(own, y.values(), [&](position at) { return position{token_of[at.row], at.col}; }, true));
  }
}

constexpr descriptor small_tile = pipelined<descriptor{.size = {64, 16, 16}}>;

template <class Pipeline, class Residual, class Second, class Copied>
[[mathdx::matmul(mm, small_tile)]]
__global__ void every_call(Pipeline p, Residual residual, Second second, Copied copied, matrix_view<float> seen) {
  __shared__ alignas(16) float memory[64 * 16];
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, __half r) { return x + __half2float(r); }, tile.of(residual));
    acc.axpby(1.0F, 2.0F, tile.c());
    acc.load(tile.c());
    slice_cols<8, 8>(acc).store(get_tile(tile.of(second), make_layout<64, 8>(), 0, 1));
    const auto staged = make_tensor(memory, make_layout<16, 64, col_major>());
    tile.copy(transpose_view(tile.of(residual)), staged);
    tile.copy_wait();
    tile.copy(transpose_view(staged), tile.of(copied));
    tile.copy_wait();
    if (tile.thread_rank() < 64) tile.of(seen)(tile.thread_rank(), 0) = tile.of(residual)(tile.thread_rank(), 0);
  });
}

DEVICE_TEST(view_output, pages_and_every_call) {
  constexpr index_t sequences = 3, page = 24, pages = 4, m = page * pages, n = 40, pool_rows = 13 * page;
  const device_ints table(sequences, pages, [](position at) {
    return at.row == 1 && at.col == 1 ? -1 : (at.row * pages + at.col) * 5 % 13;
  });
  const device_ints lengths(1, sequences, [](position at) { return at.col == 0 ? m : at.col == 1 ? 71 : 0; });
  const indices row_of(m, 101), col_of(n, 43);
  const place_map in_pages = [&](position at) {
    const index_t nth = at.row < lengths(0, at.batch) ? table(at.batch, at.row / page) : -1;
    return position{nth < 0 ? -1 : nth * page + at.row % page, at.col};
  };
  const place_map in_rows = [&](position at) { return position{row_of[at.row], at.col, at.batch}; };
  const place_map in_both = [&](position at) { return position{row_of[at.row], col_of[at.col], at.batch}; };

  const gemm_matrices on(small_tile, {f16, f16, f32}, {.m = m, .n = n, .k = 8, .batches = sequences});
  device_matrix pool({f32, pool_rows, n}), residual({f16, 101, n});
  const device_matrix second({.type = f16, .rows = 101, .cols = 43, .arrangement = col_major, .batches = sequences});
  const device_matrix copied({f32, pool_rows, n});
  pool.fill_integers(4), residual.fill_integers(5);
  const auto paged = [&](const device_matrix& stored) {
    return view_of<float>(stored).paged(view_of<const int>(table), page, lengths.data<int>());
  };
  auto p = make_pipeline(view_of<const __half>(on.a), view_of<const __half>(on.b), paged(pool));
  const auto gather = view_of<const __half>(residual).rows_at(row_of.data<int>(), m);
  const auto both = view_of<__half>(second).rows_at(row_of.data<int>(), m).cols_at(col_of.data<int>(), n);
  constexpr auto kernel = every_call<decltype(p), std::remove_const_t<decltype(gather)>,
                                     std::remove_const_t<decltype(both)>, decltype(paged(copied))>;
  expect_ok(launch<kernel>({}, p, gather, both, paged(copied), view_of<float>(on.c)));

  const host_matrix added = gathered(on.expected(), residual.values(), in_rows);
  const host_matrix sums =
      support::axpby(1, support::axpby(1, on.expected(), 1, added), 2, gathered(added, pool.values(), in_pages));
  const host_matrix stored = scattered(sums, pool.values(), in_pages);
  pool.expect_matches(stored);
  second.expect_matches(scattered(gathered(sums, stored, in_pages), second.values(),
                                  [&](position at) { return at.col % 16 < 8 ? position{-1} : in_both(at); }));
  copied.expect_matches(scattered(added, copied.values(), in_pages));
  on.c.expect_matches(on.c.values().map([&](number x, position at) { return at.col % 16 == 0 ? added[at] : x; }));

  const auto refusal = [&](const auto& view) {
    return std::string(launch<kernel>({}, p, view, both, paged(copied), view_of<float>(on.c)).message());
  };
  support::expect_contains(refusal(view_of<const __half>(residual).rows_at(nullptr, m)),
                           "the index of rows of argument 2 is a null pointer");
  support::expect_contains(refusal(view_of<const __half>(residual).rows_at(row_of.data<int>(), m - 1)),
                           "needs it as large as the product");
}

template <class Pipeline, class Most>
[[mathdx::matmul(mm, small_tile, {.triangle = lower})]] __global__ void in_a_triangle(Pipeline p, Most most) {
  auto tile = mm.get_tile(p, blockIdx.x, blockIdx.y);
  auto acc = tile.get_accumulator();
  tile.execute(acc);
  acc.store(tile.c());
  acc.store(tile.of(most), combine::max);
}

DEVICE_TEST(view_output, triangles_and_own_tiles) {
  constexpr index_t n = 136;
  const gemm_matrices on(small_tile, {f16, f16, f32}, {.m = n, .n = n, .k = 8});
  const indices row_of(n, 149), segment_of(n, 10);
  const device_matrix c({bf16, 149, n});
  device_matrix most({f16, 10, n});
  most.fill_integers(1);
  const auto segments = view_of<__half>(most).rows_at(segment_of.data<int>(), n);
  auto p = make_pipeline(view_of<const __half>(on.a), view_of<const __half>(on.b),
                         view_of<__nv_bfloat16>(c).rows_at(row_of.data<int>(), n));
  expect_ok(launch<in_a_triangle<decltype(p), std::remove_const_t<decltype(segments)>>>({.grid = {3, 9}}, p, segments));
  const host_matrix product = on.expected();
  c.expect_matches(scattered(product, c.values(),
                             [&](position at) { return position{at.col > at.row ? -1 : row_of[at.row], at.col}; }));
  host_matrix greatest = most.values();
  product.for_each_position([&](position at) {
    const position to{segment_of[at.row], at.col};
    if (at.col <= at.row && is_inside(greatest, to) && product[at].re > greatest[to].re) greatest[to] = product[at];
  });
  most.expect_matches(greatest);
}

}  // namespace
}  // namespace pipelines
