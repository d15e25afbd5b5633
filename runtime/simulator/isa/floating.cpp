// Floating-point arithmetic. Approximate instructions give the correctly rounded result.
#include <cfenv>
#include <cmath>

#include "isa/instructions.hpp"

namespace sim {
namespace {

template <class T>
T canonical(T value) {
  if constexpr (sizeof(T) == 4) return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value;
  return value;
}

template <class T>
std::optional<action> common(decoder& d) {
  const std::string_view name = d.name();
  if (name == "add") return vectorised<T, T, T>(d, [](T a, T b) { return canonical(a + b); });
  if (name == "sub") return vectorised<T, T, T>(d, [](T a, T b) { return canonical(a - b); });
  if (name == "mul") return vectorised<T, T, T>(d, [](T a, T b) { return canonical(a * b); });
  if (name == "div") return vectorised<T, T, T>(d, [](T a, T b) { return canonical(a / b); });
  if (name == "neg") return vectorised<T, T>(d, [](T a) { return -a; });
  if (name == "abs") return vectorised<T, T>(d, [](T a) { return std::abs(a); });
  if (name == "copysign") return vectorised<T, T, T>(d, [](T a, T b) { return std::copysign(b, a); });
  if (name == "fma" || name == "mad") {
    return vectorised<T, T, T, T>(d, [](T a, T b, T c) { return canonical(std::fma(a, b, c)); });
  }
  return std::nullopt;
}

// Every format is computed in double. Rounding that again changes nothing, except in a fused multiply-add.
using operation = double (*)(double, double, double);

// For 16-bit formats, whose products are exact. An inexact sum is made odd, so that it rounds again as the exact one.
double narrow_fma(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double lost = std::abs(product) > std::abs(c) ? c - (sum - product) : product - (sum - c);
  if (!std::isfinite(sum) || lost == 0 || (std::bit_cast<u64>(sum) & 1) != 0) return sum;
  return std::nextafter(sum, lost * INFINITY);
}

operation operation_of(decoder& d, type as) {
  static const auto* const operations = new std::map<std::string_view, operation>{
      {"add", [](double a, double b, double) { return a + b; }},
      {"sub", [](double a, double b, double) { return a - b; }},
      {"mul", [](double a, double b, double) { return a * b; }},
      {"div", [](double a, double b, double) { return a / b; }},
      {"fma", [](double a, double b, double c) { return std::fma(a, b, c); }},
      {"abs", [](double a, double, double) { return std::abs(a); }},
      {"neg", [](double a, double, double) { return -a; }},
      {"min", [](double a, double b, double c) { return least(least(a, b), c); }},
      {"max", [](double a, double b, double c) { return -least(least(-a, -b), -c); }},

      {"rcp", [](double a, double, double) { return 1 / a; }},
      {"sqrt", [](double a, double, double) { return std::sqrt(a); }},
      {"rsqrt", [](double a, double, double) { return 1 / std::sqrt(a); }},
      {"sin", [](double a, double, double) { return std::sin(a); }},
      {"cos", [](double a, double, double) { return std::cos(a); }},
      {"lg2", [](double a, double, double) { return std::log2(a); }},
      {"ex2", [](double a, double, double) { return std::exp2(a); }},
      {"tanh", [](double a, double, double) { return std::tanh(a); }}};
  const std::string_view name = d.name() == "mad" ? "fma" : d.name();
  if (name == "fma" && as.bits == 16) return narrow_fma;
  if (name == "fma" && as.bits == 32) {
    return [](double a, double b, double c) -> double {
      return std::fma(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
    };
  }
  const auto found = operations->find(name);
  decoder::require(found != operations->end());
  return found->second;
}

struct float_instruction {
  type as;
  rounding mode;
  bool flushes, saturates, relu, keeps_nan;
  operation compute = nullptr;
  operand result{};
  std::array<operand, 3> inputs{};

  u64 element(const warp& by, u32 lane, u32 shift) const {
    std::array<double, 3> x{};
    for (u32 index = 0; index < x.size(); ++index) {
      const u64 bits = by.get(inputs[index], lane) >> shift;
      x[index] = widen(flushes ? flush_subnormal(bits, as.format) : bits, as.format);
      if (keeps_nan && std::isnan(x[index])) return as.format.nan();
    }
    double value = compute(x[0], x[1], x[2]);
    if (saturates) value = value > 0 ? std::min(value, 1.0) : 0;
    if (relu && value <= 0) value = 0;
    const u64 bits = narrow(value, as.format, mode);
    return flushes ? flush_subnormal(bits, as.format) : bits;
  }

  void operator()(warp& by) const {
    constexpr std::array host_modes{FE_TONEAREST, FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    if (mode != rounding::nearest_even) std::fesetround(host_modes[static_cast<u32>(mode)]);
    for (const u32 lane : each_lane{by.mask}) {
      by.set(result, lane, element(by, lane, 0) | (as.count == 2 ? element(by, lane, as.bits) << as.bits : 0));
    }
    if (mode != rounding::nearest_even) std::fesetround(FE_TONEAREST);
  }
};

}  // namespace

action decode_float(decoder& d) { return decode_float(d, d.take_type()); }

action decode_float(decoder& d, type as) {
  decoder::require(as.is_float());
  d.ignore({"approx", "full"});
  float_instruction slow{
      as,           d.take_rounding().value_or(rounding::nearest_even), d.take("ftz"), d.take("sat"), d.take("relu"),
      d.take("NaN")};
  if (slow.mode == rounding::nearest_even && !slow.flushes && !slow.saturates && !slow.relu) {
    std::optional<action> fast;
    if (as == f32_type) fast = common<float>(d);
    if (as == f64_type) fast = common<double>(d);
    if (fast) return *fast;
  }
  slow.compute = operation_of(d, as);
  slow.result = d.out(0, as);
  for (u32 index = 0; index < slow.inputs.size(); ++index)
    slow.inputs[index] = d.in(index + 1 < d.argument_count() ? index + 1 : 1, as);
  return d.make(slow);
}

}  // namespace sim
