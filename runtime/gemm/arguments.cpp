// The checks on what is known only when a product runs.
#include <algorithm>
#include <cstring>

#include "../host/validate.hpp"
#include "execute.hpp"

namespace mathdx::detail::gemm {
namespace {

// The struct of version 1.0 ends here.
constexpr std::size_t first_arguments_size = offsetof(mathdx_gemm_arguments, stream) + sizeof(void*);

template <format Kind>
factor factor_from(const void* value) {
  element<Kind> stored;
  std::memcpy(&stored, value, sizeof(stored));
  if constexpr (Kind.complex) {
    return {widen(stored).real(), widen(stored).imag()};
  } else {
    return {static_cast<double>(widen(stored))};
  }
}

cudaPointerAttributes locate(const void* pointer) {
  cudaPointerAttributes place{};
  require(cudaPointerGetAttributes(&place, pointer), "identify a pointer");
  return place;
}

void check_pointer(const char* name, const void* pointer, int alignment) {
  if (pointer == nullptr) refuse(name, " is a null pointer");
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    refuse(name, " is at ", pointer, ", which is not aligned to ", alignment, " bytes");
  }
  if (locate(pointer).devicePointer == nullptr) {
    refuse(name, " is at ", pointer, ", which is not memory that this device can reach");
  }
}

// Asking CUDA about every alpha would slow each call, so the last one that passed is let through.
void check_factor(const char* name, const void* value, const void*& passed) {
  if (value == nullptr || value == passed) return;
  if (locate(value).type == cudaMemoryTypeDevice) refuse(name, " is in device memory, but must be on the host");
  passed = value;
}

void check_scale(const char* name, const float* scale, format of, const problem& task) {
  if (scale == nullptr) return;
  if (of.bytes() != 1 || task.scale.part != f32) {
    refuse(name, " is given, but needs an 8-bit matrix and a scale_type of f32, not ", type_name(of), " and ",
           type_name(task.scale));
  }
  check_pointer(name, scale, sizeof(float));
}

bool same_layout(const raw_matrix& x, const raw_matrix& y) {
  return x.kind == y.kind && x.view.arrangement == y.view.arrangement && x.view.ld == y.view.ld &&
         x.view.batch_stride == y.view.batch_stride;
}

}  // namespace

factor read_factor(const void* value, format scale, factor if_null) {
  if (value == nullptr) return if_null;
  switch (scale.part) {
    case f16: return scale.complex ? factor_from<{f16, true}>(value) : factor_from<{f16}>(value);
    case f32: return scale.complex ? factor_from<{f32, true}>(value) : factor_from<{f32}>(value);
    case f64: return scale.complex ? factor_from<{f64, true}>(value) : factor_from<{f64}>(value);
    default: return factor_from<{i32}>(value);
  }
}

mathdx_gemm_arguments read_arguments(const mathdx_gemm_arguments* given) {
  constexpr std::size_t largest_size = 4096;
  if (given == nullptr) refuse("arguments is a null pointer");
  if (given->size < first_arguments_size || given->size > largest_size) {
    refuse("arguments.size is ", given->size, ", but must be sizeof(mathdx_gemm_arguments)");
  }
  mathdx_gemm_arguments known{};
  std::memcpy(&known, given, std::min(given->size, sizeof(known)));
  const auto* const bytes = reinterpret_cast<const char*>(given);
  for (std::size_t i = sizeof(known); i < given->size; ++i) {
    if (bytes[i] != 0) fail(MATHDX_GEMM_NOT_SUPPORTED, "the arguments set a member of a later version of the library");
  }
  return known;
}

void check_arguments(const setting& where, const mathdx_gemm_arguments& arguments) {
  const problem& task = where.task;
  require_current_device(where);
  if (is_empty(task.d.view)) return;
  // This gives a new thread its context, without which CUDA calls every pointer unreachable.
  where.methods[0].facts();
  static thread_local ab<const void*> passed;
  check_factor("alpha", arguments.alpha, passed.a);
  check_factor("beta", arguments.beta, passed.b);
  check_pointer("D", arguments.d, task.d.kind.bytes());
  if (task.a.view.cols > 0 && read_factor(arguments.alpha, task.scale, {1}) != factor{}) {
    check_pointer("A", arguments.a, task.a.kind.bytes());
    check_pointer("B", arguments.b, task.b.kind.bytes());
    if (arguments.d == arguments.a || arguments.d == arguments.b) refuse("D is also A or B, but may only be C");
  }
  if (read_factor(arguments.beta, task.scale, {}) != factor{}) {
    if (arguments.c != arguments.d) {
      check_pointer("C", arguments.c, task.c.kind.bytes());
    } else if (!same_layout(task.c, task.d)) {
      refuse("C and D are one pointer, so they must have one layout");
    }
  }
  if (task.axis != bias_axis::none) {
    check_pointer("the bias", arguments.bias, task.bias_type.bytes());
  } else if (arguments.bias != nullptr) {
    refuse("a bias is given, but the operation's bias is none; set it to per_column or per_row");
  }
  check_scale("a_scale", arguments.a_scale, task.a.kind, task);
  check_scale("b_scale", arguments.b_scale, task.b.kind, task);
  check_scale("c_scale", arguments.c_scale, task.c.kind, task);
  check_scale("d_scale", arguments.d_scale, task.d.kind, task);
  if (arguments.workspace != nullptr) check_pointer("the workspace", arguments.workspace, workspace::alignment);
}

}  // namespace mathdx::detail::gemm
