// Launches a solver's kernel on batches of test matrices, and judges all that it writes and all that it must not.
#include "device/solve/case.hpp"

#include <limits>
#include <map>
#include <set>

#include "device/solve/matrices.hpp"
#include "device/solve/residuals.hpp"
#include "support/device_matrix.hpp"

namespace solvers {
namespace {

using support::device_matrix;
using support::expect;
using support::host_matrix;

// Inputs hold NaN where nothing may be read. Outputs hold this, which shows a NaN that leaks there.
constexpr real unwritten = 77;
constexpr real unread = std::numeric_limits<real>::quiet_NaN();

constexpr const char* call_names[] = {"solve",    "solve_transposed",   "solve_conj_transposed",   "solve_right",
                                      "apply_q",  "apply_q_transposed", "apply_q_conj_transposed", "inverse(to)",
                                      "inverse()"};

struct placement {
  int padding = 0, offset = 0;
  bool is_crossed = false;  // against the arrangement of the tile
  int missing_columns = 0;  // of B
};

// A batch on the device, and what it should hold: at first what it was given.
class batch {
 public:
  batch(const support::matrix_spec& spec, real background)
      : memory_(spec), expected_(spec.rows, spec.cols, spec.batches), got_(0, 0) {
    expected_.for_each_position([&](support::position at) { expected_[at] = background; });
  }

  void put(int index, int row, int col, scalar x) { expected_[{row, col, index}] = {x.real(), x.imag()}; }
  void put(int index, const dense& values) {
    for (int row = 0; row < values.rows; ++row) {
      for (int col = 0; col < values.cols; ++col) put(index, row, col, values(row, col));
    }
  }

  operand upload() {
    memory_.fill(expected_);
    const support::matrix_spec& spec = memory_.spec();
    return {memory_.untyped_data(), size(), spec.arrangement, static_cast<int>(spec.ld),
            static_cast<int>(spec.batch_stride)};
  }

  void download() { got_ = memory_.read(); }
  shape size() const { return {static_cast<int>(expected_.rows()), static_cast<int>(expected_.cols())}; }

  // Hands a corner to the caller to judge. Whatever is not taken must be as expected.
  template <class IsWritten>
  dense take(int index, shape corner, IsWritten is_written) {
    return tabulate(corner.rows, corner.cols, [&](int row, int col) {
      const support::number x = got_[{row, col, index}];
      if (is_written(row, col)) expected_[{row, col, index}] = x;
      return scalar(x.re, x.im);
    });
  }
  dense take(int index, shape corner) {
    return take(index, corner, [](int, int) { return true; });
  }

  void expect_rest_unchanged(const char* name) const {
    const support::trace about(std::string("what should not be written, in ") + name);
    memory_.expect_matches(expected_);
  }

 private:
  device_matrix memory_;
  host_matrix expected_, got_;
};

bool is_of_q(call which) { return which >= call::q && which <= call::q_conj_transposed; }

// The matrix that a call solves with, when the right-hand sides are columns.
dense as_called(call which, const dense& a) {
  return which == call::solve ? a : which == call::conj_transposed ? adjoint(a) : transpose(a);
}

// The rows of B and of X.
std::pair<int, int> lengths_of(call which, shape a) {
  if (is_of_q(which)) return {a.rows, a.rows};
  return which == call::solve ? std::pair{a.rows, a.cols} : std::pair{a.cols, a.rows};
}

shape lying(call which, int length, int count) {
  return which == call::right ? shape{count, length} : shape{length, count};
}

class trial {
 public:
  trial(const solver_case& tested, const std::vector<test_matrix>& matrices, placement where, bool skips_failures)
      : t_(tested),
        matrices_(matrices),
        where_(where),
        count_(static_cast<int>(matrices.size())),
        columns_(tested.columns - where.missing_columns),
        eps_(std::max(epsilon(tested.arithmetic), epsilon(tested.outputs))),
        skips_failures_(skips_failures),
        a_(like_a(tested.inputs), unread),
        factors_(like_a(tested.outputs), unwritten),
        scalars_({.type = tested.of.method == factorisation::qr ? tested.outputs : mathdx::i32,
                  .rows = std::min(tested.m, tested.n),
                  .cols = 1,
                  .batches = count_,
                  .complex = tested.of.is_complex && tested.of.method == factorisation::qr},
                 unwritten) {}

  // Gives the results of each problem.
  std::vector<std::vector<scalar>> run() {
    const int blocks = (count_ + t_.problems_per_block - 1) / t_.problems_per_block;
    const int threads = (t_.problems_per_block * t_.threads_per_problem) + t_.how.idle_threads;
    const device_matrix reports({mathdx::f64, blocks * threads, report_fields});
    batch sizes({mathdx::i32, count_, 2}, 0);
    sizes.put(0, tabulate(count_, 2, [&](int i, int side) { return side == 0 ? size_of(i).rows : size_of(i).cols; }));
    arguments all = upload();
    all.sizes = static_cast<const shape*>(sizes.upload().data);
    all.reports = reports.data<double>();
    const std::string error = t_.launch(blocks, all);
    if (!expect(error.empty(), error) || !support::expect_finished()) return {};

    factors_.download();
    scalars_.download();
    for (auto& [which, result] : results_) result.download();
    sort_reports(reports.read());
    std::vector<std::vector<scalar>> outcomes;
    for (int i = 0; i < count_; ++i) {
      judge(i);
      outcomes.push_back(std::move(outcome_));
      outcome_.clear();
    }
    a_.expect_rest_unchanged("A");
    factors_.expect_rest_unchanged("the factors");
    scalars_.expect_rest_unchanged("the pivots or tau");
    for (const auto& [which, b] : b_) b.expect_rest_unchanged("B");
    for (const auto& [which, result] : results_) result.expect_rest_unchanged(call_names[static_cast<int>(which)]);
    return outcomes;
  }

 private:
  shape size_of(int i) const { return {matrices_[i].a.rows, matrices_[i].a.cols}; }

  support::matrix_spec spec_of(mathdx::precision type, shape size, mathdx::arrangement order) const {
    const bool by_rows = (order == mathdx::row_major) != where_.is_crossed;
    return {.type = type,
            .rows = size.rows,
            .cols = size.cols,
            .arrangement = by_rows ? mathdx::row_major : mathdx::col_major,
            .ld = (by_rows ? size.cols : size.rows) + where_.padding,
            .offset = where_.offset,
            .batches = count_,
            .complex = t_.of.is_complex};
  }

  support::matrix_spec like_a(mathdx::precision type) const {
    support::matrix_spec spec = spec_of(type, {t_.m, t_.n}, t_.order_of_a);
    if (t_.how.through == tensors::pointers) spec.ld = t_.ld_of_a;
    return spec;
  }

  // Only a well-conditioned matrix has right-hand sides that leave a residual in the least squares.
  dense right_hand_sides(call which, int i) const {
    const test_matrix& matrix = matrices_[i];
    const auto [of_b, of_x] = lengths_of(which, size_of(i));
    const bool is_free = is_of_q(which) || matrix.which == kind::well_conditioned || matrix.which >= kind::singular;
    const dense drawn = random_matrix({is_free ? of_b : of_x, columns_}, t_.of.is_complex, matrix.is_exact(),
                                      (16 * i) + static_cast<int>(which));
    // Reflectors double a value on the way.
    const real headroom = matrix.which == kind::largest ? 16 : 1;
    const dense b = (is_free ? drawn : as_called(which, matrix.a) * drawn) * (1 / headroom);
    return rounded(rounded(is_free || t_.of.has_unit_diagonal ? b * matrix.scale : b, t_.inputs), t_.outputs);
  }

  arguments upload() {
    arguments all;
    all.count = count_;
    all.skips_failures = skips_failures_;
    for (int i = 0; i < count_; ++i) {
      const dense& a = matrices_[i].a;
      a_.put(i, tabulate(a.rows, a.cols,
                         [&](int row, int col) { return t_.of.is_read(row, col) ? a(row, col) : unread; }));
    }
    all.a = a_.upload();
    all.factors = factors_.upload();
    all.scalars = scalars_.upload();
    for (int nth = 0; nth < calls_with_result; ++nth) {
      const auto which = static_cast<call>(nth);
      if (!t_.how.calls.has(which)) continue;
      if (nth < calls_with_b) {
        batch& b = add_b_and_x(which);
        for (int i = 0; i < count_; ++i)
          b.put(i, which == call::right ? transpose(right_hand_sides(which, i)) : right_hand_sides(which, i));
        all.b[nth] = b.upload();
      } else {
        results_.try_emplace(which, like_a(t_.outputs), unwritten);
      }
      all.results[nth] = results_.at(which).upload();
    }
    return all;
  }

  // Gives B.
  batch& add_b_and_x(call which) {
    const auto add = [&](auto& to, mathdx::precision type, int length, real background) -> batch& {
      return to.try_emplace(which, spec_of(type, lying(which, length, columns_), t_.order_of_b), background)
          .first->second;
    };
    if (t_.how.in_place) return add(results_, t_.outputs, t_.m, unread);
    const auto [of_b, of_x] = lengths_of(which, {t_.m, t_.n});
    add(results_, t_.outputs, of_x, unwritten);
    return add(b_, t_.inputs, of_b, unread);
  }

  void sort_reports(const host_matrix& reports) {
    int idle = 0;
    for (int thread = 0; thread < reports.rows(); ++thread) {
      const dense report = tabulate(1, report_fields, [&](int, int field) { return reports[{thread, field}].re; });
      if (std::isnan(report(0, its_rank).real())) continue;
      if (report(0, its_rank).real() < t_.threads_per_problem) {
        reports_[static_cast<int>(report(0, its_problem).real())].push_back(report);
      } else {
        ++idle;
        expect(report(0, its_info).real() == -1, "a thread that sits out has an info other than -1");
      }
    }
    expect((idle > 0) == (t_.how.idle_threads > 0), std::to_string(idle) + " threads say that they sit out");
  }

  void expect_small(real residual, const std::string& what, bool is_exact) const {
    expect(is_exact ? residual == 0 : residual < residual_limit,
           what + " has a scaled residual of " + std::to_string(residual) + (is_exact ? ", but should be exact" : ""));
  }

  dense kept(dense values) {
    outcome_.insert(outcome_.end(), values.values.begin(), values.values.end());
    return values;
  }

  // Narrower types would round the inputs or the results.
  bool is_exact(int i) const {
    return matrices_[i].is_exact() && std::max(eps_, epsilon(t_.inputs)) <= epsilon(mathdx::f32);
  }

  void judge(int i) {
    const test_matrix& matrix = matrices_[i];
    const shape size = size_of(i);
    const support::trace about("problem " + std::to_string(i) + ", " + std::to_string(size.rows) + " x " +
                               std::to_string(size.cols) + ", " + name_of(matrix.which));
    std::set<real> ranks;
    for (const dense& report : reports_[i]) {
      ranks.insert(report(0, its_rank).real());
      if (!support::expect_equal(static_cast<int>(report(0, its_info).real()), matrix.info, "info")) break;
    }
    expect(std::ssize(ranks) == t_.threads_per_problem && ranks.size() == reports_[i].size(),
           "the problem's threads do not have each rank once");

    const auto is_stored = [&](int row, int col) { return row == col || t_.of.is_read(row, col); };
    stored_factors factors{t_.of, factors_.take(i, size, is_stored), {}};
    if (!t_.of.is_triangle()) factors.scalars = kept(scalars_.take(i, {std::min(size.rows, size.cols), 1}));
    if (!t_.of.has_unit_diagonal) kept(factors.packed);
    const bool is_partial = t_.of.method == factorisation::cholesky && matrix.info != 0;
    if (is_partial) {
      const int sound = matrix.info - 1;
      const stored_factors corner{t_.of, leading(factors.packed, sound, sound), {}};
      expect_small(residual_of_factors(corner, leading(matrix.a, sound, sound), eps_), "the leading factor", false);
    } else if (matrix.is_finite()) {
      expect_small(residual_of_factors(factors, matrix.a, eps_), "the factorisation", is_exact(i));
    }

    if (skips_failures_ && matrix.info != 0) return;
    for (auto& [which, result] : results_) {
      if (which < call::inverse) judge_solution(which, i, factors, result);
      if (which >= call::inverse) judge_inverse(which, i, result);
    }
    if (t_.how.calls.has(call::determinant) && matrix.is_finite() && !is_partial) judge_determinant(i, factors);
  }

  // Says whether the matrix has a solution to judge.
  bool expect_failure_shows(int i, const dense& x, const std::string& name) const {
    const test_matrix& matrix = matrices_[i];
    if (matrix.info != 0 || matrix.which == kind::with_nan)
      expect(!std::isfinite(one_norm(x)), name + " gives finite values, from factors that failed");
    return matrix.info == 0 && matrix.is_finite();
  }

  void judge_solution(call which, int i, const stored_factors& factors, batch& result) {
    const test_matrix& matrix = matrices_[i];
    const std::string name = call_names[static_cast<int>(which)];
    const int length = lengths_of(which, size_of(i)).second;
    const bool is_in_shared = t_.how.through == tensors::shared && which != call::right && result.size().rows == t_.m;
    if (is_in_shared && !t_.how.in_place) result.put(i, dense(t_.m, columns_));
    const dense taken = result.take(i, lying(which, t_.how.in_place ? matrix.a.rows : length, columns_));
    const dense x = kept(leading(which == call::right ? transpose(taken) : taken, length, columns_));
    const dense b = right_hand_sides(which, i);

    if (is_of_q(which)) {
      if (!matrix.is_finite()) return;
      const dense product = which == call::q_transposed ? conjugate(times_q(factors, conjugate(b), true))
                                                        : times_q(factors, b, which != call::q);
      return expect_small(relative_difference(x, product, eps_), name, is_exact(i));
    }
    if (!expect_failure_shows(i, x, name)) return;
    const dense a = as_called(which, matrix.a);
    if (a.rows > a.cols && matrix.which == kind::well_conditioned)
      return expect_small(residual_of_least_squares(a, x, b, eps_), name, false);
    // ?qrt16 allows for the longer side. B was rounded, which puts it outside the span of a tall matrix.
    const real allowed = (t_.of.method == factorisation::qr ? std::max(a.rows, a.cols) : 1) *
                         (a.rows > a.cols ? std::max(eps_, epsilon(t_.inputs)) : eps_);
    expect_small(residual_of_solution(a, x, b, allowed), name, is_exact(i));
    if (a.rows < a.cols) {
      expect_small(distance_from_span(factors, which == call::conj_transposed ? x : conjugate(x), eps_),
                   "the norm of " + name, is_exact(i));
    }
  }

  void judge_inverse(call which, int i, batch& result) {
    const std::string name = call_names[static_cast<int>(which)];
    // A product that takes the tensor reads zeros beyond the size.
    if (which == call::own_inverse) result.put(i, dense(t_.n, t_.n));
    const dense inverse = result.take(i, size_of(i));
    const bool overflows = matrices_[i].which == kind::subnormal && !t_.of.has_unit_diagonal;
    if (!overflows && expect_failure_shows(i, inverse, name))
      expect_small(residual_of_inverse(matrices_[i].a, kept(inverse), eps_), name, is_exact(i));
  }

  void judge_determinant(int i, const stored_factors& factors) {
    const determinant expected = determinant_of(factors);
    if (reports_[i].empty()) return;
    const dense first = kept(leading(reports_[i].front(), 1, report_fields));
    const auto differs = [&](const dense& report) {
      return !std::equal(&report(0, its_log_det), &report(0, its_sign_im) + 1, &first(0, its_log_det));
    };
    expect(std::ranges::none_of(reports_[i], differs), "the threads disagree about the determinant");
    const real log = first(0, its_log_det).real();
    const scalar sign(first(0, its_sign_re).real(), first(0, its_sign_im).real());
    expect_small(log == expected.log ? 0 : std::fabs(log - expected.log) / (expected.size_of_terms * eps_), "log_det",
                 false);
    expect_small(magnitude(sign - expected.sign) / (std::max(factors.packed.rows, 1) * eps_), "det_sign", false);
  }

  const solver_case& t_;
  const std::vector<test_matrix>& matrices_;
  placement where_;
  int count_, columns_;
  real eps_;
  bool skips_failures_;
  batch a_, factors_, scalars_;
  std::map<call, batch> b_, results_;
  std::map<int, std::vector<dense>> reports_;
  std::vector<scalar> outcome_;
};

class matrix_source {
 public:
  explicit matrix_source(const solver_case& tested) : t_(tested), type_(tested.arithmetic) {
    for (const mathdx::precision stored : {tested.inputs, tested.outputs}) {
      if (epsilon(stored) > epsilon(type_)) type_ = stored;
    }
  }

  test_matrix make(kind which, shape size) { return make_matrix(t_.of, which, size, type_, ++seed_); }

  // The types of 16 bits lack the range or the digits for the extreme kinds.
  test_matrix sound(int nth, shape size) {
    const kind last = epsilon(type_) > epsilon(mathdx::f32) ? kind::well_conditioned : kind::subnormal;
    return make(static_cast<kind>(nth % (static_cast<int>(last) + 1)), size);
  }

  test_matrix failing(int nth) {
    return make(static_cast<kind>(static_cast<int>(kind::singular) + (nth % 4)), {t_.m, t_.n});
  }

  // One short of the whole, none, one, and then any. The shape still suits the calls.
  shape size(int nth) const {
    const auto cut = [&](int whole, int step) {
      return nth == 0 ? whole - 1 : nth < 3 ? nth - 1 : nth * step % (whole + 1);
    };
    const int rows = cut(t_.m, 37), cols = cut(t_.n, 23);
    const bool is_qr = t_.of.method == factorisation::qr;
    const call_set calls = t_.how.calls;
    const bool needs_square = calls.has(call::inverse) || calls.has(call::own_inverse) || calls.has(call::determinant);
    if (t_.m == t_.n && (!is_qr || needs_square)) return {rows, rows};
    return t_.m >= t_.n && is_qr ? shape{std::max(rows, cols), cols} : shape{rows, cols};
  }

 private:
  const solver_case& t_;
  mathdx::precision type_;
  std::uint64_t seed_ = 0;
};

}  // namespace

void check_solver(const solver_case& tested) {
  // The last block has problems that leave early. Large matrices are few, since the reference is slow.
  const bool is_large = tested.m * tested.n > 90 * 90;
  int count = std::max(is_large ? 2 : 8, tested.problems_per_block + 1);
  if (tested.problems_per_block > 1 && count % tested.problems_per_block == 0) ++count;
  const bool has_edges = tested.how.through != tensors::pointers;

  matrix_source source(tested);
  std::vector<test_matrix> matrices;
  matrices.reserve(count);
  for (int i = 0; i < count; ++i) matrices.push_back(source.sound(i, {tested.m, tested.n}));
  const auto run = [&](const char* name, placement where, bool skips_failures) {
    const support::trace about(name);
    return trial(tested, matrices, where, skips_failures).run();
  };
  const auto among_sound = run("sound matrices", {}, false);
  if (among_sound.empty()) return;

  for (int i = 1; i < count; i += 2) matrices[i] = source.failing(i / 2);
  for (const bool skips_failures : {false, true}) {
    // It takes a neighbour in the block to diverge from.
    if (skips_failures && tested.problems_per_block == 1 && tested.how.idle_threads == 0) continue;
    const auto among_failures = run(skips_failures ? "failures that are skipped" : "failures", {}, skips_failures);
    for (int i = 0; i < std::ssize(among_failures); i += 2)
      expect(among_failures[i] == among_sound[i], "problem " + std::to_string(i) + " changes beside a failure");
  }

  const bool has_sizes = has_edges || tested.how.gives_size;
  const auto draw = [&](int first) {
    for (int i = 0; i < count; ++i)
      matrices[i] = source.sound((first + i + 2) % 3, has_sizes ? source.size(first + i) : shape{tested.m, tested.n});
  };
  draw(0);
  const int along_a = tested.order_of_a == mathdx::row_major ? tested.n : tested.m;
  run("smaller matrices, aligned",
      {.padding = 8 - (along_a % 8), .missing_columns = has_edges ? tested.columns / 2 : 0}, false);
  if (is_large) return;
  draw(count);
  run("smaller matrices, unaligned", {.padding = 3, .offset = 1, .is_crossed = has_edges}, true);
}

}  // namespace solvers
