// Matrices get their singular values by random rotations of a diagonal, or are products of small integer factors.
#include "device/solve/matrices.hpp"

#include <limits>
#include <numeric>
#include <random>

namespace solvers {
namespace {

class generator {
 public:
  generator(const matrix_class& of, std::uint64_t seed) : of_(of), engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % count); }

  scalar value(bool is_whole) {
    const auto part = [&] { return is_whole ? below(3) - 1 : (engine_() * 0x1p-63L) - 1; };
    return {part(), of_.is_complex ? part() : 0};
  }

  dense with_condition(shape size, real condition) {
    const int steps = std::min(size.rows, size.cols);
    dense a(size.rows, size.cols);
    for (int i = 0; i < steps; ++i) a(i, i) = std::pow(condition, -i / std::max<real>(steps - 1, 1));
    // Elimination without pivoting is stable on a definite matrix, and the phases of its rows change nothing in that.
    const bool is_definite = of_.method == factorisation::cholesky || (of_.method == factorisation::lu && !of_.pivots);
    if (is_definite) {
      a = leading(a, steps, steps);
      const generator same = *this;
      a = adjoint(mix_rows(a));
      *this = same;
      a = mix_rows(a);
      a = tabulate(size.rows, size.cols, [&](int row, int col) {
        if (row >= steps || col >= steps) return a(row % steps, col % steps) / real(2);
        return (a(row, col) + std::conj(a(col, row))) / real(2);
      });
    } else {
      a = mix_rows(transpose(mix_rows(transpose(a))));
    }
    if (of_.method == factorisation::triangular) a = triangle_of_qr(a);
    if (of_.method != factorisation::cholesky) turn_rows(a);
    return of_.method == factorisation::triangular ? as_triangular(a) : a;
  }

  // Scaling both sides alike keeps a matrix definite.
  void grade(dense& a, int binades) {
    std::vector<int> exponents(std::max(a.rows, a.cols));
    for (int& exponent : exponents) exponent = -below(binades);
    a = tabulate(a.rows, a.cols, [&](int row, int col) {
      if (of_.has_unit_diagonal) return a(row, col) * std::ldexp(1.L, (exponents[row] - exponents[col]) / 2);
      return a(row, col) * std::ldexp(1.L, exponents[row] + exponents[col]);
    });
  }

  dense exact(shape size) {
    const int steps = std::min(size.rows, size.cols);
    if (of_.method == factorisation::cholesky) {
      const dense factor = exact_upper(steps, steps, false);
      return adjoint(factor) * factor;
    }
    if (of_.method == factorisation::triangular) return as_triangular(exact_upper(steps, steps, true));
    // Each reflector then only exchanges two rows.
    if (of_.method == factorisation::qr) return shuffled_rows(exact_upper(size.rows, size.cols, true));
    // Multipliers below 1 leave no choice of pivots.
    const dense pattern = exact_upper(steps, size.rows, false);
    const dense lower =
        tabulate(size.rows, steps, [&](int row, int col) { return row == col ? 1 : pattern(col, row).real() / 2; });
    const dense a = lower * exact_upper(steps, size.cols, true);
    return of_.pivots ? shuffled_rows(a) : a;
  }

 private:
  std::vector<int> permutation(int count) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int i = 1; i < count; ++i) std::swap(order[i], order[below(i + 1)]);
    return order;
  }

  dense shuffled_rows(const dense& a) {
    const std::vector<int> order = permutation(a.rows);
    return tabulate(a.rows, a.cols, [&](int row, int col) { return a(order[row], col); });
  }

  dense mix_rows(dense a) {
    for (int reach = 1; reach < 8 * a.rows; reach *= 2) {
      const std::vector<int> order = permutation(a.rows);
      for (int i = 1; i < a.rows; i += 2) {
        const scalar tangent = value(false);
        const real cosine = 1 / std::sqrt(1 + std::norm(tangent));
        for (int col = 0; col < a.cols; ++col) {
          const scalar x = a(order[i - 1], col), y = a(order[i], col);
          a(order[i - 1], col) = (x + tangent * y) * cosine;
          a(order[i], col) = (y - std::conj(tangent) * x) * cosine;
        }
      }
    }
    return a;
  }

  void turn_rows(dense& a) {
    for (int row = 0; row < a.rows; ++row) {
      const scalar direction = value(false);
      for (int col = 0; col < a.cols; ++col) a(row, col) *= direction / magnitude(direction);
    }
  }

  // A random triangle is exponentially ill-conditioned, but R has the condition of its matrix.
  static dense triangle_of_qr(dense a) {
    for (int col = 0; col < a.cols; ++col) {
      for (int row = col + 1; row < a.rows; ++row) {
        const real length = std::sqrt(std::norm(a(col, col)) + std::norm(a(row, col)));
        if (length == 0) continue;
        const scalar cosine = a(col, col) / length, sine = a(row, col) / length;
        for (int j = col; j < a.cols; ++j) {
          const scalar x = a(col, j), y = a(row, j);
          a(col, j) = std::conj(cosine) * x + std::conj(sine) * y;
          a(row, j) = j == col ? 0 : cosine * y - sine * x;
        }
      }
    }
    return a;
  }

  dense as_triangular(const dense& upper) const {
    const dense scaled = tabulate(upper.rows, upper.cols, [&](int row, int col) {
      return !of_.has_unit_diagonal ? upper(row, col) : row == col ? 1 : upper(row, col) / upper(row, row);
    });
    return of_.is_lower ? transpose(scaled) : scaled;
  }

  // An index depends only on those of a lower level, so the inverse has small entries too.
  dense exact_upper(int rows, int cols, bool turns_diagonal) {
    std::vector<int> levels(std::max(rows, cols));
    for (int& level : levels) level = below(3);
    const scalar phases[] = {1, -1, {0, 1}, {0, -1}};
    return tabulate(rows, cols, [&](int row, int col) -> scalar {
      if (row != col) return row < col && levels[row] < levels[col] ? value(true) : 0;
      const real size = 1 + below(2);
      return size * phases[turns_diagonal ? below(of_.is_complex ? 4 : 2) : 0];
    });
  }

  matrix_class of_;
  std::mt19937_64 engine_;
};

void make_singular_at(const matrix_class& of, dense& a, int place) {
  for (int i = 0; i < a.rows; ++i) {
    if (of.method != factorisation::triangular || i == place) a(i, place) = 0;
    if (of.method == factorisation::cholesky) a(place, i) = 0;
  }
}

void spoil(const matrix_class& of, test_matrix& made, generator& random) {
  dense& a = made.a;
  const bool is_cholesky = of.method == factorisation::cholesky;
  const int steps = std::min(a.rows, a.cols), place = random.below(steps), earlier = random.below(place + 1);
  if (!made.is_finite()) {
    const real bad =
        made.which == kind::with_nan ? std::numeric_limits<real>::quiet_NaN() : std::numeric_limits<real>::infinity();
    const int row = of.is_lower ? place : earlier, col = of.is_lower ? earlier : place;
    if (!of.is_read(row, col)) made.which = kind::well_conditioned;
    if (of.is_read(row, col)) a(row, col) = bad;
    made.info = is_cholesky ? place + 1 : 0;
  } else if (made.which == kind::indefinite && is_cholesky) {
    a(place, place) *= -1;
    made.info = place + 1;
  } else if (!of.has_unit_diagonal) {
    make_singular_at(of, a, place);
    if (made.which == kind::indefinite) make_singular_at(of, a, steps - 1);
    made.info = place + 1;
  }
}

}  // namespace

const char* name_of(kind which) {
  constexpr const char* names[] = {"exact",          "ill-conditioned", "well-conditioned", "graded",
                                   "near underflow", "near overflow",   "largest",          "subnormal",
                                   "singular",       "indefinite",      "with NaN",         "with infinity"};
  return names[static_cast<int>(which)];
}

real epsilon(mathdx::precision type) { return std::ldexp(1.L, -support::format_of(type).digits); }

dense rounded(dense a, mathdx::precision type) {
  for (scalar& x : a.values) x = {support::round_to(type, x.real()), support::round_to(type, x.imag())};
  return a;
}

dense random_matrix(shape size, bool is_complex, bool is_whole, std::uint64_t seed) {
  generator random({.is_complex = is_complex}, seed);
  return tabulate(size.rows, size.cols, [&](int, int) { return random.value(is_whole); });
}

test_matrix make_matrix(const matrix_class& of, kind which, shape size, mathdx::precision type, std::uint64_t seed) {
  const support::format& format = support::format_of(type);
  const int least_exponent = 2 - (1 << (format.exponent_bits - 1));
  if (size.rows == 0 || size.cols == 0) return {kind::exact, dense(size.rows, size.cols)};

  generator random(of, seed);
  test_matrix made{which, {}};
  made.a = made.is_exact() ? random.exact(size)
                           : random.with_condition(size, which == kind::ill_conditioned ? 0.1L / epsilon(type) : 2);
  if (which == kind::graded) random.grade(made.a, format.digits / 2);
  if (which == kind::near_underflow) made.scale = std::ldexp(1.L, least_exponent + format.digits - 2);
  if (which == kind::near_overflow) made.scale = std::ldexp(1.L, 2 - least_exponent - format.digits);
  if (which == kind::largest) {
    // A dominant diagonal leaves no growth to overflow.
    made.a = tabulate(size.rows, size.cols, [&](int row, int col) {
      const scalar small = made.a(row, col) / real(8 * size.rows);
      return row != col ? small : of.has_unit_diagonal ? 1 : small + 1.5L;
    });
    made.scale = std::ldexp(1.L, -least_exponent);
  }
  if (which == kind::subnormal) made.scale = std::ldexp(1.L, least_exponent - 8);
  made.a = rounded(of.has_unit_diagonal ? made.a : made.a * made.scale, type);
  if (which >= kind::singular) spoil(of, made, random);
  return made;
}

}  // namespace solvers
