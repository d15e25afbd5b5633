// Every call of a solver and of an FFT, for other compilers than the build's. -DLARGE adds sizes that take long.
#include <complex>
#include <mathdx/mathdx.hpp>
#include <numbers>

#include "self_check.hpp"

using namespace mathdx;
using wide = std::complex<double>;

template <class T>
wide widened(T x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return x;
  } else {
    return {x.real(), x.imag()};
  }
}

template <class T>
T small_value() {
  if constexpr (std::is_arithmetic_v<T>) {
    return sample::small_integer();
  } else {
    return T(sample::small_integer(), sample::small_integer());
  }
}

// Row-major, in memory that the host can read.
template <class T>
matrix_view<T> random_matrix(int rows, int cols) {
  T* data = nullptr;
  sample::require(cudaMallocManaged(&data, sizeof(T) * rows * cols));
  for (int i = 0; i < rows * cols; ++i) data[i] = small_value<T>();
  return matrix(data, rows, cols, row_major);
}

template <class Found, class Expected>
void expect(const char* what, int rows, int cols, double tolerance, Found found, Expected expected) {
  for (int i = 0; i < rows * cols; ++i) {
    if (!(std::abs(wide(found(i / cols, i % cols)) - wide(expected(i / cols, i % cols))) <= tolerance))
      sample::fail(what);
  }
}

template <class T>
auto entries(matrix_view<T> x) {
  return [=](int i, int j) { return widened(x.data[i * x.ld + j]); };
}
auto transposed_of(auto x) {
  return [=](int i, int j) { return x(j, i); };
}
auto adjoint_of(auto x) {
  return [=](int i, int j) { return std::conj(x(j, i)); };
}
auto product_of(auto x, int k, auto y) {
  return [=](int i, int j) { return sample::sum(k, [&](int l) { return x(i, l) * y(l, j); }); };
}
wide identity(int i, int j) { return i == j ? 1 : 0; }

template <class T>
struct solutions {
  matrix_view<T> plain, transposed, adjoint, right, inverse, inverse_in_place, factors, determinant;
  matrix_view<int> pivots_and_info;
};

template <solve_descriptor D, class T>
[[mathdx::solve(s, D, {.precision = precision_of<T>, .arrangement = {row_major, row_major}, .shared = shared_ab})]]
__global__ void solve_square(matrix_view<T> a, matrix_view<T> b, solutions<T> out) {
  if (s.problem_index() != 0) return;
  auto [sa, sb] = s.shared();
  s.copy(get_tile(a, s.a_dim, 0, 0), sa);
  s.copy(make_tensor(b.data, s.get_layout_gmem_b()), sb);
  s.copy_wait();
  const auto factors = s.factor(sa, a.rows);
  factors.solve_transposed(sb, get_tile(out.transposed, s.x_dim, 0, 0));
  factors.solve_conj_transposed(sb, get_tile(out.adjoint, s.x_dim, 0, 0));
  factors.solve_right(transpose_view(sb), get_tile(out.right, s.right_dim, 0, 0));
  factors.solve(sb);
  s.copy(sb, get_tile(out.plain, s.b_dim, 0, 0));
  factors.inverse(make_tensor(out.inverse.data, s.get_layout_gmem_a(out.inverse.ld)));
  if constexpr (s.method == lu) {
    factors.store(get_tile(out.factors, s.a_dim, 0, 0), out.pivots_and_info.data);
  } else {
    factors.store(get_tile(out.factors, s.a_dim, 0, 0));
  }
  const T log_det(factors.log_det()), sign = factors.det_sign();
  if (s.thread_rank() == 0) {
    out.determinant(0, 0) = log_det;
    out.determinant(0, 1) = sign;
    out.pivots_and_info(0, s.n) = factors.ok() ? factors.info() : -1;
  }
  s.sync();
  s.copy(factors.inverse(), get_tile(out.inverse_in_place, s.a_dim, 0, 0));
}

// R is an upper triangle with 8 on its diagonal. A is R^H R / 8, or R^T, so its factors and determinant are known.
template <solve_descriptor D, class T>
void check_square(double tolerance) {
  using Solver = solve_of<solve_square<D, T>>;
  constexpr int n = Solver::n, k = Solver::k;
  const auto drawn = entries(random_matrix<T>(n, n));
  const auto r = [=](int i, int j) { return i == j ? wide(8) : i < j ? drawn(i, j) / 4.0 : wide(0); };
  const auto a = random_matrix<T>(n, n), b = random_matrix<T>(n, k);
  for (int i = 0; i < n * n; ++i) {
    const wide x = Solver::method == triangular ? r(i % n, i / n) : product_of(adjoint_of(r), n, r)(i / n, i % n) / 8.0;
    if constexpr (std::is_arithmetic_v<T>) {
      a.data[i] = T(x.real());
    } else {
      a.data[i] = T(x.real(), x.imag());
    }
  }
  const solutions<T> out{random_matrix<T>(n, k), random_matrix<T>(n, k), random_matrix<T>(n, k),
                         random_matrix<T>(k, n), random_matrix<T>(n, n), random_matrix<T>(n, n),
                         random_matrix<T>(n, n), random_matrix<T>(1, 2), random_matrix<int>(1, n + 1)};
  sample::require(launch<solve_square<D, T>>({}, a, b, out));
  sample::require(cudaDeviceSynchronize());

  const auto of_a = entries(a), of_b = entries(b), factors = entries(out.factors);
  expect("solve", n, k, tolerance, product_of(of_a, n, entries(out.plain)), of_b);
  expect("solve_transposed", n, k, tolerance, product_of(transposed_of(of_a), n, entries(out.transposed)), of_b);
  expect("solve_conj_transposed", n, k, tolerance, product_of(adjoint_of(of_a), n, entries(out.adjoint)), of_b);
  expect("solve_right", k, n, tolerance, product_of(entries(out.right), n, of_a), transposed_of(of_b));
  expect("inverse(to)", n, n, tolerance, product_of(of_a, n, entries(out.inverse)), identity);
  expect("inverse()", n, n, tolerance, product_of(of_a, n, entries(out.inverse_in_place)), identity);
  expect("determinant", 1, 2, tolerance * n, entries(out.determinant),
         [](int, int j) { return j == 0 ? n * std::log(8.0) : 1; });
  if (out.pivots_and_info.data[n] != 0) sample::fail("info");
  if constexpr (Solver::method == lu) {
    expect("pivots", 1, n, 0, entries(out.pivots_and_info), [](int, int j) { return j + 1; });
    expect("L and U", n, n, tolerance, factors,
           [=](int i, int j) { return i <= j ? r(i, j) : std::conj(r(j, i)) / 8.0; });
  } else {
    expect(
        "L", n, n, tolerance, [=](int i, int j) { return i >= j ? factors(i, j) : 0; },
        [=](int i, int j) { return Solver::method == cholesky ? std::conj(r(j, i)) / std::sqrt(8.0) : r(j, i); });
  }
}

template <class T>
struct reflections {
  matrix_view<T> least_squares, by_q, by_transposed, by_adjoint, factors, tau;
};

template <int M, int N, class T>
[[mathdx::solve(
    s, {.size = {M, N, N}, .precision = precision_of<T>, .method = qr, .arrangement = {col_major, row_major}})]]
__global__ void reflect(matrix_view<T> a, reflections<T> out) {
  const auto given = get_tile(a, s.b_dim, 0, 0);
  const auto factors = s.factor(given, a.rows, a.cols);
  factors.store(get_tile(out.factors, s.a_dim, 0, 0), out.tau.data);
  factors.solve(given, get_tile(out.least_squares, s.x_dim, 0, 0));
  factors.apply_q_conj_transposed(given, get_tile(out.by_adjoint, s.b_dim, 0, 0));
  factors.apply_q(get_tile(out.by_adjoint, s.b_dim, 0, 0), get_tile(out.by_q, s.b_dim, 0, 0));
  factors.apply_q_transposed(conj_transpose_view(transpose_view(given)), get_tile(out.by_transposed, s.b_dim, 0, 0));
}

template <int M, int N, class T>
void check_qr(double tolerance) {
  const auto a = random_matrix<T>(M, N);
  const reflections<T> out{random_matrix<T>(N, N), random_matrix<T>(M, N), random_matrix<T>(M, N),
                           random_matrix<T>(M, N), random_matrix<T>(M, N), random_matrix<T>(1, N)};
  sample::require(launch<reflect<M, N, T>>({}, a, out));
  sample::require(cudaDeviceSynchronize());

  const auto factors = entries(out.factors);
  const auto r = [=](int i, int j) { return i <= j ? factors(i, j) : 0; };
  expect("least squares", N, N, tolerance, entries(out.least_squares), identity);
  expect("apply_q_conj_transposed", M, N, tolerance, entries(out.by_adjoint), r);
  expect("apply_q_transposed", M, N, tolerance, entries(out.by_transposed), transposed_of(adjoint_of(r)));
  expect("apply_q", M, N, tolerance, entries(out.by_q), entries(a));
  // Only this tau makes I - tau v v^H unitary.
  const auto departure = [&](int, int j) {
    const wide tau = widened(out.tau.data[j]);
    const double length = 1 + sample::sum(M, [&](int i) { return i > j ? std::norm(factors(i, j)) : 0; });
    return std::norm(tau) * length - 2 * tau.real();
  };
  expect("tau", 1, N, tolerance, departure, [](int, int) { return 0; });
}

template <fft_descriptor D, class T, class Bin>
[[mathdx::fft(f, D, {.precision = precision_of<T>})]]
__global__ void there_and_back(matrix_view<T> x, matrix_view<Bin> spectra, matrix_view<T> doubled) {
  const int tile = blockIdx.x * f.tiles_per_block + f.tile_index();
  auto signals = f.get_accumulator();
  signals.load(get_tile(x, f.dim, tile, 0));
  const auto own_spectra = get_tile(spectra, f.spectrum_dim, tile, 0);
  f.forward(signals).store(own_spectra);
  f.sync();
  auto spectrum = f.get_spectrum();
  spectrum.load(own_spectra);
  spectrum.transform([](Bin z) { return z + z; });
  f.inverse(spectrum).store(get_tile(doubled, f.dim, tile, 0));
}

template <fft_descriptor D, class T, class Bin = T>
void check_fft(double tolerance) {
  using FFT = fft_of<there_and_back<D, T, Bin>>;
  constexpr int signals = 3, n = FFT::size;
  const auto x = random_matrix<T>(signals, n), doubled = random_matrix<T>(signals, n);
  const auto spectra = random_matrix<Bin>(signals, FFT::bins);
  constexpr int blocks = (signals + FFT::signals_per_block - 1) / FFT::signals_per_block;
  sample::require(launch<there_and_back<D, T, Bin>>({.grid = blocks}, x, spectra, doubled));
  sample::require(cudaDeviceSynchronize());

  const auto root = [](int j, int bin) { return std::polar(1.0, -2 * std::numbers::pi * (j * bin % n) / n); };
  expect("forward", signals, FFT::bins, tolerance, entries(spectra), product_of(entries(x), n, root));
  expect("inverse", signals, n, tolerance, entries(doubled), [&](int i, int j) { return 2.0 * entries(x)(i, j); });
}

constexpr solve_descriptor small_lu{.size = {6, 6, 2}, .method = lu, .problems_per_block = suggested};
// nvcc 13.5 treats a table as large as this Rader's apart.
constexpr fft_descriptor large_rader{.size = 1021}, bluestein{.size = 94};
constexpr fft_descriptor even_real{.size = 24, .data_type = data_type::real, .execution = per_warp};
static_assert(solve_type<merge(small_lu, {.precision = f64, .arrangement = {row_major, col_major}})>::pivoting);
static_assert(fft_type<merge(even_real, {.precision = f32})>::bins == 13);

#ifdef LARGE
constexpr solve_descriptor large_lu{.size = {64, 64, 4}, .method = lu};
constexpr solve_descriptor warp_cholesky{.size = {24, 24, 3}, .method = cholesky, .execution = per_warp};
constexpr solve_descriptor thread_triangle{.size = {4, 4, 1}, .method = triangular, .execution = per_thread};
constexpr fft_descriptor rader{.size = 127}, large{.size = 4096};
constexpr fft_descriptor odd_real{.size = 15, .data_type = data_type::real, .execution = per_thread};
#endif

int main() {
  check_square<small_lu, complex<double>>(1e-12);
  check_qr<7, 4, complex<float>>(1e-4);
  check_qr<3, 2, double>(1e-12);  // with a second instance, the launch bounds are left to nvcc to work out
  check_fft<large_rader, complex<float>>(1e-3);
  check_fft<bluestein, complex<float>>(1e-3);
  check_fft<even_real, double, complex<double>>(1e-12);
#ifdef LARGE
  check_square<large_lu, float>(1e-4);
  check_square<warp_cholesky, complex<double>>(1e-12);
  check_square<thread_triangle, double>(1e-12);
  check_qr<128, 128, float>(1e-2);
  check_qr<48, 32, complex<double>>(1e-11);
  check_fft<rader, complex<double>>(1e-11);
  check_fft<large, complex<float>>(1e-3);
  check_fft<odd_real, float, complex<float>>(1e-4);
#endif
}
