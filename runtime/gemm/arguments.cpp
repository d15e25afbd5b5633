// The checks on what is known only when a product runs.
#include <algorithm>
#include <cstring>

#include "../launch/capture.hpp"
#include "../launch/overlap.hpp"
#include "../launch/validate.hpp"
#include "../launch/workspace.hpp"
#include "execute.hpp"

namespace mathdx::detail::gemm {
namespace {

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

void check_pointer(const char* name, const void* pointer, int alignment, cudaStream_t stream) {
  if (pointer == nullptr) refuse(name, " is a null pointer");
  if (reinterpret_cast<std::uintptr_t>(pointer) % alignment != 0) {
    refuse(name, " is at ", pointer, ", which is not aligned to ", alignment, " bytes");
  }
  if (locate(pointer).devicePointer == nullptr && !may_be_graph_allocation(pointer, stream)) {
    refuse(name, " is at ", pointer, ", which is not memory that this device can reach");
  }
}

// Asking CUDA about every alpha would slow each call, so the last one that passed is let through.
void check_factor(const char* name, const void* value, const void*& passed) {
  if (value == nullptr || value == passed) return;
  if (locate(value).type == cudaMemoryTypeDevice) refuse(name, " is in device memory, but must be on the host");
  passed = value;
}

void check_factors(const problem& task, const call& arguments) {
  if (task.rival_scale && (arguments.alpha != nullptr || arguments.beta != nullptr)) {
    refuse("alpha and beta would be ", type_name(task.scale), " here, but ", type_name(*task.rival_scale),
           " in cuBLASLt; make a plan whose operation has scale_type set to the type that they have");
  }
  static thread_local ab<const void*> passed;
  check_factor("alpha", arguments.alpha, passed.a);
  check_factor("beta", arguments.beta, passed.b);
}

// What a call writes, which must be apart from everything else that it uses.
class outputs {
 public:
  outputs(const problem& task, const call& arguments) : d_(placed(task.d, arguments.d)), stream_(arguments.stream) {
    check_pointer("D", arguments.d, task.d.kind.bytes(), stream_);
    if (arguments.workspace == nullptr) return;
    check_pointer("the workspace", arguments.workspace, workspace::alignment, stream_);
    constexpr std::size_t address_space = std::size_t{1} << 60;
    workspace_ = bytes_at(arguments.workspace, lesser(arguments.workspace_bytes, address_space));
    if (overlaps(workspace_, d_)) refuse("the workspace overlaps D");
  }

  // Each element of D is written by the thread that has read its C.
  bool is_d(const raw_matrix& c) const { return c.kind == d_.kind && same_elements(c, d_); }

  void check_input(const char* name, const raw_matrix& input) const {
    check_pointer(name, input.view.data, input.kind.bytes(), stream_);
    if (overlaps(d_, input)) refuse("D overlaps ", name, ", but may only be C itself, in the same type and layout");
    if (overlaps(workspace_, input)) refuse("the workspace overlaps ", name);
  }

 private:
  raw_matrix d_;
  cudaStream_t stream_;
  raw_matrix workspace_{};
};

raw_matrix vector_at(const void* values, long long length, format kind) {
  return placed({{nullptr, 1, length, row_major, length}, kind}, values);
}

}  // namespace

factor read_factor(const void* value, format scale, factor if_null) {
  if (value == nullptr) return if_null;
  switch (scale.part) {
    case f16: return scale.complex ? factor_from<{f16, true}>(value) : factor_from<{f16}>(value);
    case f32: return scale.complex ? factor_from<{f32, true}>(value) : factor_from<{f32}>(value);
    case f64: return scale.complex ? factor_from<{f64, true}>(value) : factor_from<{f64}>(value);
    case i32: return factor_from<{i32}>(value);
    default: fail(MATHDX_GEMM_INTERNAL_ERROR, "alpha and beta cannot be read as ", type_name(scale));
  }
}

bool reads_inputs(const problem& task, const call& arguments) {
  return task.a.view.cols > 0 && read_factor(arguments.alpha, task.scale, {1}) != factor{};
}

bool reads_c(const problem& task, const call& arguments) {
  return read_factor(arguments.beta, task.scale, {}) != factor{};
}

call read_arguments(const mathdx_gemm_arguments* given, const mathdx_gemm_extras* extras) {
  if (given == nullptr) refuse("arguments is a null pointer");
  if (given->size != sizeof(*given)) {
    refuse("arguments.size is ", given->size, ", but must be sizeof(mathdx_gemm_arguments), which is ", sizeof(*given),
           "; set it, and build with this library's gemm.h");
  }
  if (extras == nullptr) return {*given};
  if (extras->size != sizeof(*extras)) {
    refuse("extras.size is ", extras->size, ", but must be sizeof(mathdx_gemm_extras), which is ", sizeof(*extras),
           "; set it, and build with this library's gemm.h");
  }
  return {*given, *extras};
}

void check_arguments(const setting& where, const call& arguments) {
  const problem& task = where.task;
  require_current_device(where);
  if (is_empty(task.d.view)) return;
  // This gives a new thread its context, without which CUDA calls every pointer unreachable.
  where.methods[0].facts();
  check_factors(task, arguments);
  const outputs written(task, arguments);
  const bool needs_inputs = reads_inputs(task, arguments);
  if (needs_inputs) {
    written.check_input("A", placed(task.a, arguments.a));
    written.check_input("B", placed(task.b, arguments.b));
  }
  for (const auto& [name, memory] : check_extras(task, arguments.extras, needs_inputs))
    written.check_input(name, memory);
  const bool needs_c = reads_c(task, arguments);
  if (const raw_matrix c = placed(task.c, arguments.c); needs_c && !written.is_d(c)) written.check_input("C", c);
  if (task.axis != bias_axis::none) {
    const long long count = task.batched_bias ? task.b.view.batch_count : 1;
    written.check_input("the bias", vector_at(arguments.bias, count * task.bias_length(), task.bias_type));
  } else if (arguments.bias != nullptr) {
    refuse("a bias is given, but the operation's bias is none; set it to per_column or per_row");
  }
  const auto check_scale = [&](const char* name, const float* scale, format of, bool is_read) {
    if (scale == nullptr) return;
    if (of.bytes() != 1 || task.scale.part != f32) {
      refuse(name, " is given, but needs an 8-bit matrix and a scale_type of f32, not ", type_name(of), " and ",
             type_name(task.scale));
    }
    if (is_read) written.check_input(name, vector_at(scale, 1, {f32}));
  };
  if (task.has_weights() && arguments.b_scale != nullptr)
    refuse("b_scale is given, but a 4-bit B has its scales in the extras' b_scales");
  check_scale("a_scale", arguments.a_scale, task.a.kind, needs_inputs);
  check_scale("b_scale", arguments.b_scale, task.b.kind, needs_inputs);
  check_scale("c_scale", arguments.c_scale, task.c.kind, needs_c);
  check_scale("d_scale", arguments.d_scale, task.d.kind, true);
}

}  // namespace mathdx::detail::gemm
