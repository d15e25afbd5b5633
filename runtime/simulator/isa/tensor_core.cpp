// Tensor cores multiply exactly, cut a group of products and the running sum to the precision of the largest of
// them, add those, and cut the total. tests/simulator holds results recorded on a GPU, which this has to match.
#include "isa/tensor_core.hpp"

#include <cmath>
#include <utility>

namespace sim {
namespace {

constexpr u32 most_m = tile_product::most_m, most_n = tile_product::most_n, most_k = tile_product::most_k;
constexpr u32 columns_at_once = 8;

struct adder {
  u32 terms;          // products in a group
  int fraction_bits;  // kept of each, below the largest exponent
};

adder adder_of(const product_form& form, u32 arch) {
  if (form.a.bits == 8 && (form.warpgroup || arch == 89)) return {form.warpgroup ? 32U : 16U, 13};
  const u32 terms = (arch >= 90 ? 256 : 128) / form.a.bits;
  return {std::min(terms, form.k), arch >= 90 ? 25 : 24};
}

// The power of two of a value's exponent field; 0 for zero, which takes no part in the alignment.
double unit_of(double value, double least) {
  const double unit = std::bit_cast<double>(std::bit_cast<u64>(value) & f64_format.infinity());
  return value == 0 ? 0 : std::min(std::max(unit, least), 0x1p127);
}

double least_normal(type as) { return std::ldexp(1.0, as.format.least_exponent()); }

struct factor {
  double value, unit;
};

// Decodes the bits of one type, through a table if they are few.
class factor_reader {
 public:
  explicit factor_reader(type as) : least_(as.is_float() ? least_normal(as) : 1) {
    if (as.bits > 16) return;
    static auto* const tables = new std::map<std::tuple<u8, u8, u32>, std::vector<float>>;
    std::vector<float>& table = (*tables)[{as.kind, as.bits, as.format.fraction_bits}];
    while (table.size() >> as.bits == 0) table.push_back(static_cast<float>(as.to_double(table.size())));
    table_ = table.data();
  }

  factor operator()(u64 bits) const {
    const double value =
        table_ != nullptr ? table_[bits] : std::bit_cast<float>(static_cast<u32>(bits >> tf32_padding << tf32_padding));
    return {value, unit_of(value, least_)};
  }

 private:
  double least_;
  const float* table_ = nullptr;
};

using columns = std::array<double, columns_at_once>;

struct panel {
  columns values[most_k];
  columns units[most_k];
};

void add_group(columns& sums, const factor* a, const panel& b, u32 first, adder how, double least_sum) {
  columns scale;
  for (u32 n = 0; n < columns_at_once; ++n) scale[n] = std::max(unit_of(sums[n], least_sum), 0x1p-300);
  for (u32 k = first; k < first + how.terms; ++k) {
    for (u32 n = 0; n < columns_at_once; ++n) scale[n] = std::max(scale[n], a[k].unit * b.units[k][n]);
  }
  const double steps = 1 << how.fraction_bits;
  for (u32 n = 0; n < columns_at_once; ++n) {
    scale[n] = steps / scale[n];
    sums[n] = std::trunc(sums[n] * scale[n]);
  }
  for (u32 k = first; k < first + how.terms; ++k) {
    for (u32 n = 0; n < columns_at_once; ++n) sums[n] += std::trunc(a[k].value * b.values[k][n] * scale[n]);
  }
  for (u32 n = 0; n < columns_at_once; ++n) sums[n] = (sums[n] / scale[n]) + 0.0;
}

// Sums in f32 are cut toward zero; those in f16 are rounded.
u64 encode_sum(double sum, type as, adder how) {
  const auto unsigned_zero = [&](u64 bits) { return bits == as.format.sign() ? 0 : bits; };
  if (as.bits == 16) return unsigned_zero(narrow(sum, f16_format));
  if (!(std::abs(sum) >= 0x1p-126)) return unsigned_zero(narrow(sum, f32_format, rounding::toward_zero));
  const u64 kept = std::bit_cast<u64>(sum) & ~low_bits(52 - std::min(how.fraction_bits, 23));
  return std::bit_cast<u32>(static_cast<float>(std::bit_cast<double>(kept)));
}

void multiply_doubles(tile_product& product, const product_form& form) {
  for (u32 m = 0; m < form.m; ++m) {
    for (u32 n = 0; n < form.n; ++n) {
      auto sum = std::bit_cast<double>(product.sums[m][n]);
      for (u32 k = 0; k < form.k; ++k)
        sum = std::fma(std::bit_cast<double>(product.a[m][k]), std::bit_cast<double>(product.b[n][k]), sum);
      product.sums[m][n] = std::bit_cast<u64>(sum);
    }
  }
}

void add_integers(u64* sums, const factor* a, const panel& b, const product_form& form) {
  columns totals{};
  for (u32 k = 0; k < form.k; ++k) {
    for (u32 n = 0; n < columns_at_once; ++n) totals[n] += a[k].value * b.values[k][n];
  }
  for (u32 n = 0; n < columns_at_once; ++n) {
    const i64 total = static_cast<i64>(totals[n]) + static_cast<i32>(sums[n]);
    sums[n] = static_cast<u32>(form.saturates ? std::clamp<i64>(total, INT32_MIN, INT32_MAX) : total);
  }
}

void add_floats(u64* sums, const factor* a, const panel& b, const product_form& form, adder how, double least_sum) {
  for (u32 first = 0; first < form.k; first += how.terms) {
    const type from = first == 0 ? form.c : form.d;
    columns totals;
    for (u32 n = 0; n < columns_at_once; ++n) {
      totals[n] = from.bits == 32 ? std::bit_cast<float>(static_cast<u32>(sums[n])) : widen(sums[n], f16_format);
    }
    add_group(totals, a, b, first, how, least_sum);
    for (u32 n = 0; n < columns_at_once; ++n) sums[n] = encode_sum(totals[n], form.d, how);
  }
}

// sm_90 has no mma for fp8. ptxas widens the operands to f16, multiplies them in two halves, and adds C last.
void multiply_as_halves(tile_product& product, const product_form& form, u32 arch) {
  constexpr type f16_type{type::floating, 16, 1, f16_format};
  const auto widen_row = [&](u64* row, type as) {
    std::array<u64, most_k> given;
    std::copy_n(row, form.k, given.begin());
    // The first half takes the lower pair of each register.
    for (u32 k = 0; k < form.k; ++k)
      row[(k / 2 % 2 * form.k / 2) + (k / 4 * 2) + (k % 2)] = narrow(as.to_double(given[k]), f16_format);
  };
  u64 c[most_m][columns_at_once];
  for (u32 n = 0; n < form.n; ++n) widen_row(product.b[n], form.b);
  for (u32 m = 0; m < form.m; ++m) {
    widen_row(product.a[m], form.a);
    for (u32 n = 0; n < form.n; ++n) c[m][n] = std::exchange(product.sums[m][n], 0);
  }
  product.multiply({form.m, form.n, form.k, f16_type, f16_type, form.c, form.d}, arch);
  for (u32 m = 0; m < form.m; ++m) {
    for (u32 n = 0; n < form.n; ++n) {
      product.sums[m][n] = narrow(form.d.to_double(product.sums[m][n]) + form.c.to_double(c[m][n]), form.d.format);
    }
  }
}

// Pairs of columns go round the four lanes of a group, and eight groups make eight rows.
matrix_position sum_position(u32 lane, u32 index, u32 rows) {
  const u32 pair = index / 2;
  return {(lane / 4) + (rows == 16 ? 8 * (pair % 2) : 0),
          (lane % 4 * 2) + (index % 2) + (8 * (rows == 16 ? pair / 2 : pair))};
}

}  // namespace

void tile_product::multiply(const product_form& form, u32 arch) {
  if (form.a.bits == 64) return multiply_doubles(*this, form);
  if (form.a.bits == 8 && form.a.is_float() && !form.warpgroup && form.n == columns_at_once && arch == 90)
    return multiply_as_halves(*this, form, arch);
  const factor_reader read_a(form.a);
  const factor_reader read_b(form.b);
  const adder how = adder_of(form, arch);
  const double least_sum = form.c.is_float() ? least_normal(form.c) : 0;
  factor left[most_m][most_k];
  for (u32 m = 0; m < form.m; ++m) {
    for (u32 k = 0; k < form.k; ++k) left[m][k] = read_a(a[m][k]);
  }
  for (u32 first = 0; first < form.n; first += columns_at_once) {
    panel right;
    for (u32 n = 0; n < columns_at_once; ++n) {
      for (u32 k = 0; k < form.k; ++k) {
        const factor each = read_b(b[first + n][k]);
        right.values[k][n] = each.value;
        right.units[k][n] = each.unit;
      }
    }
    for (u32 m = 0; m < form.m; ++m) {
      if (form.a.is_float()) {
        add_floats(&sums[m][first], left[m], right, form, how, least_sum);
      } else {
        add_integers(&sums[m][first], left[m], right, form);
      }
    }
  }
}

tile_product& scratch_product() {
  static tile_product product;
  return product;
}

void read_multiplicand(const warp& by, operands registers, type as, u32 rows, u64 (*matrix)[most_k]) {
  // A register holds neighbours along k. The next is 8 rows down, if there are such rows, and then further along k.
  const u32 neighbours = std::max(32 / as.bits, 1);
  const u32 halves = rows / 8;
  for (u32 index = 0; index < registers.size(); ++index) {
    const u32 first_row = index % halves * 8;
    const u32 first_column = index / halves * 4 * neighbours;
    for (u32 lane = 0; lane < warp_size; ++lane) {
      const u64 bits = by.get(registers[index], lane);
      u64* target = &matrix[first_row + (lane / 4)][first_column + (lane % 4 * neighbours)];
      for (u32 each = 0; each < neighbours; ++each) target[each] = bits >> (each * as.bits) & low_bits(as.bits);
    }
  }
}

void read_sums(const warp& by, operands registers, type as, u32 rows, tile_product& product) {
  read_fragment(by, registers, as, [&](u32 lane, u32 index) -> u64& {
    const auto [row, column] = sum_position(lane, index, rows);
    return product.sums[row][column];
  });
}

void write_sums(const warp& by, operands registers, type as, u32 rows, tile_product& product) {
  write_fragment(by, registers, as, [&](u32 lane, u32 index) {
    const auto [row, column] = sum_position(lane, index, rows);
    return product.sums[row][column];
  });
}

u32 fragment_registers(u32 elements, type as) { return elements / warp_size / std::max(32 / as.bits, 1); }

type fragment_register_type(type as) { return as.bits == 64 ? f64_type : as == f32_type ? as : b32_type; }

void require_supported(const product_form& form) {
  const bool sized = form.m % 8 == 0 && form.m != 0 && form.m <= most_m && form.n % 8 == 0 && form.n != 0 &&
                     form.n <= most_n && std::has_single_bit(form.k) && form.k <= most_k;
  const auto is_sum = [&](type as) {
    return as.count == 1 && as.is_float() == form.a.is_float() && as.bits >= 16 &&
           (as.bits == 64) == (form.a.bits == 64);
  };
  decoder::require(sized && is_sum(form.c) && is_sum(form.d) && form.a.bits == form.b.bits && form.a.bits >= 8 &&
                   form.a.count == 1 && form.a.is_float() == form.b.is_float());
}

}  // namespace sim
