// Products of the tiles of queues, and reductions that run over many of them.
#include <cmath>

#include "read_tiles.hpp"

namespace queues {
namespace {

using support::expect_ok;
using support::number;
using support::position;

constexpr descriptor half_tile{.size = {128, 32, 32},
                               .precision = {f16, f16, f32},
                               .arrangement = {row_major, col_major, row_major},
                               .block_size = 256,
                               .shared = shared_none};

template <descriptor D>
constexpr queue_descriptor of_a{.size = {D.size.m, D.size.k}, .precision = D.precision.a};
template <descriptor D>
constexpr queue_descriptor of_b{.size = {D.size.k, D.size.n}, .precision = D.precision.b, .arrangement = col_major};

// C = A B over a range of k, in a persistent kernel. A cluster shares its B.
template <descriptor D, queue_descriptor A, queue_descriptor B>
[[mathdx::matmul(mm, D)]] [[mathdx::queue(for_a, A)]] [[mathdx::queue(for_b, B)]]
__global__ void over_a_range(queue_source<A> a, queue_source<B> b, int first, int count, matrix_view<float> c) {
  auto from_a = for_a.open(a);
  auto from_b = for_b.open(b);
  for (const auto [i, j] : block_tiles((c.rows + mm.m - 1) / mm.m, (c.cols + mm.n - 1) / mm.n)) {
    auto acc = mm.get_accumulator();
    for (int step = 0; step * mm.k < count; ++step) {
      from_a.push(i, step, 0, col_range{first, count});
      from_b.push(step, j, 0, row_range{first, count});
      mm.execute(from_a.front(), from_b.front(), acc);
      from_a.pop();
      from_b.pop();
    }
    acc.store(get_tile(c, mm.c_dim, i, j));
  }
}

template <descriptor D, queue_descriptor A, queue_descriptor B>
void check_ranges() {
  constexpr index_t m = 2 * D.size.m + 5, n = 40, k = 104;
  for (const auto [first, count] : {std::pair{8, 75}, std::pair{3, 64}}) {
    device_matrix a({f16, m, k}), b({f16, k, n, col_major});
    const device_matrix c({f32, m, n});
    a.fill_integers(1);
    b.fill_integers(2);
    const host_matrix expected =
        multiply(a.values().window({0, first}, m, count), b.values().window({first, 0}, count, n));
    const auto is_inside = [&](index_t at) { return at >= first && at < first + count; };
    a.fill(a.values().map([&](number x, position at) { return is_inside(at.col) ? x : NAN; }));
    b.fill(b.values().map([&](number x, position at) { return is_inside(at.row) ? x : NAN; }));
    expect_ok(launch<over_a_range<D, A, B>>({.grid = 2}, view_of<__half>(a), view_of<__half>(b), first, count,
                                            view_of<float>(c)));
    c.expect_matches(expected);
  }
}

constexpr descriptor tall = merge(half_tile, {.size = {192, 32, 32}, .block_size = 384});

DEVICE_TEST(products, of_three_warpgroups_with_a_producer_and_a_cluster_for_b) {
  check_ranges<tall, merge(of_a<tall>, {.depth = 3}), merge(of_b<tall>, {.producer = true, .cluster = 2})>();
}

// The sum of each row of A B, and the least of each column of each band of rows.
template <descriptor D>
[[mathdx::matmul(mm, D)]] [[mathdx::queue(for_a, of_a<D>)]] [[mathdx::queue(for_b, of_b<D>)]]
__global__ void reduce_tiles(matrix_view<const __half> a, queue_source<of_b<D>> b, float* sums, float* least) {
  __shared__ reduction_buffer<mm> buffer;
  const auto add = [](float x, float y) { return x + y; };
  const auto lower = [](float x, float y) { return fminf(x, y); };
  auto from_a = for_a.open();
  auto from_b = for_b.open(b);
  auto of_rows = mm.make_row_parts(0.F);
  auto of_cols = mm.make_col_parts(INFINITY);
  const auto twice = mm.make_row_vector(2.F);
  // The last tile is beyond B.
  for (int step = 0; step <= b.cols() / mm.n + 1; ++step) {
    from_a.push(get_tile(a, for_a.dim, blockIdx.x, 0));
    from_b.push(0, step);
    auto acc = mm.execute(from_a.front(), from_b.front());
    from_a.pop();
    from_b.pop();
    acc.transform([](float x) { return x + 500; });
    of_rows.transform([](float x, float factor) { return x * factor; }, twice);
    acc.reduce_into(of_rows, add);
    acc.reduce_into(of_cols, lower);
  }
  of_rows.reduce(add, buffer).store(sums + blockIdx.x * mm.m);
  of_cols.reduce(lower, buffer).store(least + blockIdx.x * mm.n);
}

template <descriptor D>
void check_parts(index_t n) {
  constexpr index_t rows = D.size.m, cols = D.size.n, m = rows + 3;
  device_matrix a({f16, m, D.size.k}), b({f16, D.size.k, n, col_major});
  a.fill_integers(1);
  b.fill_integers(2);
  const index_t filled = detail::lesser(n, cols);
  const device_matrix sums({f32, m, 1}), least({.type = f32, .rows = 2, .cols = filled, .ld = cols});
  expect_ok(launch<reduce_tiles<D>>({.grid = 2}, view_of<__half>(a), view_of<__half>(b), sums.data<float>(),
                                    least.data<float>()));
  const host_matrix product = multiply(a.values(), b.values());
  host_matrix row_sums(m, 1);
  host_matrix lowest = host_matrix(2, filled).map([](number, position) { return INFINITY; });
  product.for_each_position([&](position at) {
    const support::real x = product[at].re + 500;
    row_sums[{at.row}].re += x * (1 << (n / cols + 1 - at.col / cols));
    support::real& low = lowest[{at.row / rows, at.col % cols}].re;
    low = std::fmin(low, x);
  });
  sums.expect_matches(row_sums);
  least.expect_matches(lowest);
}

DEVICE_TEST(parts, stop_at_edges) {
  check_parts<half_tile>(75);
  check_parts<half_tile>(5);
}

DEVICE_TEST(parts, of_a_ragged_tile_whose_rows_span_warps) {
  check_parts<merge(half_tile, {.size = {21, 43, 16}, .block_size = 128})>(100);
}

// Each tile of the sink gets its rows and columns, and then the same is added in the first batch.
template <queue_descriptor D>
[[mathdx::matmul(mm, half_tile)]] [[mathdx::queue(room, D)]]
__global__ void write_tiles(queue_sink<D> sink, int down, int across) {
  const auto tile_of = [&](int i, int j) {
    auto acc = mm.get_accumulator();
    acc.transform([&](float, int row, int col) { return (i * mm.m + row) * 3 + j * mm.n + col; });
    return acc;
  };
  for (int round = 0; round < 2; ++round) {
    auto out = room.open(sink);
    for (const auto [index, batch] : block_tiles(down * across, 3)) {
      const int i = index / across, j = index % across;
      if (round == 0) out.push(tile_of(i, j), i, j, batch);
      if (round == 1 && batch == 0) out.push(tile_of(i, j), i, j, batch, combine::add);
    }
  }
}

// With tiles and a batch beyond the sink, which lies on 16 bytes or does not.
template <queue_descriptor D, class T>
void check_outputs() {
  for (const index_t offset : {0, 1}) {
    const device_matrix sink({D.precision.value, 136, 72, D.arrangement.value, 144, offset, 2});
    expect_ok(launch<write_tiles<D>>({.grid = 2}, view_of<T>(sink), 3, 3));
    sink.expect_matches(host_matrix(136, 72, 2).map([](number, position at) {
      return static_cast<double>((at.row * 3 + at.col) * (at.batch == 0 ? 2 : 1));
    }));
  }
}

DEVICE_TEST(outputs, are_stored_and_combined) {
  constexpr queue_descriptor results{.size = {128, 32}, .precision = f32, .output = true};
  check_outputs<merge(results, {.producer = true}), float>();
  check_outputs<merge(results, {.precision = f16, .arrangement = col_major, .depth = 1}), __half>();
}

constexpr descriptor piped{.size = {64, 32, 32},
                           .precision = {f16, f16, f32},
                           .arrangement = {row_major, col_major, row_major},
                           .with_pipeline = true};
constexpr queue_descriptor addends{.size = {64, 32}, .precision = f32};

// C = A B + D
[[mathdx::matmul(mm, piped)]] [[mathdx::queue(room, addends)]]
__global__ void beside_a_pipeline(device_pipeline<__half, __half, float> p, queue_source<addends> d) {
  auto from_d = room.open(d);
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    from_d.push(tile.row / mm.m, tile.col / mm.n);
    acc.transform([](float x, float y) { return x + y; }, from_d.front());
    from_d.pop();
    acc.store(tile.c());
  });
}

DEVICE_TEST(products, of_a_pipeline_beside_a_queue) {
  device_matrix a({f16, 200, 64}), b({f16, 64, 72, col_major}), d({f32, 200, 72});
  const device_matrix c({f32, 200, 72});
  a.fill_integers(1);
  b.fill_integers(2);
  d.fill_integers(3);
  expect_ok(launch<beside_a_pipeline>({}, make_pipeline(view_of<__half>(a), view_of<__half>(b), view_of<float>(c)),
                                      view_of<float>(d)));
  c.expect_matches(reference_gemm(1, a, b, 1, d));
}

}  // namespace
}  // namespace queues
