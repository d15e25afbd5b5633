#include "gemm_case.hpp"

#include <cstdlib>
#include <random>
#include <sstream>

namespace pipelines {
namespace {

using namespace mathdx;
using detail::operand;

support::matrix_spec spec_of(const descriptor& product, precision stored, operand which, const gemm_case& c) {
  const placement& place = which == operand::a ? c.a : which == operand::b ? c.b : c.c;
  const index_t rows = which == operand::b ? c.k : c.m;
  const index_t cols = which == operand::a ? c.k : c.n;
  const arrangement order = product.arrangement[which];
  const index_t unit = place.aligned ? detail::max_vector_bytes / detail::bytes_of(stored) : 1;
  const index_t length = std::max<index_t>(order == row_major ? cols : rows, 1);
  return {.type = stored,
          .rows = rows,
          .cols = cols,
          .arrangement = order,
          .ld = detail::round_up(length, unit) + place.padding * unit,
          .offset = place.offset * unit,
          .batches = c.batches,
          .batch_stride = place.broadcast ? 0 : support::packed,
          .complex = detail::is_complex(product, which)};
}

std::string describe(const gemm_case& c) {
  std::ostringstream text;
  text << c.batches << " of " << c.m << "x" << c.n << "x" << c.k << ", alpha " << c.alpha << ", beta " << c.beta
       << ", grid " << c.grid << (c.chevrons ? ", chevrons" : "") << ", seed " << c.seed;
  for (const placement& place : {c.a, c.b, c.c}) {
    text << " {" << place.padding << ", " << place.offset << ", " << place.aligned << ", " << place.broadcast << "}";
  }
  return text.str();
}

long from_environment(const char* name, long otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stol(text);
}

gemm_case random_case(const descriptor& product, std::mt19937& random) {
  const auto below = [&](index_t end) { return static_cast<index_t>(random() % end); };
  const auto extent = [&](index_t tile, index_t tiles) {
    return below(3) == 0 ? tile * (1 + below(tiles)) : 1 + below(tile * tiles);
  };
  const auto place = [&](bool input) {
    return placement{
        .padding = below(3), .offset = below(3), .aligned = below(3) != 0, .broadcast = input && below(5) == 0};
  };
  const int cluster = product.cluster.given() ? static_cast<int>(product.cluster.m * product.cluster.n) : 1;
  const index_t reach = support::on_simulator() ? 2 : 3;
  const bool deep = below(8) == 0 && !support::on_simulator();
  return {.m = extent(product.size.m, deep ? 1 : reach),
          .n = extent(product.size.n, deep ? 1 : reach),
          .k = extent(product.size.k, deep ? 40 : 2 * reach),
          .batches = below(4) == 0 && !deep ? 1 + below(3) : 1,
          .a = place(true),
          .b = place(true),
          .c = place(false),
          .alpha = below(2) == 0 ? 1 : -2,
          .beta = static_cast<int>(below(2)),
          .reals = below(4) == 0,
          .grid = below(3) == 0 ? cluster * static_cast<int>(1 + below(2)) : 0,
          .chevrons = below(8) == 0,
          .seed = static_cast<unsigned>(random())};
}

}  // namespace

gemm_matrices::gemm_matrices(const descriptor& product, abc<mathdx::precision> stored, const gemm_case& c)
    : precision(product.precision),
      conjugate(product.conjugate),
      batches(c.batches),
      a(spec_of(product, stored.a, operand::a, c)),
      b(spec_of(product, stored.b, operand::b, c)),
      c(spec_of(product, stored.c, operand::c, c)) {
  // fp8 tensor cores drop low bits even within one instruction, so those sums are checked on integers.
  const bool reals = c.reals && detail::is_floating(precision.a) && !detail::is_fp8(precision.a);
  const index_t limit = detail::is_fp8(precision.a) ? 1 : 3;
  reals ? a.fill_reals(c.seed) : a.fill_integers(c.seed, limit);
  reals ? b.fill_reals(c.seed + 1) : b.fill_integers(c.seed + 1, limit);
  if (c.alpha == 0) {
    a.poison();
    b.poison();
  }
  if (c.beta != 0) this->c.fill_integers(c.seed + 2);
}

support::host_matrix gemm_matrices::expected(int alpha, int beta) const {
  const int digits = support::sum_digits(precision);
  const auto factor = [](const device_matrix& given, mathdx::precision type, bool is_conjugated) {
    const support::host_matrix rounded = given.values().rounded_to(type);
    return is_conjugated ? rounded.conjugated() : rounded;
  };
  const support::host_matrix product =
      alpha == 0 ? support::host_matrix(c.spec().rows, c.spec().cols)
                 : multiply(factor(a, precision.a, conjugate.a), factor(b, precision.b, conjugate.b), digits);
  return axpby(alpha, product, beta, c.values(), digits);
}

void check(const gemm_kernel& kernel, const gemm_case& c, location where) {
  const support::trace about(describe(c), where);
  const gemm_matrices matrices(kernel.product, kernel.stored, c);
  if (support::expect_ok(kernel.launch(matrices, c), where))
    matrices.c.expect_matches(matrices.expected(c.alpha, c.beta), where);
}

void check_any_shape(const gemm_kernel& kernel) {
  const auto [m, n, k] = kernel.product.size.value();
  check(kernel, {.m = 2 * m + 1, .n = n + 8, .k = 2 * k + 8, .reals = true});
  check(kernel, {.m = m - 1, .n = n + 3, .k = k + 1, .a = odd, .b = odd, .c = odd, .alpha = -2, .beta = 1});
  check(kernel, {.m = 3, .n = 5, .k = k + 1, .batches = 2, .a = odd, .b = {.broadcast = true}, .chevrons = true});
  check(kernel, {.m = 2 * m + 1, .n = n + 8, .k = 3 * k, .alpha = 0, .beta = 2});
  std::mt19937 random(from_environment("MATHDX_SEED", 1) * 1000 + m + 3 * n + 7 * k +
                      static_cast<int>(kernel.stored.a));
  for (long i = from_environment("MATHDX_RANDOM_LAUNCHES", 3); i > 0; --i)
    check(kernel, random_case(kernel.product, random));
}

}  // namespace pipelines
