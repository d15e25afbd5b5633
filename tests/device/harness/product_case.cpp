// Sets up the matrices for a product, runs it several ways, and compares each result with the reference.
#include "device/harness/product_case.hpp"

#include <algorithm>
#include <cmath>

#include "support/device_matrix.hpp"

namespace harness {
namespace {

using namespace mathdx;
using namespace support;
using mathdx::detail::operand;

constexpr int blocks = 2;

struct trial {
  const char* name;
  number alpha;
  number beta;
  bool wide_range = false;  // random reals or large integers, instead of small integers
  bool misaligned = false;  // global pointers are only as aligned as the descriptor says
  bool extra_threads = false;
};

class runner {
 public:
  runner(const product_case& product, const trial& run) : product_(product), d_(product.written), run_(run) {}

  void check(location where) const {
    const trace about(run_.name, where);
    device_matrix a(global_spec(operand::a));
    device_matrix b(global_spec(operand::b));
    device_matrix c(global_spec(operand::c));
    if (run_.alpha != number{}) {
      fill(a, operand::a);
      fill(b, operand::b);
    }
    if (run_.beta != number{}) fill(c, operand::c);

    int extra_bytes = 0;
    const product_arguments arguments{place(a, operand::a, extra_bytes),
                                      place(b, operand::b, extra_bytes),
                                      place(c, operand::c, extra_bytes),
                                      to_scalar(run_.alpha),
                                      to_scalar(run_.beta),
                                      product_.shared_bytes + extra_bytes};
    const std::string failure = product_.launch({blocks, block(), extra_bytes}, arguments);
    if (!expect(failure.empty(), failure, where)) return;
    const host_matrix sums = run_.alpha == number{}
                                 ? host_matrix(d_.size.m, d_.size.n)
                                 : multiply(factor(a, operand::a), factor(b, operand::b), product_digits());
    c.expect_matches(axpby(run_.alpha, sums, run_.beta, c.values(), sum_digits(d_.precision)), where);
    a.expect_untouched(where);
    b.expect_untouched(where);
  }

 private:
  static scalar to_scalar(number x) { return {static_cast<double>(x.re), static_cast<double>(x.im)}; }

  bool complex(operand which) const {
    const abc<data_type> real_in{data_type::real_times_complex, data_type::complex_times_real, data_type::real};
    return d_.data_type.value != data_type::real && d_.data_type.value != real_in[which];
  }
  int threads() const { return product_.block_dim.x * product_.block_dim.y * product_.block_dim.z; }
  precision stored(operand which) const {
    return product_.how.converts ? product_.how.stored[which] : d_.precision[which];
  }
  int stored_bytes(operand which) const { return format_of(stored(which)).bytes * (complex(which) ? 2 : 1); }
  index_t rows(operand which) const { return which == operand::b ? d_.size.k : d_.size.m; }
  index_t cols(operand which) const { return which == operand::a ? d_.size.k : d_.size.n; }
  index_t along(operand which) const { return order(which) == row_major ? cols(which) : rows(which); }
  index_t across(operand which) const { return order(which) == row_major ? rows(which) : cols(which); }

  transpose_mode mode(operand which) const {
    return abc<transpose_mode>{d_.transpose_mode.a, d_.transpose_mode.b, non_transposed}[which];
  }

  // The transpose of a column-major matrix is a row-major one.
  arrangement order(operand which) const {
    if (d_.arrangement.given()) return d_.arrangement[which];
    return mode(which) == non_transposed ? col_major : row_major;
  }

  int products_per_block() const {
    if (d_.execution.value == per_block) return 1;
    return d_.execution.value == per_warp ? threads() / 32 : threads();
  }

  // Extra threads go along the slowest direction in use, so that the planned ones keep their numbers.
  xyz<int> block() const {
    xyz<int> shape = product_.block_dim;
    if (!run_.extra_threads || d_.static_block_dim.value || threads() > 128) return shape;
    if (shape.z > 1) {
      ++shape.z;
    } else if (shape.y > 1) {
      ++shape.y;
    } else {
      shape.x += 40;
    }
    return shape;
  }

  int promised_alignment(const abc<long long>& bytes, operand which) const {
    return std::max(static_cast<int>(bytes[which]), stored_bytes(which));
  }

  matrix_spec global_spec(operand which) const {
    index_t ld = d_.leading_dimension.given() ? d_.leading_dimension[which] : along(which);
    if (product_.how.global_padding > 0) ld = along(which) + product_.how.global_padding;
    int alignment = promised_alignment(d_.global_memory_alignment, which);
    if (d_.execution.value != per_block) alignment = std::max(alignment, promised_alignment(d_.alignment, which));
    const index_t step = (run_.misaligned ? alignment : 16) / stored_bytes(which);
    return {.type = stored(which),
            .rows = rows(which),
            .cols = cols(which),
            .arrangement = order(which),
            .ld = ld,
            .offset = run_.misaligned ? step : 0,
            .batches = index_t{blocks} * products_per_block(),
            .batch_stride = ((ld * across(which) / step) + 1) * step,
            .complex = complex(which)};
  }

  int shared_ld(operand which) const {
    if (product_.how.call == form::run_time_ld) {
      return static_cast<int>(along(which)) + (run_.misaligned ? 1 : 8 * (1 + static_cast<int>(which)));
    }
    if (d_.leading_dimension.state == mathdx::detail::presence::suggested) {
      return product_.suggested_leading_dimension[which];
    }
    return static_cast<int>(d_.leading_dimension.given() ? d_.leading_dimension[which] : along(which));
  }

  bool needs_extra_shared(operand which) const {
    const shared_tensors shared = d_.shared.value;
    if (d_.execution.value != per_block || shared == shared_abc) return false;
    if (which == operand::c) return product_.how.call >= form::tensors;
    return shared != shared_ab && shared != (which == operand::a ? shared_a : shared_b);
  }

  operand_arguments place(const device_matrix& matrix, operand which, int& extra_bytes) const {
    const int offset = ((extra_bytes + 15) / 16 * 16) + (run_.misaligned ? promised_alignment(d_.alignment, which) : 0);
    if (needs_extra_shared(which)) {
      extra_bytes = offset + static_cast<int>(shared_ld(which) * across(which) * stored_bytes(which));
    }
    return {matrix.untyped_data(), matrix.spec().batch_stride, static_cast<int>(matrix.spec().ld), shared_ld(which),
            offset};
  }

  // As large as keeps sums of a few hundred terms from wrapping.
  index_t wide_integer_limit(operand which) const {
    const bool wide_sums = format_of(d_.precision.a).bytes == 8 || format_of(d_.precision.b).bytes == 8 ||
                           format_of(d_.precision.c).bytes == 8;
    const real limit = wide_sums ? 1 << 25 : 1000;
    return static_cast<index_t>(std::min({limit, largest_value(stored(which)), largest_value(d_.precision[which])}));
  }

  void fill(device_matrix& matrix, operand which) const {
    const std::uint64_t seed = (d_.size.m * 10007) + (d_.size.k * 101) + static_cast<int>(which);
    if (!run_.wide_range) {
      // A one-byte C would hide most of a larger sum by saturating or rounding it.
      matrix.fill_integers(seed, format_of(stored(operand::c)).bytes == 1 ? 1 : 3);
    } else if (format_of(stored(which)).is_integer()) {
      matrix.fill_integers(seed, wide_integer_limit(which));
    } else {
      matrix.fill_reals(seed);
      if (d_.precision[which] == tf32) matrix.fill(without_tf32_ties(matrix.values()));
    }
  }

  // The language lets a tie go either way, so the reference could not know the rounded input.
  static host_matrix without_tf32_ties(const host_matrix& values) {
    const auto untied = [](real x) {
      return 2 * std::fabs(x - round_to(tf32, x)) == spacing_at(tf32, x) ? round_to(tf32, x) : x;
    };
    return values.map([&](number x, position) { return number{untied(x.re), untied(x.im)}; });
  }

  host_matrix factor(const device_matrix& matrix, operand which) const {
    const host_matrix values = matrix.values().rounded_to(d_.precision[which]);
    const bool conjugated = (which == operand::a ? d_.conjugate.a : d_.conjugate.b) || mode(which) == conj_transposed;
    return conjugated ? values.conjugated() : values;
  }

  int product_digits() const {
    constexpr int f16_digits = 11;
    constexpr int fp8_tensor_core_digits = 13;
    const int promised = sum_digits(d_.precision);
    if (promised != f32_sums) return promised;
    if (d_.fast_accumulation.value) return f16_digits;
    const bool fp8 = format_of(d_.precision.a).bytes == 1 && format_of(d_.precision.b).bytes == 1;
    return fp8 ? fp8_tensor_core_digits : promised;
  }

  const product_case& product_;
  const descriptor& d_;
  trial run_;
};

}  // namespace

void check(const product_case& product, location where) {
  const descriptor& d = product.written;
  const bool complex = d.data_type.value != data_type::real;
  const bool integer = format_of(d.precision.c).is_integer();
  const real imaginary = complex ? 1 : 0;
  const number beta{integer && !format_of(d.precision.c).is_signed ? 3.0L : -1.0L, 2 * imaginary};
  const trial trials[] = {
      {.name = "small integers", .alpha = {2, -imaginary}, .beta = beta},
      {.name = "beta = 0, extra threads", .alpha = 1, .beta = 0, .misaligned = true, .extra_threads = true},
      {.name = "alpha = 0", .alpha = 0, .beta = beta},
      {.name = "random data",
       .alpha = integer ? number{1} : number{0.75, 0.5 * imaginary},
       .beta = integer ? beta : number{-0.5, 0.25 * imaginary},
       .wide_range = true,
       .misaligned = true},
  };
  for (const trial& run : trials) runner(product, run).check(where);
}

}  // namespace harness
