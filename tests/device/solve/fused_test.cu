// Solvers beside products, FFTs and each other, on integers for which every result is exact.
#include <cuda_fp16.h>

#include <mathdx/mathdx.hpp>

#include "device/solve/exact_batch.hpp"
#include "support/device_matrix.hpp"

namespace {

using namespace mathdx;
using solvers::exact_triangles;
using support::device_matrix;
using support::expect_ok;
using support::host_matrix;
using support::multiply;

// A row-major batch, which holds poison or the given values.
template <class T>
struct batch : device_matrix {
  static constexpr bool is_complex = std::is_same_v<T, complex<float>>;

  batch(support::index_t rows, support::index_t cols, support::index_t count)
      : device_matrix({.type = precision_of<T>, .rows = rows, .cols = cols, .batches = count, .complex = is_complex}) {}
  explicit batch(const host_matrix& given) : batch(given.rows(), given.cols(), given.batches()) { fill(given); }

  matrix_view<T> view() const {
    return matrix(data<T>(), spec().rows, spec().cols, row_major).batched(spec().batches, spec().batch_stride);
  }
};

template <class T>
host_matrix integers(int rows, int cols, int count) {
  batch<T> drawn(rows, cols, count);
  drawn.fill_integers(rows, 1);
  return drawn.values();
}

template <class T>
using input = matrix_view<const T>;

[[mathdx::solve(s, {.size = {8, 8, 8}, .precision = f32, .method = triangular, .arrangement = {row_major, row_major}})]]
__global__ void solve_into(input<float> a, input<float> b, matrix_view<float> x) {
  const auto own = [&](const auto& whole) { return get_tile(whole.batch(blockIdx.x), s.a_dim, 0, 0); };
  s.factor(own(a)).solve(own(b), own(x));
}

// With a product, a square input would be taken for an operand that other tiles read.
DEVICE_TEST(fused, an_output_may_be_an_input_but_not_overlap_it_otherwise) {
  constexpr int n = solve_of<solve_into>::n, count = 3;
  const host_matrix l = exact_triangles(n, count, true), x = integers<float>(n, n, count);
  const batch<float> a(l), b(multiply(l, x));
  expect_ok(launch<solve_into>({.grid = count}, a.view(), b.view(), b.view()));
  b.expect_matches(x);
  matrix_view<float> shifted = b.view();
  ++shifted.data;
  support::expect_contains(launch<solve_into>({.grid = count}, a.view(), b.view(), shifted).message(),
                           "without being the same matrix");
}

constexpr descriptor by_rows{.arrangement = {row_major, row_major, row_major}};
constexpr solve_descriptor in_rows{.precision = f32, .arrangement = {row_major, row_major}};

// G G^H X = B, from the triangle of the product that the solver reads.
template <class T, descriptor Product, solve_descriptor Solver>
[[mathdx::matmul(mm, Product)]] [[mathdx::solve(s, Solver)]]
__global__ void normal_equations(input<T> g, matrix_view<T> b) {
  const int i = blockIdx.x * s.problems_per_block + s.problem_index();
  if (i >= g.batch_count) return;
  auto [left, right] = mm.shared();
  const auto tile = get_tile(g.batch(i), mm.a_dim, 0, 0);
  mm.copy(tile, left);
  mm.copy(conj_transpose_view(tile), right);
  mm.copy_wait();
  s.factor(mm.execute(left, right)).solve(get_tile(b.batch(i), s.b_dim, 0, 0));
}

template <class T, matrix_part Part>
void check_normal_equations() {
  constexpr descriptor gram = merge(by_rows, {.size = {19, 19, 19},
                                              .precision = precision_of<T>,
                                              .block_size = 128,
                                              .products_per_block = 2,
                                              .triangle = Part});
  constexpr solve_descriptor solver = merge(in_rows, {.size = {19, 19, 2},
                                                      .precision = precision_of<T>,
                                                      .method = cholesky,
                                                      .triangle = Part,
                                                      .problems_per_block = 2});
  for (const int n : {19, 13}) {
    const host_matrix g = exact_triangles(n, 3, true, batch<T>::is_complex), x = integers<T>(n, 2, 3);
    const batch<T> factor(g), b(multiply(multiply(g, g.transposed().conjugated()), x));
    expect_ok(launch<normal_equations<T, gram, solver>>({.grid = 2}, factor.view(), b.view()));
    b.expect_matches(x);
  }
}

DEVICE_TEST(fused, lower_triangle_of_a_product) { check_normal_equations<double, lower>(); }
DEVICE_TEST(fused, upper_triangle_of_a_complex_product) { check_normal_equations<complex<float>, upper>(); }

constexpr descriptor halves = merge(by_rows, {.size = {64, 64, 64}, .precision = {f16, f16, f32}});
constexpr solve_descriptor plain_lu = merge(in_rows, {.size = {64, 64, 1}, .method = lu, .pivoting = false});

template <auto Schedule>
[[mathdx::matmul(mm, halves, {.with_pipeline = true, .schedule = Schedule})]] [[mathdx::solve(s, plain_lu)]]
__global__ void in_epilogue(device_pipeline<__half, __half, float> p, matrix_view<float> b) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    s.factor(acc).solve(get_tile(b.batch(tile.batch), s.b_dim, 0, 0));
    acc.store(tile.c());
  });
}

// One block takes all the tiles, so each solver is used again.
template <auto Schedule>
void check_epilogue() {
  constexpr int count = 5;
  for (const int n : {64, 40}) {
    const host_matrix l = exact_triangles(n, count, true), u = exact_triangles(n, count, false);
    const host_matrix a = multiply(l, u), x = integers<float>(n, 1, count);
    const batch<__half> left(l), right(u);
    const batch<float> product(n, n, count), b(multiply(a, x));
    expect_ok(launch<in_epilogue<Schedule>>({.multiprocessors = 1},
                                            make_pipeline(left.view(), right.view(), product.view()), b.view()));
    product.expect_matches(a);
    b.expect_matches(x);
  }
}

DEVICE_TEST(fused, in_an_epilogue) { check_epilogue<cooperative>(); }
DEVICE_TEST(fused, in_ping_pong_epilogues) { check_epilogue<ping_pong>(); }

constexpr solve_descriptor substitution = merge(in_rows, {.size = {64, 64, 16}, .method = triangular});
constexpr descriptor twenty = merge(by_rows, {.size = {20, 20, 20}, .precision = f32});

// The inverse of T times C, and C times that inverse.
[[mathdx::matmul(mm, twenty)]] [[mathdx::solve(s, substitution, {.size = {20, 20, 20}})]]
__global__ void by_inverse(input<float> t, input<float> c, matrix_view<float> from_left,
                           matrix_view<float> from_right) {
  auto [as_a, as_b] = mm.shared();
  mm.copy(get_tile(c, mm.a_dim, 0, 0), as_a);
  mm.copy(get_tile(c, mm.b_dim, 0, 0), as_b);
  mm.copy_wait();
  const auto inverse = s.factor(get_tile(t, s.a_dim, 0, 0)).inverse();
  mm.execute(inverse, as_b).store(get_tile(from_left, mm.c_dim, 0, 0));
  mm.execute(as_a, inverse).store(get_tile(from_right, mm.c_dim, 0, 0));
}

DEVICE_TEST(fused, inverse_as_either_operand) {
  for (const int n : {20, 11}) {
    const host_matrix t = exact_triangles(n, 1, true), x = integers<float>(n, n, 1);
    const batch<float> triangle(t), c(multiply(multiply(t, x), t)), from_left(n, n, 1), from_right(n, n, 1);
    expect_ok(launch<by_inverse>({}, triangle.view(), c.view(), from_left.view(), from_right.view()));
    from_left.expect_matches(multiply(x, t));
    from_right.expect_matches(multiply(t, x));
  }
}

// On sm_90a WGMMA reads what the solver wrote.
[[mathdx::matmul(mm, halves, {.size = {64, 16, 64}})]] [[mathdx::solve(s, substitution, {.triangle = upper})]]
__global__ void into_operand(input<float> t, input<__half> b, matrix_view<float> x) {
  auto [inverse, given] = mm.shared();
  mm.copy(get_tile(b, mm.b_dim, 0, 0), given);
  s.factor(get_tile(t, s.a_dim, 0, 0)).inverse(inverse);
  mm.execute(inverse, given).store(get_tile(x, mm.c_dim, 0, 0));
}

DEVICE_TEST(fused, inverse_into_a_narrower_operand) {
  for (const int n : {64, 37}) {
    const host_matrix t = exact_triangles(n, 1, false), x = integers<float>(n, 16, 1);
    const batch<float> triangle(t), result(n, 16, 1);
    const batch<__half> b(multiply(t, x));
    expect_ok(launch<into_operand>({}, triangle.view(), b.view(), result.view()));
    result.expect_matches(x);
  }
}

// The solver reads A and B from the operands of a product, and leaves X there for it: A X is B again.
[[mathdx::matmul(mm, halves, {.size = {64, 16, 64}})]] [[mathdx::solve(s, substitution)]]
__global__ void on_operands(input<__half> t, input<__half> b, matrix_view<float> x, matrix_view<float> product) {
  auto [as_a, as_b] = mm.shared();
  mm.copy(get_tile(t, mm.a_dim, 0, 0), as_a);
  mm.copy(get_tile(b, mm.b_dim, 0, 0), as_b);
  s.factor(as_a).solve(as_b);
  s.copy(as_b, get_tile(x, s.x_dim, 0, 0));
  mm.execute(as_a, as_b).store(get_tile(product, mm.c_dim, 0, 0));
}

DEVICE_TEST(fused, in_the_operands_of_a_product) {
  for (const int n : {64, 37}) {
    const host_matrix t = exact_triangles(n, 1, true), x = integers<float>(n, 16, 1);
    const batch<__half> triangle(t), b(multiply(t, x));
    const batch<float> result(n, 16, 1), product(n, 16, 1);
    expect_ok(launch<on_operands>({}, triangle.view(), b.view(), result.view(), product.view()));
    result.expect_matches(x);
    product.expect_matches(b.values());
  }
}

constexpr solve_descriptor four = merge(plain_lu, {.size = {4, 4, 1}, .data_type = data_type::complex});

// The rows of A are the spectra of four points, which need no rounding.
[[mathdx::fft(f, {.size = 4, .precision = f32, .signals_per_block = 4})]] [[mathdx::solve(s, four)]]
__global__ void of_spectra(input<complex<float>> signals, matrix_view<complex<float>> b) {
  s.factor(f.forward(get_tile(signals, f.dim, 0, 0))).solve(get_tile(b, s.b_dim, 0, 0));
}

DEVICE_TEST(fused, accumulator_of_an_fft) {
  const host_matrix inverse_transform = host_matrix(4, 4).map([](support::number, support::position at) {
    constexpr support::number quarter_turns[] = {{0.25, 0}, {0, 0.25}, {-0.25, 0}, {0, -0.25}};
    return quarter_turns[at.row * at.col % 4];
  });
  const host_matrix a = multiply(exact_triangles(4, 1, true, true), exact_triangles(4, 1, false, true));
  const host_matrix x = integers<complex<float>>(4, 1, 1);
  const batch<complex<float>> signals(multiply(a, inverse_transform)), b(multiply(a, x));
  expect_ok(launch<of_spectra>({}, signals.view(), b.view()));
  b.expect_matches(x);
}

// A is the conjugate transpose of what lies in two planes, as B does.
[[mathdx::solve(s, four)]]
__global__ void of_views(input<planar<float>> adjoint, matrix_view<planar<float>> b) {
  s.factor(conj_transpose_view(get_tile(adjoint, s.a_dim, 0, 0))).solve(get_tile(b, s.b_dim, 0, 0));
}

DEVICE_TEST(fused, planar_and_conjugated_views) {
  const auto re = [](support::number z, support::position) { return z.re; };
  const auto im = [](support::number z, support::position) { return z.im; };
  const host_matrix a = multiply(exact_triangles(4, 1, true, true), exact_triangles(4, 1, false, true));
  const host_matrix adjoint = a.transposed().conjugated(), x = integers<complex<float>>(4, 1, 1), b = multiply(a, x);
  const batch<float> a_re(adjoint.map(re)), a_im(adjoint.map(im)), b_re(b.map(re)), b_im(b.map(im));
  expect_ok(
      launch<of_views>({}, planar_view(a_re.view(), a_im.data<float>()), planar_view(b_re.view(), b_im.data<float>())));
  b_re.expect_matches(x.map(re));
  b_im.expect_matches(x.map(im));
}

constexpr solve_descriptor six =
    merge(in_rows, {.size = {6, 6, 1}, .data_type = data_type::complex, .method = triangular, .shared = shared_a});

// L U X = B through extra shared memory, with both real triangles held at once. L is written by hand.
[[mathdx::solve(first, six)]] [[mathdx::solve(second, six, {.triangle = upper, .shared = shared_none})]]
__global__ void two_at_once(input<float> l, input<float> transposed_u, matrix_view<complex<float>> b) {
  const auto [own] = first.shared();
  for (int i = first.thread_rank(); i < first.m * first.n; i += first.threads_per_problem)
    own(i / first.n, i % first.n) = complex<float>(l(i / first.n, i % first.n));
  auto x = make_tensor(first.extra_shared<complex<float>>(), make_layout<6, 1>());
  const auto of_l = first.factor(own);
  const auto of_u = second.factor(transpose_view(get_tile(transposed_u, second.a_dim, 0, 0)));
  for (int col = 0; col < b.cols; ++col) {
    of_l.solve(get_tile(b, first.b_dim, 0, col), x);
    of_u.solve(x, get_tile(b, first.b_dim, 0, col));
  }
}

DEVICE_TEST(fused, two_solvers_at_once) {
  const host_matrix l = exact_triangles(6, 1, true), u = exact_triangles(6, 1, false);
  const host_matrix x = integers<complex<float>>(6, 3, 1);
  const batch<float> left(l), right(u.transposed());
  const batch<complex<float>> b(multiply(multiply(l, u), x));
  expect_ok(
      launch<two_at_once>({.extra_shared_bytes = 6 * sizeof(complex<float>)}, left.view(), right.view(), b.view()));
  b.expect_matches(x);
  static_assert(solve_of<two_at_once>::triangle == lower && solve_of<two_at_once, 1>::triangle == upper);
}

}  // namespace
