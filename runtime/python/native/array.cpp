#include "array.hpp"

#include <nanobind/stl/string_view.h>

#include <span>
#include <unordered_map>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using nb::dlpack::dltensor;

// The starts of DLPack 1's structures, as far as they are used.
struct versioned_tensor {
  std::uint32_t major, minor;
  void *context, *deleter;
  std::uint64_t flags;
  dltensor tensor;
};
constexpr std::uint64_t read_only_flag = 1;

struct exchange_table {
  std::uint32_t major, minor;
  void *older, *allocate, *export_owned, *import_owned;
  int (*borrow)(void* object, dltensor* tensor);
  int (*current_stream)(int device_type, int device, void** stream);
};

// One of mathdx._frameworks, and what spares a call into it.
struct framework {
  nb::handle rules;
  const exchange_table* exchange = nullptr;
  bool is_on_host = false, has_layout = false;
  nb::handle forward_mode = nullptr, note_write = nullptr;  // of one with autograd
};

const exchange_table* exchange_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  constexpr const char* name = "dlpack_exchange_api";
  if (PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* const table = static_cast<const exchange_table*>(PyCapsule_GetPointer(capsule.ptr(), name));
  return table->major == 1 && table->borrow != nullptr ? table : nullptr;
}

// Its rules are None for what is no array. The types are kept, so that no other takes an address.
const framework& framework_of(nb::handle object) {
  static auto& known = *new std::unordered_map<PyObject*, framework>;
  const nb::handle type = object.type();
  if (const auto found = known.find(type.ptr()); found != known.end()) return found->second;
  framework made{nb::module_::import_("mathdx._frameworks").attr("of_type")(type).release()};
  if (!made.rules.is_none()) {
    made.exchange = exchange_of(type);
    made.is_on_host = nb::cast<bool>(made.rules.attr("is_on_host"));
    made.has_layout = nb::hasattr(made.rules, "layout");
    if (nb::hasattr(made.rules, "note_write")) {
      made.forward_mode = nb::getattr(made.rules, "forward_mode").release();
      made.note_write = nb::getattr(made.rules, "note_write").release();
    }
  }
  return known[type.inc_ref().ptr()] = made;
}

void* address_of(nb::handle number) { return PyLong_AsVoidPtr(number.ptr()); }

void set_dimensions(array& made, std::size_t count, const argument_name& name) {
  if (count > max_dimensions)
    refuse(PyExc_ValueError, name, "has ", count, " dimensions, but may have at most ", max_dimensions);
  made.dimensions = static_cast<int>(count);
}

// As NumPy's protocol and its twin for CUDA describe an array.
imported_array from_interface(nb::handle object, const framework& own, const argument_name& name) {
  const nb::tuple layout(own.rules.attr("layout")(object));
  const nb::str dtype(nb::object{layout[0]});
  const std::optional<element> type = element_named(dtype.c_str());
  if (!type) refuse(PyExc_TypeError, name, "has dtype ", dtype.c_str(), ", which no kernel takes");
  imported_array made{{.data = static_cast<char*>(address_of(layout[1])), .type = *type}, {}, {}};
  array& described = made.described;
  described.is_read_only = nb::cast<bool>(layout[2]);
  const nb::object shape = layout[3];
  const nb::object strides = layout[4];
  set_dimensions(described, nb::len(shape), name);
  long long dense = type->bytes();
  for (int i = described.dimensions - 1; i >= 0; --i) {
    described.shape[i] = nb::cast<long long>(shape[i]);
    const auto bytes = strides.is_none() ? dense : nb::cast<long long>(strides[i]);
    if (described.shape[i] > 1 && bytes % type->bytes() != 0)
      refuse(PyExc_ValueError, name, "has a stride of ", bytes, " bytes, which is no whole number of its values");
    described.strides[i] = bytes / type->bytes();
    dense *= described.shape[i];
  }
  if (own.is_on_host) return made;
  cudaPointerAttributes place{};
  const cudaError_t error =
      described.data != nullptr ? cudaPointerGetAttributes(&place, described.data) : cudaGetDevice(&place.device);
  report(detail::from_cuda(error, "find an array's device"));
  if (place.device < 0) refuse(PyExc_ValueError, name, "is not in memory that a GPU can reach");
  described.device = place.device;
  made.stream = static_cast<cudaStream_t>(address_of(layout[5]));
  return made;
}

void check_device(int type, const argument_name& name) {
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) return;
  const bool is_host = type == nb::device::cpu::value || type == nb::device::cuda_host::value;
  refuse(PyExc_ValueError, name, is_host ? "is on the CPU" : "is on a device that is not CUDA's",
         ", but must be on a GPU; only NumPy's arrays are copied there");
}

array from_dlpack(const dltensor& tensor, nb::handle object, const argument_name& name) {
  check_device(tensor.device.device_type, name);
  const std::optional<element> type = element_of(tensor.dtype);
  if (!type) {
    refuse(PyExc_TypeError, name, "has dtype ", nb::str(nb::getattr(object, "dtype", nb::str("?"))).c_str(),
           ", which no kernel takes");
  }
  array made{.type = *type, .device = tensor.device.device_id};
  if (tensor.data != nullptr) made.data = static_cast<char*>(tensor.data) + tensor.byte_offset;
  set_dimensions(made, tensor.ndim, name);
  long long dense = 1;
  for (int i = made.dimensions - 1; i >= 0; --i) {
    made.shape[i] = tensor.shape[i];
    made.strides[i] = tensor.strides != nullptr ? tensor.strides[i] : dense;
    dense *= made.shape[i];
  }
  if (made.data == nullptr && made.size() > 0) refuse(PyExc_ValueError, name, "has no memory of its own");
  return made;
}

// A framework's own refusal does not name the argument.
template <class Export>
auto naming_refusals(const argument_name& name, Export exported) {
  try {
    return exported();
  } catch (nb::python_error& cause) {
    if (!cause.matches(PyExc_Exception)) throw;
    const nb::object first_line = nb::str(cause.value()).attr("partition")("\n")[0];
    nb::raise_from(cause, PyExc_ValueError, "argument '%s' is no dense array on a GPU: %s", name.text().c_str(),
                   nb::str(first_line).c_str());
  }
}

imported_array borrow(const exchange_table& exchange, nb::handle object, const argument_name& name) {
  dltensor tensor;
  naming_refusals(name, [&] {
    if (exchange.borrow(object.ptr(), &tensor) != 0) nb::raise_python_error();
  });
  imported_array made{from_dlpack(tensor, object, name), {}, {}};
  void* stream = nullptr;
  if (exchange.current_stream(tensor.device.device_type, tensor.device.device_id, &stream) != 0)
    nb::raise_python_error();
  made.stream = static_cast<cudaStream_t>(stream);
  return made;
}

// The capsule is never marked as used, so its own destructor releases the array.
imported_array export_capsule(nb::handle rules, nb::handle object, const argument_name& name, cudaStream_t waiting) {
  check_device(naming_refusals(name, [&] { return nb::cast<int>(nb::int_(object.attr("__dlpack_device__")()[0])); }),
               name);
  const auto number = reinterpret_cast<std::uintptr_t>(waiting != nullptr ? waiting : cudaStreamLegacy);
  imported_array made{{}, {}, naming_refusals(name, [&] { return rules.attr("export")(object, number); })};
  if (PyCapsule_IsValid(made.capsule.ptr(), "dltensor_versioned") != 0) {
    const auto& held = *static_cast<versioned_tensor*>(PyCapsule_GetPointer(made.capsule.ptr(), "dltensor_versioned"));
    if (held.major != 1) refuse(PyExc_TypeError, name, "comes in version ", held.major, " of DLPack, and not in 1");
    made.described = from_dlpack(held.tensor, object, name);
    made.described.is_read_only = (held.flags & read_only_flag) != 0;
  } else {
    const auto* const tensor = static_cast<dltensor*>(PyCapsule_GetPointer(made.capsule.ptr(), "dltensor"));
    if (tensor == nullptr) nb::raise_python_error();
    made.described = from_dlpack(*tensor, object, name);
  }
  const nb::object stream = rules.attr("current_stream")(made.described.device);
  if (!stream.is_none()) made.stream = static_cast<cudaStream_t>(address_of(stream));
  return made;
}

// DLPack shows none of this.
void check_autograd(const framework& own, nb::handle tensor, const array& described, const argument_name& name) {
  static const nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
  static const nb::handle is_neg = PyUnicode_InternFromString("is_neg");
  static const nb::handle level = PyUnicode_InternFromString("_current_level");
  const auto asks = [&](const char* question) { return nb::cast<bool>(own.rules.attr(question)(tensor)); };
  if ((nb::getattr(tensor, requires_grad).is(Py_True) && asks("records_gradient")) ||
      (nb::cast<int>(nb::getattr(own.forward_mode, level)) >= 0 && asks("has_tangent"))) {
    refuse(PyExc_ValueError, name, "requires a gradient, which a kernel does not give; call it under torch.no_grad(), ",
           "detach the tensor, or make an operator with mathdx.torch");
  }
  if (described.type.kind.complex && nb::cast<bool>(tensor.attr("is_conj")()))
    refuse(PyExc_ValueError, name, "is conjugated only lazily; call resolve_conj()");
  if (tensor.attr(is_neg)().is(Py_True)) refuse(PyExc_ValueError, name, "is negated only lazily; call resolve_neg()");
}

std::string tuple_text(std::span<const long long> numbers) {
  std::string text;
  for (const long long each : numbers) text += (text.empty() ? "" : ", ") + std::to_string(each);
  return "(" + text + (numbers.size() == 1 ? ",)" : ")");
}

}  // namespace

long long array::size() const {
  long long count = 1;
  for (int i = 0; i < dimensions; ++i) count *= shape[i];
  return count;
}

bool array::is_contiguous() const {
  long long dense = 1;
  for (int i = dimensions - 1; i >= 0; --i) {
    if (shape[i] > 1 && strides[i] != dense) return size() == 0;
    dense *= shape[i];
  }
  return true;
}

long long array::span_bytes() const {
  if (size() == 0) return 0;
  long long last = 0;
  for (int i = 0; i < dimensions; ++i) last += (shape[i] - 1) * strides[i];
  return (last + 1) * type.bytes();
}

std::string array::shape_text() const { return tuple_text(std::span(shape).first(dimensions)); }
std::string array::strides_text() const { return tuple_text(std::span(strides).first(dimensions)); }

bool is_array(nb::handle object) { return !framework_of(object).rules.is_none(); }

void note_write(nb::handle object) {
  if (const nb::handle note = framework_of(object).note_write; note.is_valid()) note(object);
}

imported_array import_array(nb::handle object, const argument_name& name, cudaStream_t waiting) {
  const framework& own = framework_of(object);
  if (own.rules.is_none())
    refuse(PyExc_TypeError, name, "has type ", type_name_of(object), ", but must be an array of NumPy or with DLPack");
  imported_array made;
  if (own.has_layout) {
    made = from_interface(object, own, name);
  } else {
    made = own.exchange != nullptr ? borrow(*own.exchange, object, name)
                                   : export_capsule(own.rules, object, name, waiting);
  }
  const array& described = made.described;
  if (own.note_write.is_valid()) check_autograd(own, object, described, name);
  for (int i = 0; i < described.dimensions; ++i) {
    if (described.strides[i] < 0 && described.shape[i] > 1 && described.size() > 0)
      refuse(PyExc_ValueError, name, "has strides ", described.strides_text(), ", but none may be negative");
  }
  return made;
}

}  // namespace mathdx::python
