// Copies, clearing, element access, views and tiles of a larger matrix.
#include <cuda_fp16.h>

#include "device/harness/tile_problem.hpp"

namespace {

using namespace harness;

constexpr descriptor half_tile{
    .size = {24, 24, 40}, .precision = {f16, f16, f32}, .arrangement = {row_major, col_major, row_major}};

template <int Alignment>
[[mathdx::matmul(mm, half_tile, {.block_size = 48})]]
__global__ void there_and_back(const __half* from, __half* to, int ld) {
  const auto [sa, sb] = mm.shared();
  copy(make_tensor(from, mm.get_layout_gmem_a(ld)), sa, Alignment);
  copy_wait();
  copy(sa, make_tensor(to, mm.get_layout_gmem_a(ld)), Alignment);
  copy_wait();
}

template <int Alignment>
void check_there_and_back() {
  constexpr int step = Alignment / 2;
  const support::matrix_spec spec{.type = f16, .rows = 24, .cols = 40, .ld = 40 + step, .offset = step};
  device_matrix from(spec);
  const device_matrix to(spec);
  from.fill_reals(Alignment);
  expect_ok(launch<there_and_back<Alignment>>({}, from.data<__half>(), to.data<__half>(), 40 + step));
  to.expect_matches(from.values());
}

DEVICE_TEST(copy, at_each_alignment) {
  check_there_and_back<2>();
  check_there_and_back<4>();
  check_there_and_back<8>();
  check_there_and_back<16>();
}

[[mathdx::matmul(mm, half_tile)]]
__global__ void read_by_element(const __half* a, float* out, bool clears) {
  const auto [sa, sb] = mm.shared();
  copy(make_tensor(a, mm.get_layout_gmem_a()), sa);
  copy_wait();
  if (clears) clear(sa);
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); i < mm.m * mm.k; i += mm.block_size) {
    const int row = i / mm.k;
    const int col = i % mm.k;
    out[i] = __half2float(sa(row, col)) + __half2float(sa.data()[sa.layout()(row, col)]);
  }
}

void check_read_by_element(bool clears) {
  const tile_problem p(half_tile);
  const device_matrix out({f32, 24, 40});
  expect_ok(launch<read_by_element>({}, p.a.data<__half>(), out.data<float>(), clears));
  out.expect_matches(p.a.values().map([&](number x, position) { return clears ? 0 : x * 2; }));
}

DEVICE_TEST(tensor, elements_of_a_suggested_layout) { check_read_by_element(false); }
DEVICE_TEST(tensor, clear_in_shared_memory) { check_read_by_element(true); }

[[mathdx::matmul(mm, half_tile)]]
__global__ void clear_padded(float* c, int ld) {
  clear(make_tensor(c, mm.get_layout_gmem_c(ld)));
}

DEVICE_TEST(tensor, clear_leaves_the_padding_alone) {
  const device_matrix c({.type = f32, .rows = 24, .cols = 24, .ld = 27});
  expect_ok(launch<clear_padded>({}, c.data<float>(), 27));
  c.expect_matches(host_matrix(24, 24));
}

// A times its own transpose, which is conjugated too if A is complex.
template <descriptor D, class T>
[[mathdx::matmul(mm, D)]]
__global__ void gram(const T* a, c_value_t<matmul_type<D>{}>* c, bool view_in_copy) {
  const auto [sa, sb] = mm.shared();
  const auto ga = make_tensor(a, mm.get_layout_gmem_a());
  const auto view = [](auto tensor) {
    if constexpr (D.data_type.value == data_type::complex) {
      return conj_transpose_view(tensor);
    } else {
      return transpose_view(tensor);
    }
  };
  copy(ga, sa);
  copy(view(ga), sb);
  copy_wait();
  auto acc = view_in_copy ? mm.execute(sa, sb) : mm.execute(sa, view(sa));
  acc.store(make_tensor(c, mm.get_layout_gmem_c()));
}

template <descriptor D, class T, class C>
void check_gram() {
  for (const bool view_in_copy : {false, true}) {
    const tile_problem p(D);
    expect_ok(launch<gram<D, T>>({}, p.a.data<T>(), p.c.data<C>(), view_in_copy));
    p.c.expect_matches(multiply(p.a.values(), p.a.values().transposed().conjugated()));
  }
}

DEVICE_TEST(view, transposed) { check_gram<merge(half_tile, descriptor{.size = {64, 64, 16}}), __half, float>(); }

DEVICE_TEST(view, conjugate_transposed) {
  check_gram<merge(half_tile, descriptor{.size = {9, 9, 12}, .data_type = data_type::complex}), complex<__half>,
             complex<float>>();
}

constexpr descriptor float_tile{
    .size = {16, 16, 16}, .precision = f32, .arrangement = {row_major, row_major, row_major}, .shared = shared_none};

[[mathdx::matmul(mm, float_tile)]]
__global__ void left_half(const float* wide_a, const float* b, float* c) {
  constexpr int wide = 2 * mm.k;
  __shared__ float wide_buffer[mm.m * wide];
  __shared__ float b_buffer[mm.b_size];
  for (unsigned i = threadIdx.x; i < mm.m * wide; i += blockDim.x) wide_buffer[i] = wide_a[i];
  const auto sb = make_tensor(b_buffer, mm.get_layout_smem_b());
  copy(make_tensor(b, mm.get_layout_gmem_b()), sb);
  copy_wait();
  mm.execute(make_tensor(wide_buffer, mm.get_layout_smem_a(wide)), sb).store(make_tensor(c, mm.get_layout_gmem_c()));
}

DEVICE_TEST(view, into_a_wider_tile_uses_the_real_stride) {
  const tile_problem p(float_tile, 1, {32, 16, 16});
  expect_ok(launch<left_half>({}, p.a.data<float>(), p.b.data<float>(), p.c.data<float>()));
  p.expect_gemm(1, 0);
}

template <descriptor D, class In, class Out>
[[mathdx::matmul(mm, D)]]
__global__ void tiled(matrix_view<const In> a, matrix_view<const In> b, matrix_view<Out> c, int k, Out beta) {
  const auto [sa, sb] = mm.shared();
  auto acc = mm.suggest_accumulator();
  for (int step = 0; step * mm.k < k; ++step) {
    copy(get_tile(a, mm.a_dim, blockIdx.x, step), sa);
    copy(get_tile(b, mm.b_dim, step, blockIdx.y), sb);
    copy_wait();
    mm.execute(sa, sb, acc);
    __syncthreads();
  }
  acc.axpby(Out{1}, beta, get_tile(c, mm.c_dim, blockIdx.x, blockIdx.y));
}

template <class T>
matrix_view<T> view_of(const device_matrix& m) {
  return matrix(m.data<T>(), m.spec().rows, m.spec().cols, m.spec().arrangement, m.spec().ld);
}

template <descriptor D, class In, class Out>
void launch_tiled(matrix_view<const In> a, matrix_view<const In> b, matrix_view<Out> c, mnk<int> size, Out beta) {
  const dim3 grid((size.m + D.size.m - 1) / D.size.m, (size.n + D.size.n - 1) / D.size.n);
  expect_ok(launch<tiled<D, In, Out>>({.grid = grid}, a, b, c, size.k, beta));
}

template <descriptor D, class In>
void check_tiled(mnk<int> size, abc<support::index_t> ld) {
  for (const float beta : {0.0F, 2.0F}) {
    tile_problem p(merge(D, descriptor{.size = size}), 1, ld);
    if (beta == 0) p.c.poison();
    launch_tiled<D>(view_of<const In>(p.a), view_of<const In>(p.b), view_of<float>(p.c), size, beta);
    p.expect_gemm(1, beta);
  }
}

DEVICE_TEST(get_tile, a_matrix_that_is_no_whole_number_of_tiles) {
  constexpr descriptor small_tile =
      merge(float_tile, descriptor{.size = {8, 4, 8}, .block_size = 64, .shared = shared_ab});
  check_tiled<small_tile, float>({21, 15, 28}, {29, 17, 16});
  if (!support::on_simulator()) check_tiled<small_tile, float>({1000, 1500, 500}, {500, 1500, 1500});
}

DEVICE_TEST(get_tile, edges_inside_a_vector_of_halves) {
  constexpr descriptor tile = merge(half_tile, descriptor{.size = {64, 32, 32}});
  check_tiled<tile, __half>({70, 37, 45}, {48, 48, 40});
  check_tiled<tile, __half>({70, 37, 45}, {45, 47, 37});
}

DEVICE_TEST(get_tile, of_matrices_in_the_other_arrangement) {
  constexpr descriptor tile = merge(half_tile, descriptor{.size = {64, 32, 32}});
  constexpr mnk<int> size{72, 40, 48};
  const tile_problem p(merge(tile, descriptor{.size = size, .arrangement = {col_major, row_major, col_major}}));
  launch_tiled<tile>(view_of<const __half>(p.a), view_of<const __half>(p.b), view_of<float>(p.c), size, 2.F);
  p.expect_gemm(1, 2);
}

[[mathdx::matmul(mm, half_tile, {.block_size = 32, .execution = per_warp, .shared = shared_none})]]
__global__ void on_windows(matrix_view<const __half> a, matrix_view<const __half> b, matrix_view<float> c) {
  mm.execute(2, get_tile(a, mm.a_dim, blockIdx.x, 0), get_tile(b, mm.b_dim, 0, 0), 3,
             get_tile(c, mm.c_dim, blockIdx.x, 0), [](__half x) { return __half2float(x) + 1; });
}

// The functor does not map zero to zero, so it would show if it saw the zeros past the edge.
DEVICE_TEST(get_tile, as_operands_of_a_warp) {
  const tile_problem p(merge(half_tile, descriptor{.size = {30, 21, 33}}));
  expect_ok(
      launch<on_windows>({.grid = 2}, view_of<const __half>(p.a), view_of<const __half>(p.b), view_of<float>(p.c)));
  const host_matrix loaded = p.a.values().map([](number x, position) { return x + 1; });
  p.c.expect_matches(support::axpby(2, multiply(loaded, p.b.values()), 3, p.c.values()));
}

[[mathdx::matmul(mm, float_tile, {.size = {3, 3, 3}, .block_size = 32, .execution = per_thread})]]
__global__ void on_arrays(const float* a, const float* b, float* c) {
  constexpr int size = 9;
  const int start = mm.product_index() * size;
  float own_a[size];
  float own_b[size];
  float own_c[size];
  mm.copy(make_tensor(a + start, mm.get_layout_gmem_a()), make_tensor(own_a, mm.get_layout_smem_a()));
  mm.copy(make_tensor(b + start, mm.get_layout_gmem_b()), make_tensor(own_b, mm.get_layout_smem_b()));
  mm.copy_wait();
  mm.execute(1, own_a, own_b, 0, own_c);
  mm.copy(make_tensor(own_c, mm.get_layout_smem_c()), make_tensor(c + start, mm.get_layout_gmem_c()));
}

DEVICE_TEST(tensor, on_a_threads_own_arrays) {
  const tile_problem p(matmul_of<on_arrays>::description, 32);
  expect_ok(launch<on_arrays>({}, p.a.data<float>(), p.b.data<float>(), p.c.data<float>()));
  p.expect_gemm(1, 0);
}

DEVICE_TEST(get_tile, offsets_past_32_bits) {
  if (support::on_simulator()) return support::skip("needs 8 GiB and billions of stores");
  constexpr mnk<int> size{32769, 65536, 16};
  constexpr descriptor tile{
      .size = {64, 64, 16}, .precision = {i8, i8, i32}, .arrangement = {row_major, col_major, row_major}};
  device_matrix a({i8, size.m, size.k, row_major});
  device_matrix b({i8, size.k, size.n, col_major});
  a.fill_integers(1);
  b.fill_integers(2);
  constexpr std::size_t row_bytes = sizeof(int) * size.n;
  int* c = nullptr;
  if (!expect(cudaMalloc(&c, row_bytes * size.m) == cudaSuccess, "no memory for C")) return;
  expect(cudaMemset(c, 0xa5, row_bytes * size.m) == cudaSuccess, "cannot poison C");
  launch_tiled<tile>(view_of<const std::int8_t>(a), view_of<const std::int8_t>(b), matrix(c, size.m, size.n, row_major),
                     size, 0);
  for (const std::size_t row : {0, 16384, size.m - 1}) {
    const device_matrix copied({i32, 1, size.n});
    expect(cudaMemcpy(copied.data<int>(), c + (row * size.n), row_bytes, cudaMemcpyDeviceToDevice) == cudaSuccess,
           "cannot copy a row");
    copied.expect_matches(multiply(a.values().window({static_cast<support::index_t>(row)}, 1, size.k), b.values()));
  }
  expect(cudaFree(c) == cudaSuccess, "cannot free C");
}

}  // namespace
