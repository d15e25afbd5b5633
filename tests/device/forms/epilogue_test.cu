// Every call of an epilogue means the same in every form, and on a tile that a cluster has cut short.
#include "kernels.hpp"

namespace pipelines {
namespace {

using support::number;
using support::position;
using pipeline = device_pipeline<__half, __half, float>;

constexpr auto plus = [](float x, float y) { return x + y; };

struct problem : gemm_matrices {
  explicit problem(const shaped_case& c)
      : gemm_matrices(small_forms, {f16, f16, f32}, c.problem),
        m(c.problem.m),
        n(c.problem.n),
        config{.multiprocessors = c.multiprocessors},
        product(expected()),
        p(pipeline_of<__half, __half, float>(*this)) {}

  index_t m, n;
  launch_config config;
  host_matrix product;
  pipeline p;
};

struct zeros : device_matrix {
  zeros(index_t rows, index_t cols) : device_matrix({f32, rows, cols}) { fill(host_matrix(rows, cols)); }
};

struct integers : device_matrix {
  explicit integers(const support::matrix_spec& spec) : device_matrix(spec) { fill_integers(spec.rows + 7); }
};

[[mathdx::matmul(mm, small_forms)]]
__global__ void on_elements(pipeline p, matrix_view<const __half> residual, matrix_view<__half> second,
                            matrix_view<float> visits) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](float x, int row, int col) { return x + row - 2 * col; });
    acc.transform([](float x, __half r) { return x + __half2float(r); }, tile.of(residual));
    acc.axpby(2.0F, 1.0F, tile.c());
    auto loaded = tile.get_accumulator();
    loaded.load(tile.of(residual));
    loaded.map([](float r, float x, int row, int /*col*/) { return x - r - row; }, acc).store(tile.of(second));
    acc.for_each([&](float /*x*/, int row, int col) { atomicAdd(&visits(row, col), 1.0F); });
#pragma unroll
    for (int i = 0; i < acc.size(); ++i) {
      const auto [row, col] = acc.map_fragment_index(i);
      if (acc.is_index_in_bounds(i)) atomicAdd(&visits(tile.row + row, tile.col + col), acc[i]);
    }
  });
}

DEVICE_TEST(forms_epilogue, on_elements) {
  ways ran;
  for (shaped_case c : {many_tiles, few_tiles}) {
    c.problem.beta = 1;
    const problem on(c);
    const integers residual({f16, on.m, on.n});
    const device_matrix second({f16, on.m, on.n, col_major});
    const zeros visits(on.m, on.n);
    const host_matrix shifted = on.product.map([](number x, position at) { return x + (at.row - 2 * at.col); });
    const host_matrix sums = axpby(1, shifted, 1, residual.values());
    launch_each_way<on_elements>(ran, on.config,
                                 check_of({{on.c, axpby(2, sums, 1, on.c.values())},
                                           {second, shifted.map([](number x, position at) { return x + -at.row; })},
                                           {visits, axpby(1, sums, 1, ones(on.m, on.n))}}),
                                 on.p, view_of<const __half>(residual), view_of<__half>(second),
                                 view_of<float>(visits));
  }
  ran.expect_all_kinds_ran();
}

[[mathdx::matmul(mm, small_forms)]]
__global__ void with_vectors(pipeline p, const float* row_scales, const float* col_scales, float* row_sums,
                             float* col_sums, float* total) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    auto of_rows = tile.make_row_vector(0.0F);
    auto of_cols = tile.make_col_vector(0.0F);
    of_rows.load(row_scales + tile.row);
    of_cols.transform([&](float /*zero*/, int i) { return col_scales[tile.col + i]; });
    acc.transform([](float x, float r, float c) { return x * r + c; }, of_rows, of_cols);
    acc.store(tile.c());
    acc.reduce_rows(plus).for_each([&](float sum, int i) { atomicAdd(row_sums + tile.row + i, sum); });
    acc.reduce_cols(plus, tile.reduction_buffer()).for_each([&](float sum, int j) {
      atomicAdd(col_sums + tile.col + j, sum);
    });
    of_cols.for_each([&](float c, int j) { atomicAdd(col_sums + tile.col + j, c * tile.rows); });
    const float sum = acc.reduce(plus);
    if (tile.thread_rank() == tile.block_size - 1) atomicAdd(total, sum);
  });
}

DEVICE_TEST(forms_epilogue, with_vectors_and_reductions) {
  ways ran;
  for (const shaped_case& c : {many_tiles, few_tiles}) {
    const problem on(c);
    const integers row_scales({f32, on.m, 1});
    const integers col_scales({f32, 1, on.n});
    const zeros row_sums(on.m, 1);
    const zeros col_sums(1, on.n);
    const zeros total(1, 1);
    const host_matrix r = row_scales.values();
    const host_matrix s = col_scales.values();
    const host_matrix all = on.product.map([&](number x, position at) { return x * r[{at.row}] + s[{0, at.col}]; });
    const host_matrix down = multiply(ones(1, on.m), all);
    launch_each_way<with_vectors>(ran, on.config,
                                  check_of({{on.c, all},
                                            {row_sums, multiply(all, ones(on.n, 1))},
                                            {col_sums, axpby(1, down, on.m, s)},
                                            {total, multiply(down, ones(on.n, 1))}}),
                                  on.p, row_scales.data<float>(), col_scales.data<float>(), row_sums.data<float>(),
                                  col_sums.data<float>(), total.data<float>());
  }
  ran.expect_all_kinds_ran();
}

[[mathdx::matmul(mm, small_forms)]] __global__ void in_slices(pipeline p, float* row_sums, float* col_sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto add_up = [&](auto part, int first_row, int first_col) {
      part.transform([](float x, int row, int col) { return x + row - col; });
      part.reduce_rows(plus).for_each([&](float x, int i) { atomicAdd(row_sums + tile.row + first_row + i, x); });
      part.reduce_cols(plus).for_each([&](float x, int j) { atomicAdd(col_sums + tile.col + first_col + j, x); });
    };
    auto left = slice_cols<0, 20>(acc);
    add_up(slice_rows<0, 11>(left), 0, 0);
    add_up(slice_rows<11, tile.m - 11>(left), 11, 0);
    add_up(slice_cols<20, tile.n - 20>(acc), 0, 20);
    acc.store(tile.c());
  });
}

DEVICE_TEST(forms_epilogue, in_slices) {
  ways ran;
  for (const shaped_case& c : {shaped_case{many_tiles.problem, 1}, shaped_case{few_tiles.problem, 4}}) {
    const problem on(c);
    const zeros row_sums(on.m, 1);
    const zeros col_sums(1, on.n);
    const host_matrix all = on.product.map([](number x, position at) { return x + (at.row - at.col); });
    launch_each_way<in_slices>(
        ran, on.config,
        check_of({{on.c, all}, {row_sums, multiply(all, ones(on.n, 1))}, {col_sums, multiply(ones(1, on.m), all)}}),
        on.p, row_sums.data<float>(), col_sums.data<float>());
  }
  ran.expect_ran(swapped | joined);
}

[[mathdx::matmul(mm, small_forms)]]
__global__ void through_shared_memory(pipeline p, matrix_view<const float> residual, matrix_view<float> mirrored) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    auto staged = make_tensor(mm.extra_shared<float>(), make_layout<tile.m, tile.n>());
    tile.copy(tile.of(residual), staged);
    tile.copy_wait();
    acc.transform(plus, staged);
    acc.store(staged);
    tile.sync();
    for (int i = tile.thread_rank(); i < tile.rows * tile.cols; i += tile.block_size) {
      const int row = i / tile.cols;
      const int col = i % tile.cols;
      mirrored(tile.row + row, mirrored.cols - 1 - tile.col - col) = staged(row, col);
    }
    tile.copy(staged, tile.c());
    tile.copy_wait();
  });
}

DEVICE_TEST(forms_epilogue, through_shared_memory) {
  ways ran;
  for (const shaped_case& c : {many_tiles, few_tiles}) {
    problem on(c);
    on.config.extra_shared_bytes = 128 * 64 * sizeof(float);
    const integers residual({f32, on.m, on.n});
    const device_matrix mirrored({f32, on.m, on.n});
    const host_matrix all = axpby(1, on.product, 1, residual.values());
    const host_matrix flipped = all.map([&](number, position at) { return all[{at.row, on.n - 1 - at.col}]; });
    launch_each_way<through_shared_memory>(ran, on.config, check_of({{on.c, all}, {mirrored, flipped}}), on.p,
                                           view_of<const float>(residual), view_of<float>(mirrored));
  }
  ran.expect_all_kinds_ran();
}

[[mathdx::matmul(mm, small_forms, {.whole_rows = true})]] __global__ void less_row_sums(pipeline p, float* sums) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    const auto of_rows = acc.reduce_rows(plus);
    of_rows.store(sums + tile.row);
    acc.transform([](float x, float sum) { return x - sum; }, of_rows);
    acc.store(tile.c());
  });
}

DEVICE_TEST(forms_epilogue, on_whole_rows) {
  for (const auto [n, wide_forms] : {std::pair{37, 5}, {56, 3}}) {
    ways ran;
    const problem on({{.m = 43, .n = n, .k = 264}});
    const device_matrix sums({f32, on.m, 1});
    const host_matrix expected = multiply(on.product, ones(n, 1));
    launch_each_way<less_row_sums>(
        ran, on.config, check_of({{on.c, axpby(1, on.product, -1, multiply(expected, ones(1, n)))}, {sums, expected}}),
        on.p, sums.data<float>());
    support::expect_equal(ran.forms(), wide_forms, "the number of forms that hold a row");
    ran.expect_ran(joined);
  }
  const problem on({{.m = 43, .n = 65, .k = 8}});
  support::expect_contains(launch<less_row_sums>({}, on.p, nullptr).message(), "its widest form has 64 columns");
}

}  // namespace
}  // namespace pipelines
