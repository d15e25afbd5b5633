// Outputs that share memory with inputs: launch refuses them, unless the result is right.
#include "gemm_kernel.hpp"

namespace pipelines {
namespace {

constexpr descriptor plain{.size = {64, 32, 32}, .precision = f16, .arrangement = {row_major, col_major, row_major}};
constexpr descriptor piped = merge(plain, {.with_pipeline = true});
constexpr descriptor queued = merge(plain, {.pipeline_depth = 2});
using view = matrix_view<__half>;
using input = matrix_view<const __half>;

// C and `copy` both become A B + residual.
[[mathdx::matmul(mm, piped)]]
__global__ void layer(device_pipeline<__half> p, input residual, view copy) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, __half r) { return x + __half2float(r); }, tile.of(residual));
    acc.store(tile.c());
    acc.store(tile.of(copy));
  });
}

[[mathdx::matmul(mm, queued)]]
__global__ void own_loop(a_source<queued> a, input b, view c) {
  auto from_a = mm.queue_a(a);
  auto from_b = mm.queue_b();
  auto acc = mm.get_accumulator();
  for (int step = 0; step * mm.k < a.cols(); ++step) {
    from_a.push(blockIdx.x, step);
    from_b.push(get_tile(b, mm.b_dim, step, blockIdx.y));
    mm.execute(from_a.front(), from_b.front(), acc);
    from_a.pop();
    from_b.pop();
  }
  acc.store(get_tile(c, mm.c_dim, blockIdx.x, blockIdx.y));
}

// Only ever refused, or launched with nothing to do.
[[mathdx::matmul(mm, plain)]]
__global__ void any_order(view /*first*/, input /*second*/, input /*third*/, view /*out*/) {}

// One buffer, of which the operands of a test are parts.
class arena {
 public:
  arena() : memory_({f16, 1, 1 << 17}) { memory_.fill_integers(1, 2); }

  view at(index_t offset, index_t rows, index_t cols, index_t ld, arrangement order = row_major) const {
    return matrix(memory_.data<__half>() + offset, rows, cols, order, ld);
  }
  view apart(int nth, index_t rows, index_t cols, arrangement order = row_major) const {
    return at((4 + nth) << 14, rows, cols, order == row_major ? cols : rows, order);
  }

  void expect_product(const status& result, view a, view b, view c, view residual = {},
                      location where = location::current()) const {
    if (!expect_ok(result, where)) return;
    const host_matrix before = memory_.values();
    host_matrix after = before;
    const auto place = [&](const view& m, index_t row, index_t col, index_t batch) {
      return support::position{0, &m.batch(batch)(row, col) - memory_.data<__half>()};
    };
    host_matrix(c.rows, c.cols, c.batch_count).for_each_position([&](support::position at) {
      support::number sum = residual.data == nullptr ? 0 : before[place(residual, at.row, at.col, at.batch)];
      for (index_t k = 0; k < a.cols; ++k) {
        sum = sum + before[place(a, at.row, k, at.batch)] * before[place(b, k, at.col, at.batch)];
      }
      after[place(c, at.row, at.col, at.batch)] = sum;
    });
    memory_.expect_matches(after, where);
  }

  void expect_refused(const status& result, const char* words, location where = location::current()) const {
    expect(result.code() == status_code::invalid_argument, "the launch was not refused", where);
    support::expect_contains(result.message(), words, where);
    memory_.expect_untouched(where);
  }

 private:
  device_matrix memory_;
};

status run(view a, view b, view c, view residual = {}, view copy = {}) {
  return launch<layer>({}, make_pipeline(a, b, c), residual, copy);
}

DEVICE_TEST(in_place, rows_of_a_that_fit_one_tile) {
  for (const index_t k : {32, 88}) {
    const arena on;
    const view a = on.at(0, 150, k, 88), b = on.apart(0, k, 32, col_major), c = on.at(0, 150, 32, 88);
    on.expect_product(run(a, b, c), a, b, c);
  }
}

DEVICE_TEST(in_place, batches_that_are_one_tile_each) {
  const arena on;
  const view a = on.apart(0, 32, 32), b = on.at(0, 32, 32, 32, col_major).batched(9, 1024);
  const view c = on.at(0, 32, 32, 32).batched(9, 1024);
  on.expect_product(run(a, b, c), a, b, c);
}

DEVICE_TEST(in_place, column_blocks_of_one_buffer_and_a_residual_that_is_c) {
  const arena on;
  const view a = on.at(0, 150, 64, 136), b = on.apart(0, 64, 72, col_major), c = on.at(64, 150, 72, 136);
  on.expect_product(run(a, b, c, c), a, b, c, c);
}

DEVICE_TEST(in_place, refuses_what_other_tiles_read) {
  const arena on;
  const view x = on.at(0, 150, 64, 64), w = on.apart(0, 64, 64, col_major), y = on.apart(1, 150, 64);
  on.expect_refused(run(x, w, x), "C overlaps A");
  on.expect_refused(run(x, w, on.at(149 * 64 + 63, 150, 64, 64)), "C overlaps A");
  on.expect_refused(run(x, w, on.apart(0, 150, 64)), "C overlaps B");
  on.expect_refused(run(x, w, y, {}, x), "argument 3 overlaps A");
  on.expect_refused(run(x, w, y, on.at((5 << 14) + 64, 150, 64, 64)), "C overlaps argument 2");
  on.expect_refused(run(x, w, y, {}, on.at((5 << 14) + 1, 150, 64, 64)), "C overlaps argument 3");
  auto p = make_pipeline(x, w, x);
  on.expect_refused(prepare<layer>(p), "C overlaps A");
}

DEVICE_TEST(in_place, refuses_narrow_rows_that_move) {
  const arena on;
  const view x = on.at(0, 150, 32, 32), w = on.apart(0, 32, 32, col_major);
  on.expect_refused(run(x, w, on.at(32, 150, 32, 32)), "C overlaps A");
  on.expect_refused(run(x, w, on.at(0, 150, 32, 40)), "C overlaps A");
  on.expect_refused(run(x, w, x.batched(2, 8000)), "C overlaps A");
  on.expect_refused(run(x.batched(2, 8000), w, on.at(8000, 150, 32, 32).batched(2, 8000)), "C overlaps A");

  const view y = on.apart(1, 150, 32);
  const auto* const offsets = reinterpret_cast<const int*>(y.data);
  on.expect_refused(run(x.grouped(2, offsets), w, y.grouped(2, offsets)), "C overlaps the row offsets");
}

DEVICE_TEST(in_place, refuses_an_output_that_batches_share) {
  const arena on;
  const view x = on.at(0, 64, 32, 32).batched(2, 2048), w = on.apart(0, 32, 32, col_major);
  const view y = on.apart(1, 64, 32).batched(2, 2048), copy = on.apart(2, 64, 32);
  on.expect_refused(run(x, w, y, {}, copy), "argument 3 is not batched");
  on.expect_refused(run(x, w, y, {}, copy.batched(2, 1024)), "batch stride of argument 3 is 1024");
}

DEVICE_TEST(in_place, any_view_that_could_be_an_operand) {
  const arena on;
  const view x = on.at(0, 150, 64, 64), w = on.apart(0, 64, 64, col_major), other = on.apart(1, 150, 64);
  on.expect_refused(launch<any_order>({}, w, other, x, x), "argument 4 overlaps argument 3");
  on.expect_refused(launch<any_order>({}, x, w, view{}, x), "overlaps argument");
  on.expect_refused(launch<any_order>({}, view{}, x, view{}, x), "argument 4 overlaps argument 2");
  // With a k of 40, only a residual has that shape.
  expect_ok(launch<any_order>({.grid = 6}, on.apart(1, 150, 40), on.apart(0, 40, 64, col_major), x, x));
}

DEVICE_TEST(in_place, in_a_loop_of_the_users_own) {
  const arena on;
  const view wide = on.at(0, 150, 64, 64), square = on.apart(0, 64, 64, col_major);
  on.expect_refused(launch<own_loop>({.grid = {3, 2}}, wide, square, wide), "argument 3 overlaps argument 1");
  on.expect_refused(launch<own_loop>({.grid = {3, 2}}, wide, square, on.apart(0, 150, 64)),
                    "argument 3 overlaps argument 2");
  const view b = on.apart(0, 64, 32, col_major), c = on.at(0, 150, 32, 64);
  on.expect_product(launch<own_loop>({.grid = 3}, wide, b, c), wide, b, c);
}

}  // namespace
}  // namespace pipelines
