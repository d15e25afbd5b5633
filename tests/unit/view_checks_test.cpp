// What a launch refuses about views. The checks read no device memory, so the addresses are made up.
#include <gtest/gtest.h>

#include <mathdx/layout/patches.hpp>
#include <mathdx/stream/pipeline.hpp>
#include <mathdx/stream/queues/source.hpp>

#include "../../runtime/launch/validate.hpp"
#include "../../runtime/launch/view_loading.hpp"

namespace {

using namespace mathdx;
using detail::matrix_use;
using testing::AssertionResult;

constexpr int most = detail::max_tiled_extent;

// Regions lie too far apart for anything here to reach the next.
template <class T>
T* region(long long nth, long long bytes = 0) {
  return reinterpret_cast<T*>((nth << 44) + bytes);
}

matrix_view<float> floats(int nth, long long rows, long long cols) {
  return matrix(region<float>(nth), rows, cols, row_major);
}
matrix_view<const float> input(int nth, long long rows, long long cols) { return floats(nth, rows, cols); }
const int* ints(int nth, long long bytes = 0) { return region<const int>(nth, bytes); }
matrix_view<const int> table(long long sequences, long long pages) {
  return matrix(ints(2), sequences, pages, row_major);
}

AssertionResult accepted(const status& result) { return AssertionResult(result.ok()) << result.message(); }

AssertionResult refused(const status& result, const std::string& words) {
  return AssertionResult(result.code() == status_code::invalid_argument &&
                         result.message().find(words) != std::string::npos)
         << "the message is \"" << result.message() << '"';
}

status check(const detail::view_state& view, matrix_use use = matrix_use::read) {
  return detail::check_view(view, "A", use);
}

TEST(view_checks, only_what_is_read_may_have_rows_that_overlap) {
  for (const int ld : {0, 7}) {
    const auto m = matrix(region<float>(1), 4, 8, row_major, ld);
    const std::string cause = "is " + std::to_string(ld) + ", but a row_major 4 x 8 matrix that may be written needs";
    EXPECT_TRUE(accepted(check_matrix(detail::to_raw(m), "A", matrix_use::read)));
    EXPECT_TRUE(refused(check_matrix(detail::to_raw(m), "A", matrix_use::written), cause));
    EXPECT_TRUE(accepted(check(m.rows_at(ints(2), 3))));
    EXPECT_TRUE(refused(check(m.rows_at(ints(2), 3), matrix_use::written), cause));
  }
  EXPECT_TRUE(refused(check(matrix(region<float>(1), 4, 8, row_major, -1).rows_at(ints(2), 3)),
                      "the leading dimension of A is -1, but must be at least 0"));
}

TEST(view_checks, indices) {
  const auto x = input(1, 16, 8);
  EXPECT_TRUE(accepted(check(x.rows_at(nullptr, 0))));
  EXPECT_TRUE(accepted(check(x.rows_at(ints(2, 4), most))));
  EXPECT_TRUE(refused(check(x.rows_at(nullptr, 1)), "the index of rows of A is a null pointer"));
  EXPECT_TRUE(refused(check(x.rows_at(ints(2), 4).cols_at(nullptr, 1)), "the index of columns of A is a null pointer"));
  EXPECT_TRUE(refused(check(x.rows_at(ints(2, 2), 4)), "which is not aligned to an int"));
  EXPECT_TRUE(refused(check(x.cols_at(ints(2), -1)), "the index of columns of A has a count of -1"));
  EXPECT_TRUE(refused(check(x.rows_at(ints(2), most + 1)), "A is 1 of 2147418112 x 8, but each extent must be"));
  // As an int it would be 4.
  EXPECT_TRUE(refused(check(x.rows_at(ints(2), (1LL << 32) + 4)), "each extent must be at most"));
  EXPECT_TRUE(refused(check(input(0, 16, 8).rows_at(ints(2), 4)), "A is a null pointer"));
}

TEST(view_checks, the_source_of_a_queue) {
  using view = decltype(input(1, 16, 8).rows_at(nullptr, 0));
  const auto through = [](const int* index) {
    const detail::source_parameter<detail::source_role::a, detail::swizzle{}, detail::format{f32}, view> source(
        input(1, 16, 8).rows_at(index, 4));
    return check_source(source.state, "argument 1");
  };
  EXPECT_TRUE(accepted(through(ints(2))));
  EXPECT_TRUE(refused(through(nullptr), "the index of rows of argument 1 is a null pointer"));
}

TEST(view_checks, a_queue_names_its_slow_ways) {
  const detail::stage_format stage{detail::make_swizzle(64, 32, row_major, 4), {f32}};
  detail::kernel_placement placed{.block = {.sm = sm_90a, .threads = 128}};
  detail::operation_plan op{.inputs = {stage}, .memory = {.stages = 2}, .unit = instruction_family::wgmma};
  detail::kernel_facts kernel;
  kernel.placement = &placed;
  kernel.operations = {&op, 1};
  const auto cause = [&](const detail::view_state& view) -> std::string {
    detail::viewed_source source;
    source.view = view;
    const char* const found = choose_way({.source = &source, .stage = stage}, kernel).slowed_by;
    return found == nullptr ? "" : found;
  };
  const auto copied = input(1, 64, 32).rows_at(ints(2), 4);
  const auto converted = copied.scaled<1, 32>(input(3, 64, 1));
  EXPECT_EQ(cause(copied), "");
  EXPECT_TRUE(cause(converted).starts_with("WGMMA keeps its speed"));
  op.inputs[0].layout = detail::make_swizzle(128, 32, row_major, 4);
  EXPECT_EQ(cause(converted), "");
  placed.block.threads = 100;
  EXPECT_TRUE(cause(copied).ends_with("a block_size that is a multiple of 32"));
}

TEST(view_checks, page_sizes) {
  const auto pool = input(1, 64, 8);
  const auto in_pages_of = [&](long long rows) { return check(pool.paged(table(3, 2), rows, ints(3))); };
  EXPECT_TRUE(accepted(in_pages_of(1)));
  EXPECT_TRUE(accepted(in_pages_of(64)));
  EXPECT_TRUE(refused(in_pages_of(0), "the page size of A is 0 rows, but must be from 1 to the 64 rows"));
  EXPECT_TRUE(refused(in_pages_of(65), "the page size of A is 65 rows"));
  EXPECT_TRUE(refused(in_pages_of((1LL << 32) + 16), "the page size of A is"));
  EXPECT_TRUE(refused(check(pool.paged_cols(table(3, 2), 9, ints(3))), "is 9 columns, but must be from 1 to the 8"));
  EXPECT_TRUE(accepted(check(input(0, 0, 8).paged(table(3, 2), 16, ints(3)))));
}

TEST(view_checks, page_tables) {
  const auto pool = input(1, 64, 8);
  const auto listed_in = [&](const matrix_view<const int>& pages) { return check(pool.paged(pages, 16, ints(3))); };
  EXPECT_TRUE(refused(listed_in(table(-1, 2)), "the page table of A is -1 x 2"));
  EXPECT_TRUE(refused(listed_in(table(3, -2)), "the page table of A is 3 x -2"));
  EXPECT_TRUE(refused(listed_in(matrix(ints(2), 3, 2, row_major, -2)), "with strides of -2 and 1"));
  EXPECT_TRUE(refused(listed_in(matrix(ints(2), 3, 2, col_major, 1LL << 32)), "with strides of 1 and 2147483647"));
  EXPECT_TRUE(accepted(listed_in(table(1, most / 16))));
  EXPECT_TRUE(refused(listed_in(table(1, most / 16 + 1)), "pages of 16 rows, but a sequence may have"));
  EXPECT_TRUE(refused(listed_in(matrix(ints(0), 3, 2, row_major)), "the page table of A is a null pointer"));
  EXPECT_TRUE(refused(check(pool.paged(table(3, 2), 16, nullptr)), "the list of lengths of A is a null pointer"));
  EXPECT_TRUE(accepted(check(pool.paged(matrix(ints(0), 3, 0, row_major), 16, nullptr))));
}

TEST(view_checks, sequences_are_batches) {
  const auto pool = input(1, 64, 8);
  const auto paged = [](const auto& of, int sequences) { return of.paged(table(sequences, 2), 16, ints(3)); };
  const char* const cause = "the page table of A has 3 sequences, but A has 2 batches";
  EXPECT_TRUE(accepted(check(paged(pool.batched(3, 512), 3))));
  EXPECT_TRUE(accepted(check(paged(pool.batched(3, 512), 1))));
  EXPECT_TRUE(refused(check(paged(pool.batched(2, 512), 3)), cause));
  EXPECT_TRUE(refused(check(paged(pool, 3).batched(2, 512)), cause));
  EXPECT_TRUE(accepted(check(paged(pool, 1).grouped(2, ints(4)))));
  EXPECT_TRUE(refused(check(paged(pool, 3).grouped(2, ints(4))), "A is grouped, but its page table has 3 sequences"));
}

TEST(view_checks, patches) {
  const auto* const data = region<const float>(1);
  const auto through = [&](const patch_window& window) { return check(patches(image(data, 2, 4, 6, 8), window)); };
  EXPECT_TRUE(refused(check(patches(image(data, 2, -4, -6, 8), {})), "the image of A is 2 x -4 x -6 x 8"));
  EXPECT_TRUE(refused(through({.filter = {3, 0}}), "the filter of A is {3, 0}, but each must be from 1 to"));
  EXPECT_TRUE(refused(through({.stride = {0, 1}}), "the stride of A is {0, 1}"));
  EXPECT_TRUE(refused(through({.stride = {1, (1 << 24) + 1}}), "the stride of A is {1, 16777217}"));
  EXPECT_TRUE(refused(through({.padding = {0, -1}}), "the padding of A is {0, -1}, but each must be from 0 to"));
  EXPECT_TRUE(refused(through({.dilation = {0, 1}}), "the dilation of A is {0, 1}"));
  EXPECT_TRUE(accepted(through({.filter = {4, 8}, .padding = {0, 1}})));
  EXPECT_TRUE(refused(through({.filter = {5, 1}}), "the 5 x 1 filter of A, with a dilation of {1, 1}, is larger"));
  EXPECT_TRUE(refused(through({.filter = {1, 3}, .dilation = {1, 3}}), "is larger than the 4 x 6 image"));
  EXPECT_TRUE(refused(through({.padding = {1 << 15, 1 << 15}}), "the patches of A are"));
  EXPECT_TRUE(refused(through({.filter = {1 << 15, 1 << 15}, .padding = {1 << 14, 1 << 14}}), "the patches of A are"));
}

TEST(view_checks, scales_and_zeros) {
  const auto x = input(1, 5, 70);
  const auto scales = input(2, 3, 3);
  const auto with = [&](const auto&... factors) { return check(x.scaled<2, 32>(factors...)); };
  EXPECT_TRUE(accepted(with(scales, scales)));
  EXPECT_TRUE(refused(with(input(2, 2, 3)),
                      "the scales of A are 2 x 3, but blocks of 2 x 32 in its 5 x 70 stored elements need 3 x 3"));
  EXPECT_TRUE(refused(with(scales, input(3, 3, 4)), "the zeros of A are 3 x 4"));
  EXPECT_TRUE(refused(with(input(0, 3, 3)), "the matrix of scales of A is a null pointer"));
  EXPECT_TRUE(refused(with(scales, input(0, 3, 3)), "the matrix of zeros of A is a null pointer"));
  const auto strided = [&](long long ld) { return matrix(scales.data, 3, 3, row_major, ld); };
  EXPECT_TRUE(accepted(with(strided((1 << 30) - 2))));
  EXPECT_TRUE(refused(with(strided((1 << 30) - 1)), "but one batch may span at most 2147483647 values"));
  // They belong to the stored rows, however many are gathered.
  EXPECT_TRUE(accepted(check(x.rows_at(ints(3), 40).scaled<2, 32>(scales))));
}

TEST(view_checks, batches_and_groups_of_scales) {
  const auto x = input(1, 4, 64);
  const auto scales = input(2, 4, 2);
  const auto both = [](const auto& values, const auto& by) { return check(values.template scaled<1, 32>(by)); };
  EXPECT_TRUE(accepted(both(x.batched(3, 256), scales)));
  EXPECT_TRUE(accepted(both(x.batched(3, 256), scales.batched(3, 8))));
  EXPECT_TRUE(refused(both(x.batched(3, 256), scales.batched(2, 8)),
                      "the scales of A have 2 batches, but A has 3; give them one batch, or as many as A has"));
  EXPECT_TRUE(accepted(both(x.grouped(2, ints(3)), scales.grouped(2, ints(3)))));
  EXPECT_TRUE(refused(both(x.grouped(2, ints(3)), scales.grouped(2, ints(4))), "have groups of their own"));
}

TEST(view_checks, a_scaled_sum_stays_in_one_page_or_pixel) {
  const auto pool = input(1, 256, 256);
  const auto as_input = [](int nth, const detail::view_state& view) {
    return check_scaled_pieces(view, {.pieces = 2, .piece_k = 32}, nth);
  };
  const auto by_rows = pool.paged(table(1, 2), 48, ints(3));
  const auto by_cols = pool.paged_cols(table(1, 2), 48, ints(3));
  EXPECT_TRUE(
      refused(as_input(0, by_cols),
              "the scales of A apply to sums of 32 along k, so its page size must be a multiple of that, not 48"));
  EXPECT_TRUE(refused(as_input(1, by_rows), "the scales of B apply"));
  EXPECT_TRUE(accepted(as_input(0, by_rows)));
  EXPECT_TRUE(accepted(as_input(1, by_cols)));
  EXPECT_TRUE(accepted(as_input(1, pool.paged(table(1, 2), 64, ints(3)))));
  EXPECT_TRUE(accepted(check_scaled_pieces(by_cols, {}, 0)));
  EXPECT_TRUE(accepted(as_input(0, patches(image(pool.data, 1, 4, 4, 64), {}))));
  EXPECT_TRUE(refused(as_input(0, patches(image(pool.data, 1, 4, 4, 40), {})), "its channels must be a multiple"));
}

TEST(view_checks, side_inputs) {
  const auto a = input(1, 4, 24);
  const auto b = input(2, 24, 8).batched(3, 192);
  const auto gain = input(3, 1, 24);
  const auto with = [&](const auto&... sides) { return check_sides(make_pipeline(a, b).with_steps(sides...).state); };
  EXPECT_TRUE(accepted(with(gain, input(4, 24, 1), gain.batched(3, 24))));
  EXPECT_TRUE(refused(with(gain, input(4, 1, 23)), "side input 2 is 1 x 23, but must be one row or column of k = 24"));
  EXPECT_TRUE(refused(with(input(4, 2, 24)), "side input 1 is 2 x 24"));
  EXPECT_TRUE(refused(with(input(0, 1, 24)), "side input 1 is a null pointer"));
  EXPECT_TRUE(
      refused(with(gain.batched(2, 24)), "side input 1 must have one batch, or one for each of the product's 3"));
  EXPECT_TRUE(refused(with(gain.grouped(1, ints(4))), "side input 1 must have one batch"));
  const auto grouped = make_pipeline(a.grouped(5, ints(4)), input(2, 24, 8));
  EXPECT_TRUE(accepted(check_sides(grouped.with_steps(gain.batched(5, 24)).state)));
  EXPECT_TRUE(refused(check_sides(grouped.with_steps(gain.batched(3, 24)).state), "the product's 5 batches or groups"));
}

// As `launch` describes it.
template <class T>
detail::argument argument_for(T& value) {
  if constexpr (detail::any_pipeline<T>) {
    return {.pipeline = &value.state};
  } else if constexpr (detail::any_view<T>) {
    return {.view = &value, .is_view_written = T::is_writable};
  } else {
    return {.matrix = detail::to_raw(value), .is_matrix = true, .is_written = std::is_same_v<T, matrix_view<float>>};
  }
}

TEST(view_checks, a_matrix_for_tile_of_covers_the_product) {
  const auto beside = [](auto pipeline, auto given) {
    const detail::argument arguments[] = {argument_for(pipeline), argument_for(given)};
    detail::kernel_facts kernel;
    kernel.views_of_tiles = 1;
    return check_uses(kernel, arguments, 2);
  };
  const auto batches = make_pipeline(input(1, 32, 8).batched(3, 256), input(2, 8, 16));
  const auto groups = make_pipeline(input(1, 32, 8).grouped(5, ints(4)), input(2, 8, 16));
  const auto whole = input(3, 32, 16);
  EXPECT_TRUE(accepted(beside(batches, whole)));
  EXPECT_TRUE(accepted(beside(batches, whole.batched(3, 512))));
  EXPECT_TRUE(refused(beside(batches, input(3, 20, 16)),
                      "argument 2 is 20 x 16, but the kernel reads or writes it through tile.of(), which needs it as "
                      "large as the product: at least 32 x 16"));
  EXPECT_TRUE(refused(beside(batches, whole.batched(2, 512)), "one batch, or one for each of the product's 3 batches"));
  EXPECT_TRUE(refused(beside(groups, whole.batched(3, 512)), "one batch, or one for each of the product's 5 groups"));
}

status overlaps(auto... values) {
  const detail::argument arguments[] = {argument_for(values)...};
  return check_view_overlaps(arguments, sizeof...(values));
}

TEST(view_overlaps, an_output_over_each_part_of_a_view) {
  const auto a = input(1, 16, 8).scaled<1, 8>(input(2, 16, 1), input(3, 16, 1)).rows_at(ints(4), 4);
  const auto b = input(5, 32, 8).paged(matrix(ints(6), 1, 2, row_major), 4, ints(7));
  const auto writing = [&](int nth) {
    return overlaps(make_pipeline(a, b, floats(nth, 4, 8)).with_steps(input(8, 1, 8)));
  };
  const char* const parts[] = {"A", "the scales of A",     "the zeros of A",   "the index of A",
                               "B", "the page table of B", "the lengths of B", "a side input of argument 1"};
  for (int nth = 1; const std::string part : parts)
    EXPECT_TRUE(refused(writing(nth++), "C overlaps " + part + "; give it memory of its own"));
  EXPECT_TRUE(accepted(writing(9)));
}

TEST(view_overlaps, each_part_ends_where_its_last_value_does) {
  const auto b = input(5, 8, 8);
  const auto check_end = [&](const auto& a, int nth, int bytes) {
    const auto from = [&](int start) {
      return overlaps(make_pipeline(a, b, matrix(region<float>(nth, start), 4, 8, row_major)));
    };
    EXPECT_TRUE(refused(from(bytes - 4), "C overlaps")) << bytes;
    EXPECT_TRUE(accepted(from(bytes))) << bytes;
  };
  const auto gathered = input(1, 16, 8).rows_at(ints(2), 4);
  check_end(gathered, 1, 16 * 8 * 4);
  check_end(gathered, 2, 4 * 4);
  const auto paged = input(1, 16, 8).paged(matrix(ints(2), 3, 2, row_major, 5), 2, ints(3));
  check_end(paged, 2, (2 * 5 + 2) * 4);
  check_end(paged, 3, 3 * 4);
  check_end(matrix(region<const int4x2>(1), 4, 8, row_major), 1, 4 * 8 / 2);
  check_end(patches(image(region<const float>(1), 1, 5, 5, 2), {.filter = {2, 2}, .stride = {2, 2}}), 1, 5 * 5 * 2 * 4);
}

TEST(view_overlaps, a_scattered_output) {
  const auto into = [](int data, int index) {
    const auto c = floats(data, 16, 8).rows_at(ints(index), 4).grouped(2, ints(3));
    return overlaps(make_pipeline(input(1, 4, 8).grouped(2, ints(3)), input(2, 8, 8), c));
  };
  EXPECT_TRUE(accepted(into(4, 5)));
  EXPECT_TRUE(refused(into(1, 5), "C overlaps A;"));
  EXPECT_TRUE(refused(into(2, 5), "C overlaps B;"));
  EXPECT_TRUE(refused(into(3, 5), "C overlaps the row offsets of A"));
  EXPECT_TRUE(refused(into(5, 5), "C overlaps the index of C"));
}

TEST(view_overlaps, a_residual_is_updated_in_place_only_through_the_same_indices) {
  const auto b = input(2, 8, 8);
  const auto c = floats(3, 16, 8).rows_at(ints(4), 4);
  const auto p = make_pipeline(input(1, 4, 8), b, c);
  const auto same = input(3, 16, 8).rows_at(ints(4), 4);
  EXPECT_TRUE(accepted(overlaps(p, same)));
  EXPECT_TRUE(refused(overlaps(p, input(3, 16, 8).rows_at(ints(5), 4)), "C overlaps argument 2"));
  EXPECT_TRUE(refused(overlaps(p, input(3, 16, 8)), "C overlaps argument 2"));
  EXPECT_TRUE(refused(overlaps(make_pipeline(same, b, c)), "C overlaps A"));
}

TEST(view_overlaps, an_argument_counts_as_written_unless_it_is_const) {
  const auto p = make_pipeline(input(1, 16, 8).rows_at(ints(4), 4), input(2, 8, 8));
  const char* const cause = "argument 2 overlaps A; give it memory of its own, or if it is only read, make it const";
  EXPECT_TRUE(accepted(overlaps(p, input(1, 4, 8), input(1, 4, 8).rows_at(ints(5), 4))));
  EXPECT_TRUE(refused(overlaps(p, floats(1, 4, 8)), cause));
  EXPECT_TRUE(refused(overlaps(p, floats(1, 4, 8).rows_at(ints(5), 4)), cause));
}

TEST(view_overlaps, one_pipeline_may_feed_another) {
  const auto first = make_pipeline(input(1, 4, 8), input(2, 8, 8), floats(3, 4, 8));
  const auto reading = [](int nth) {
    return make_pipeline(input(nth, 4, 8).rows_at(ints(4), 4), input(2, 8, 8), floats(5, 4, 8));
  };
  EXPECT_TRUE(accepted(overlaps(first, reading(3))));
  EXPECT_TRUE(refused(overlaps(first, reading(5)), "C overlaps A"));
}

TEST(view_loading, only_patches_repeat_their_stored_values) {
  const auto pixels = image(input(1, 1, 1).data, 2, 8, 8, 16);
  EXPECT_EQ(detail::repeats_in(detail::state_of(patches(pixels, {.filter = {3, 3}, .padding = {1, 1}}))), 9);
  EXPECT_EQ(detail::repeats_in(detail::state_of(patches(pixels, {.stride = {2, 2}}))), 1);
  EXPECT_EQ(detail::repeats_in(detail::state_of(input(1, 64, 32).rows_at(ints(2), 640))), 1);
}

}  // namespace
