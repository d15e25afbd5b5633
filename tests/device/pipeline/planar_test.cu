// Complex matrices whose real and imaginary parts lie in two arrays.
#include "gemm_kernel.hpp"
#include "support/triangle.hpp"

namespace pipelines {
namespace {

using support::in_triangle;
using support::matrix_spec;
using support::number;
using support::position;

template <class T>
struct planes {
  device_matrix real, imaginary;

  explicit planes(const matrix_spec& spec, int seed = 0) : real(spec), imaginary(spec) {
    if (seed == 0) return;
    real.fill_integers(seed);
    imaginary.fill_integers(seed + 100);
  }
  auto view() const { return planar_view(view_of<T>(real), imaginary.data<T>()); }
  host_matrix values() const {
    const host_matrix others = imaginary.values();
    return real.values().map([&](number x, position at) { return number{x.re, others[at].re}; });
  }
  void expect_matches(const host_matrix& wanted, location where = location::current()) const {
    real.expect_matches(wanted.map([](number x, position) { return x.re; }), where);
    imaginary.expect_matches(wanted.map([](number x, position) { return x.im; }), where);
  }
};

constexpr descriptor complex_halves = pipelined<descriptor{.size = {64, 32, 32}, .data_type = data_type::complex}>;

[[mathdx::matmul(mm, complex_halves)]]
__global__ void with_residual(device_pipeline<planar<__half>, planar<float>, planar<float>> p,
                              matrix_view<const planar<float>> residual) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) {
    acc.transform([](complex<float> x, complex<float> r) { return x + r; }, tile.of(residual));
    acc.axpby(2.0F, complex<float>(0, 1), tile.c());
  });
}

struct planar_problem {
  index_t offset;
  planes<const __half> a{{.type = f16, .rows = 70, .cols = 45, .offset = offset, .batches = 2}, 1};
  planes<float> b{{.type = f32, .rows = 45, .cols = 40, .arrangement = col_major, .offset = offset}, 2};
  planes<float> c{{.type = f32, .rows = 70, .cols = 40, .offset = offset, .batches = 2}, 3};
  planes<float> residual{{.type = f32, .rows = 70, .cols = 40, .batches = 2}, 4};

  auto pipeline() const { return make_pipeline(a.view(), b.view(), c.view()); }
  void expect_result() const {
    const host_matrix sum = support::axpby(1, multiply(a.values(), b.values()), 1, residual.values());
    c.expect_matches(support::axpby(2, sum, {0, 1}, c.values()));
  }
};

DEVICE_TEST(planar, a_pipeline_repacks_or_gathers_them) {
  for (const index_t offset : {0, 1}) {
    const planar_problem on{offset};
    expect_ok(launch<with_residual>({}, on.pipeline(), on.residual.view()));
    on.expect_result();
  }
  const planar_problem on{0};
  auto p = on.pipeline();
  expect_ok(prepare<with_residual>(p));
  with_residual<<<p.grid_dim(), p.block_dim(), p.shared_bytes()>>>(p, on.residual.view());
  on.expect_result();
}

[[mathdx::matmul(mm, complex_halves, {.triangle = lower})]]
__global__ void lower_part(device_pipeline<planar<__half>, planar<float>, planar<float>> p) {
  mm.for_each_tile(p, [&](auto& acc, auto tile) { acc.axpby(1.0F, 1.0F, tile.c()); });
}

DEVICE_TEST(planar, a_triangle) {
  const planar_problem on{0};
  expect_ok(launch<lower_part>({}, on.pipeline()));
  const host_matrix sum = support::axpby(1, multiply(on.a.values(), on.b.values()), 1, on.c.values());
  on.c.real.expect_matches(in_triangle(lower, sum.map([](number x, position) { return x.re; }), on.c.real));
  on.c.imaginary.expect_matches(in_triangle(lower, sum.map([](number x, position) { return x.im; }), on.c.imaginary));
}

DEVICE_TEST(planar, missing_and_overlapping_parts_are_refused) {
  const planar_problem on{0};
  const auto expect_refused = [&](float* imaginary, const char* words) {
    const auto c = planar_view(view_of<float>(on.c.real), imaginary);
    const status result = launch<with_residual>({}, make_pipeline(on.a.view(), on.b.view(), c), on.residual.view());
    expect(!result.ok() && result.message().find(words) != std::string::npos, "the status is: " + result.message());
    on.c.real.expect_untouched();
  };
  expect_refused(nullptr, "the imaginary part of C is a null pointer");
  expect_refused(on.c.real.data<float>() + 8, "the real and imaginary parts of C overlap");
  expect_refused(on.residual.imaginary.data<float>(), "without being the same matrix");
}

// A stays in planes, B's conjugate transpose is interleaved by its copy, and C passes through shared memory.
[[mathdx::matmul(mm, {.size = {24, 16, 12},
                      .precision = f64,
                      .data_type = data_type::complex,
                      .arrangement = {row_major, col_major, row_major},
                      .shared = shared_b})]]
__global__ void in_a_tile(matrix_view<const planar<double>> a, matrix_view<const planar<double>> b,
                          matrix_view<planar<double>> c) {
  __shared__ double parts_of_a[2][24 * 12];
  __shared__ double parts_of_c[2][24 * 16];
  const auto sa = planar_view(make_tensor(parts_of_a[0], mm.get_layout_smem_a()), parts_of_a[1]);
  const auto sc = planar_view(make_tensor(parts_of_c[1], mm.get_layout_smem_c()), parts_of_c[0]);
  const auto sb = mm.shared();
  copy(get_tile(a.batch(blockIdx.x), mm.a_dim, 0, 0), sa);
  copy(conj_transpose_view(get_tile(b, make_layout<16, 12>(), 0, 0)), sb);
  copy_wait();
  mm.execute(1.0, sa, sb, 0.0, sc);
  __syncthreads();
  if (threadIdx.x == 0) sc(1, 2) += a.batch(blockIdx.x)(3, 4);
  __syncthreads();
  copy(sc, get_tile(c.batch(blockIdx.x), mm.c_dim, 0, 0));
}

DEVICE_TEST(planar, tensors_copy_multiply_and_index) {
  const planes<const double> a({.type = f64, .rows = 21, .cols = 12, .batches = 2}, 1);
  const planes<const double> b({.type = f64, .rows = 16, .cols = 12, .ld = 13}, 2);
  const planes<double> c({.type = f64, .rows = 21, .cols = 16, .batches = 2});
  expect_ok(launch<in_a_tile>({.grid = 2}, a.view(), b.view(), c.view()));
  host_matrix wanted = multiply(a.values(), b.values().transposed().conjugated());
  for (const index_t batch : {0, 1}) wanted[{1, 2, batch}] = wanted[{1, 2, batch}] + a.values()[{3, 4, batch}];
  c.expect_matches(wanted);
}

}  // namespace
}  // namespace pipelines
