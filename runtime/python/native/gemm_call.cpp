#include "gemm_call.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include <mathdx/numeric/convert.hpp>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using detail::from_cuda;

bool has_strides_of(const array& given, const array& wanted) {
  for (int i = 0; i < wanted.dimensions; ++i) {
    if (wanted.shape[i] > 1 && given.strides[i] != wanted.strides[i]) return wanted.size() == 0;
  }
  return true;
}

void check_like(const array& given, const array& wanted, const argument_name& name) {
  constexpr const char* planned = ", but the plan is for ";
  if (given.type != wanted.type)
    refuse(PyExc_TypeError, name, "has dtype ", dtype_name(given.type), planned, dtype_name(wanted.type));
  if (given.dimensions != wanted.dimensions || given.shape != wanted.shape)
    refuse(PyExc_ValueError, name, "has shape ", given.shape_text(), planned, wanted.shape_text());
  if (!has_strides_of(given, wanted))
    refuse(PyExc_ValueError, name, "has strides ", given.strides_text(), planned, wanted.strides_text());
}

struct number {
  double real = 0, imaginary = 0;
};

number number_in(nb::handle object, const argument_name& name) {
  if (PyFloat_Check(object.ptr()) != 0) return {PyFloat_AsDouble(object.ptr())};
  if (PyLong_Check(object.ptr()) != 0) {
    const double value = PyLong_AsDouble(object.ptr());
    if (PyErr_Occurred() != nullptr) nb::raise_python_error();
    return {value};
  }
  if (!nb::isinstance(object, nb::module_::import_("numbers").attr("Complex")))
    refuse(PyExc_TypeError, name, "has type ", type_name_of(object), ", but the plan is for a number");
  const auto part = [&](const char* which) { return nb::cast<double>(nb::float_(object.attr(which))); };
  return {part("real"), part("imag")};
}

template <precision Part>
void store(number value, char* to) {
  const std::array parts{detail::narrow<detail::format{Part}>(value.real),
                         detail::narrow<detail::format{Part}>(value.imaginary)};
  std::memcpy(to, parts.data(), sizeof(parts));
}

}  // namespace

void gemm_call::check_device(const array& given, const argument_name& name) const {
  if (given.device != on_host && given.device != device_)
    refuse(PyExc_ValueError, name, "is on device ", given.device, ", but the plan is for device ", device_);
}

array gemm_call::take_like(array_set& arrays, const gemm_parameter& parameter, nb::handle object,
                           const argument_name& name) {
  const array given = arrays.take(object, name, parameter.use);
  check_like(given, parameter.wanted, name);
  check_device(given, name);
  if (reinterpret_cast<std::uintptr_t>(given.data) % given.type.bytes() != 0)
    refuse(PyExc_ValueError, name, "is not aligned to its values, which have ", given.type.bytes(), " bytes");
  if (given.data != nullptr) extents_.push_back({&parameter, given.data, given.data + given.span_bytes()});
  return given;
}

void gemm_call::place(std::string_view name, void* address) {
  if (name == "a")
    arguments_.a = address;
  else if (name == "b")
    arguments_.b = address;
  else if (name == "out")
    arguments_.d = address;
  else if (name == "c")
    arguments_.c = address;
  else if (name == "alpha")
    arguments_.alpha = address;
  else if (name == "beta")
    arguments_.beta = address;
  else if (name == "a_scale")
    arguments_.a_scale = static_cast<float*>(address);
  else if (name == "b_scale")
    arguments_.b_scale = static_cast<float*>(address);
  else if (name == "c_scale")
    arguments_.c_scale = static_cast<float*>(address);
  else if (name == "d_scale")
    arguments_.d_scale = static_cast<float*>(address);
  else
    throw std::logic_error("the library takes no address for " + std::string(name));
}

void gemm_call::take(array_set& arrays, const gemm_parameter& parameter, nb::handle object) {
  const argument_name name{parameter.name};
  if (parameter.listed > 0) {
    if (!is_sequence(object) || nb::len(object) != parameter.listed)
      refuse(PyExc_TypeError, name, "must be a list of ", parameter.listed, " arrays, as the plan's was");
    pointer_list& list = lists_.emplace_back(parameter.name);
    for (std::size_t i = 0; i < parameter.listed; ++i) {
      const std::string index = "[" + std::to_string(i) + "]";
      list.addresses.push_back(take_like(arrays, parameter, listed_arrays_.emplace_back(object[i]), name / index).data);
    }
    return;
  }
  char* const address = take_like(arrays, parameter, object, name).data;
  if (!parameter.storage) return place(name.own, address);
  mathdx_gemm_scales stored = *parameter.storage;
  stored.values = address;
  if (name.own == "a_scales") {
    extras_.a_scales = stored;
  } else if (name.own == "b_scales") {
    extras_.b_scales = stored;
  } else if (name.own == "b_zero_points") {
    extras_.b_zero_points = stored;
  } else {
    operands_.push_back({parameter.name.c_str(), address, stored.type, stored.order, stored.rows, stored.cols,
                         stored.batches, stored.ld, stored.batch_stride});
  }
}

void gemm_call::take_workspace(array_set& arrays, nb::handle object) {
  static const gemm_parameter parameter{.name = "workspace", .wanted = {}, .use = access::write, .storage = {}};
  const argument_name name{parameter.name};
  const array given = arrays.take(object, name, access::write);
  if (given.device == on_host) refuse(PyExc_ValueError, name, "is NumPy's, but must be on the GPU; leave it out");
  check_device(given, name);
  if (!given.is_contiguous())
    refuse(PyExc_ValueError, name, "has strides ", given.strides_text(), ", but must be contiguous");
  if (given.size() == 0) return;
  arguments_.workspace = given.data;
  arguments_.workspace_bytes = given.span_bytes();
  extents_.push_back({&parameter, given.data, given.data + given.span_bytes()});
}

void gemm_call::take_number(std::string_view name, mathdx_gemm_type type, nb::handle object) {
  const number value = number_in(object, {name});
  char* const to = (name == "alpha" ? alpha_ : beta_).data();
  if (value.imaginary != 0 && (type < MATHDX_GEMM_COMPLEX_F16 || type > MATHDX_GEMM_COMPLEX_F64))
    refuse(PyExc_TypeError, {name}, "is complex, but the plan's scale_type is real");
  switch (type) {
    case MATHDX_GEMM_I32:
      if (value.real != std::trunc(value.real) || std::abs(value.real) > INT32_MAX) {
        refuse(PyExc_ValueError, {name}, "is ", value.real,
               ", but the plan's scale_type is i32; make the plan with a float for it");
      }
      store<i32>(value, to);
      break;
    case MATHDX_GEMM_F16:
    case MATHDX_GEMM_COMPLEX_F16: store<f16>(value, to); break;
    case MATHDX_GEMM_F64:
    case MATHDX_GEMM_COMPLEX_F64: store<f64>(value, to); break;
    default: store<f32>(value, to);
  }
  place(name, to);
}

void gemm_call::clear() {
  constexpr std::size_t usual_arrays = 8;
  operands_.clear();
  lists_.clear();
  extents_.clear();
  extents_.reserve(usual_arrays);
}

// The library cannot see where a list's pointers lead. C may be D, matrix for matrix.
status gemm_call::check_lists_apart() {
  const auto addresses_of = [&](std::string_view name) {
    const auto found = std::ranges::find(lists_, name, &pointer_list::name);
    return found != lists_.end() ? found->addresses : std::vector<void*>{};
  };
  const auto parameter_of = [&](std::string_view name) {
    const auto found = std::ranges::find_if(extents_, [&](const extent& each) { return each.of->name == name; });
    return found != extents_.end() ? found->of : nullptr;
  };
  if (const gemm_parameter *c = parameter_of("c"), *d = parameter_of("out");
      c != nullptr && d != nullptr && c->listed > 0 && addresses_of("c") == addresses_of("out") &&
      c->wanted.type == d->wanted.type && c->wanted.shape == d->wanted.shape && has_strides_of(c->wanted, d->wanted)) {
    std::erase_if(extents_, [&](const extent& each) { return each.of == c; });
  }
  std::ranges::sort(extents_, {}, &extent::start);
  for (auto written = extents_.begin(); written != extents_.end(); ++written) {
    if (written->of->use != access::write) continue;
    for (auto other = extents_.begin(); other != extents_.end() && other->start < written->end; ++other) {
      if (other == written || other->end <= written->start || other->of->listed + written->of->listed == 0) continue;
      return detail::bad_argument("argument '", written->of->name, "' spans memory of '", other->of->name,
                                  "', but an array in a list must lie apart from every output");
    }
  }
  return {};
}

template <class Work>
status gemm_call::with_lists(cudaStream_t stream, Work work) {
  arguments_.stream = stream;
  if (lists_.empty()) return work();
  MATHDX_TRY(check_lists_apart());
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  MATHDX_TRY(from_cuda(cudaStreamIsCapturing(stream, &capture), "use the stream"));
  if (capture != cudaStreamCaptureStatusNone) {
    return detail::bad_argument("argument '", lists_[0].name,
                                "' is a list, which a graph cannot capture; stack its arrays");
  }
  std::vector<void*> all;
  for (const pointer_list& each : lists_) all.insert(all.end(), each.addresses.begin(), each.addresses.end());
  const std::size_t bytes = all.size() * sizeof(void*);
  void* table = nullptr;
  MATHDX_TRY(from_cuda(cudaMallocAsync(&table, bytes, stream), "allocate the pointers of a list"));
  auto* next = static_cast<void**>(table);
  for (const pointer_list& each : lists_)
    place(each.name, static_cast<void*>(std::exchange(next, next + each.addresses.size())));
  // CUDA has read pageable memory by the time that the call returns.
  status result =
      from_cuda(cudaMemcpyAsync(table, static_cast<void*>(all.data()), bytes, cudaMemcpyHostToDevice, stream),
                "copy the pointers of a list");
  if (result.ok()) result = work();
  cudaFreeAsync(table, stream);
  return result;
}

status gemm_call::execute(mathdx_gemm_object plan_or_algorithm, cudaStream_t stream, std::size_t bytes_to_zero) {
  return with_lists(stream, [&] {
    if (bytes_to_zero > 0)
      MATHDX_TRY(from_cuda(cudaMemsetAsync(arguments_.d, 0, bytes_to_zero, stream), "clear the result"));
    return status_of(
        mathdx_gemm_execute_named(plan_or_algorithm, &arguments_, &extras_, operands_.data(), operands_.size()));
  });
}

status gemm_call::autotune(mathdx_gemm_plan plan, cudaStream_t stream, mathdx_gemm_progress progress, void* context) {
  return with_lists(stream, [&] {
    return status_of(
        mathdx_gemm_autotune_named(plan, &arguments_, &extras_, operands_.data(), operands_.size(), progress, context));
  });
}

}  // namespace mathdx::python
