// Every tile that a queue gives of a matrix or a view, in each way that its stages are filled.
#include "device/views/model.hpp"
#include "read_tiles.hpp"

namespace queues {
namespace {

constexpr support::matrix_spec in_batches(support::matrix_spec spec) {
  spec.batches = 2;
  spec.ld = detail::round_up(spec.arrangement == row_major ? spec.cols : spec.rows, 16) + 16;
  return spec;
}

template <queue_descriptor D, class T, class Stored = T>
void check_matrix(support::matrix_spec spec) {
  spec.complex = D.data_type.value == data_type::complex;
  device_matrix source(spec);
  fill_distinct(source);
  check_tiles<D, Stored, T>(view_of<Stored>(source), source.values());
}

// With edges both ways, and NaN beyond them.
template <queue_descriptor D, class T>
void check_usual() {
  check_matrix<D, T>(in_batches({D.precision.value, D.size.m + 37, D.size.n + 35, D.arrangement.value}));
}

constexpr queue_descriptor halves{.size = {16, 32}, .precision = f16};
constexpr queue_descriptor produced = merge(halves, {.depth = 3, .block_size = 256, .producer = true});

DEVICE_TEST(tiles, in_one_warp) { check_usual<halves, __half>(); }
DEVICE_TEST(tiles, from_a_producer) { check_usual<produced, __half>(); }

DEVICE_TEST(tiles, of_empty_sources) {
  check_matrix<halves, __half>({f16, 0, 32});
  check_matrix<produced, __half>({f16, 16, 0});
}

DEVICE_TEST(tiles, of_sources_that_are_repacked) {
  check_matrix<halves, __half>({.type = f16, .rows = 41, .cols = 45, .offset = 1, .batches = 2});
  check_matrix<produced, __half>({f16, 41, 45, col_major});
}

DEVICE_TEST(tiles, of_one_row) { check_matrix<produced, __half>({f16, 1, 37}); }

DEVICE_TEST(tiles, of_bytes_in_one_stage) {
  check_usual<
      queue_descriptor{
          .size = {48, 5}, .precision = i8, .arrangement = col_major, .depth = 1, .block_size = 384, .producer = true},
      std::int8_t>();
}

DEVICE_TEST(tiles, of_complex_doubles) {
  check_usual<queue_descriptor{.size = {9, 7},
                               .precision = f64,
                               .data_type = data_type::complex,
                               .arrangement = col_major,
                               .block_size = 64},
              complex<double>>();
}

DEVICE_TEST(tiles, rounded_to_tf32) {
  constexpr queue_descriptor rounded{
      .size = {7, 40}, .precision = tf32, .depth = 4, .block_size = 128, .producer = true};
  check_matrix<rounded, tfloat32, float>(in_batches({f32, 44, 75}));
}

DEVICE_TEST(tiles, that_are_not_on_16_bytes) {
  check_usual<queue_descriptor{.size = {5, 7}, .precision = f64, .block_size = 96, .producer = true}, double>();
  check_usual<queue_descriptor{.size = {13, 3}, .precision = bf16, .arrangement = col_major, .block_size = 48},
              __nv_bfloat16>();
}

DEVICE_TEST(tiles, of_more_rows_than_a_box) {
  check_usual<queue_descriptor{.size = {301, 4}, .precision = f32, .block_size = 128}, float>();
}

DEVICE_TEST(tiles, in_clusters) {
  check_usual<merge(produced, {.size = {16, 72}, .cluster = 2}), __half>();
  check_usual<queue_descriptor{
                  .size = {16, 32}, .precision = e4m3, .arrangement = col_major, .block_size = 64, .cluster = 4},
              __nv_fp8_e4m3>();
}

using brain = __nv_bfloat16;
using views::stored;

template <queue_descriptor D, class View>
void check_view(const views::modelled<View>& source) {
  check_tiles<D, View, brain>(source.view, source.values);
}

constexpr queue_descriptor by_readers{.size = {16, 32}, .precision = bf16, .block_size = 64};
constexpr queue_descriptor by_producer = merge(by_readers, {.block_size = 256, .producer = true});

DEVICE_TEST(view_tiles, paged) { check_view<by_producer>(paged(stored<brain>({64, 72}), 16, 3, 5)); }

DEVICE_TEST(view_tiles, gathered_and_dequantised) {
  using views::scaled;
  check_view<merge(by_readers, {.size = {64, 8}, .arrangement = col_major})>(
      cols_at(scaled<32, 1, float, uint4x2>(stored<uint4x2>({128, 30, col_major, 2})), 45));
}

void expect_refused(const status& result, const std::string& cause,
                    support::location where = support::location::current()) {
  support::expect(!result.ok(), "the launch was not refused", where);
  support::expect_contains(result.message(), cause, where);
}

DEVICE_TEST(tiles, launches_that_are_refused) {
  const device_matrix source({f16, 16, 32}), out({f16, 16, 32});
  const auto from = view_of<__half>(source), to = view_of<__half>(out);
  constexpr auto alone = read_tiles<produced, __half, __half>;
  expect_refused(launch<alone>({.block = 512}, from, nullptr, 0, to), "its attributes need exactly");
  expect_refused(launch<alone>({.block = 32}, from, nullptr, 0, to), "the block has 32 threads, but the kernel needs");
  expect_refused(launch<alone>({.grid = 2}, from, nullptr, 0, from), "whose queue may read any of it");
  if (support::compute_capability() == 90) {
    constexpr auto shared = read_tiles<merge(produced, {.size = {16, 72}, .cluster = 2}), __half, __half>;
    expect_refused(launch<shared>({.grid = 3}, from, nullptr, 0, to), "cluster");
  }
  out.expect_untouched();
}

}  // namespace
}  // namespace queues
