#include "element.hpp"

#include <algorithm>

namespace mathdx::python {
namespace {

using code = nanobind::dlpack::dtype_code;

struct element_names {
  element type;
  std::string_view dtype, language, cpp;
  std::optional<code> dlpack = std::nullopt;
};

constexpr element_names known[] = {
    {plain(bf16), "bfloat16", "bf16", "__nv_bfloat16", code::Bfloat},
    {plain(f32), "float32", "f32", "float", code::Float},
    {plain(f16), "float16", "f16", "__half", code::Float},
    {plain(i32), "int32", "i32", "int", code::Int},
    {plain(e4m3), "float8_e4m3fn", "e4m3", "__nv_fp8_e4m3", code::Float8_E4M3FN},
    {plain(e5m2), "float8_e5m2", "e5m2", "__nv_fp8_e5m2", code::Float8_E5M2},
    {plain(f64), "float64", "f64", "double", code::Float},
    {plain(tf32), "tfloat32", "tf32", "::mathdx::tfloat32"},
    {plain(i8), "int8", "i8", "::std::int8_t", code::Int},
    {plain(i16), "int16", "i16", "::std::int16_t", code::Int},
    {plain(i64), "int64", "i64", "::std::int64_t", code::Int},
    {plain(u8), "uint8", "u8", "::std::uint8_t", code::UInt},
    {plain(u16), "uint16", "u16", "::std::uint16_t", code::UInt},
    {plain(u32), "uint32", "u32", "::std::uint32_t", code::UInt},
    {plain(u64), "uint64", "u64", "::std::uint64_t", code::UInt},
    {plain(f16, true), "complex32", "complex<f16>", "::mathdx::complex<__half>", code::Complex},
    {plain(f32, true), "complex64", "complex<f32>", "::mathdx::complex<float>", code::Complex},
    {plain(f64, true), "complex128", "complex<f64>", "::mathdx::complex<double>", code::Complex},
    {coded(coding::boolean), "bool", "bool", "bool", code::Bool},
    {coded(coding::uint4), "uint4x2", "uint4x2", "::mathdx::uint4x2"},
    {coded(coding::int4), "int4x2", "int4x2", "::mathdx::int4x2"},
    {coded(coding::e2m1), "float4_e2m1fn_x2", "e2m1x2", "::mathdx::e2m1x2", code::Float4_E2M1FN},
    {coded(coding::e8m0), "float8_e8m0fnu", "e8m0", "::mathdx::e8m0", code::Float8_E8M0FNU}};

// Null for a complex type that no framework has.
const element_names* names_of(element type) {
  const auto* const found = std::ranges::find(known, type, &element_names::type);
  return found != std::end(known) ? found : nullptr;
}

}  // namespace

std::string dtype_name(element type) {
  if (const element_names* const names = names_of(type)) return std::string(names->dtype);
  return type.kind.complex ? std::string("complex<") + detail::name_of(type.kind.part) + ">" : "unknown";
}

std::string cpp_name(element type) {
  if (const element_names* const names = names_of(type)) return std::string(names->cpp);
  return type.kind.complex ? "::mathdx::complex<" + std::string(names_of(plain(type.kind.part))->cpp) + ">" : "void";
}

std::optional<element> element_named(std::string_view name) {
  for (const element_names& each : known) {
    if (name == each.dtype || name == each.language) return each.type;
  }
  for (const element_names& each : known) {
    const element pair = plain(each.type.kind.part, true);
    if (name == dtype_name(pair)) return pair;
  }
  return std::nullopt;
}

std::optional<element> element_of(nanobind::dlpack::dtype type) {
  for (const element_names& each : known) {
    const int lanes = each.type.is_packed() ? 2 : 1;
    if (each.dlpack == static_cast<code>(type.code) && type.lanes == lanes &&
        type.bits * lanes == 8 * each.type.bytes())
      return each.type;
  }
  return std::nullopt;
}

}  // namespace mathdx::python
