#include "numbers.hpp"

#include <cstring>

#include "array.hpp"

namespace mathdx::python {
namespace {

// Reading an array's one value would wait for the GPU, so it is no number.
void expect(bool is_plainly_one, const char* abstract_class, const char* kind, nb::handle object,
            const argument_name& name) {
  if (is_plainly_one || nb::isinstance(object, nb::module_::import_("numbers").attr(abstract_class))) return;
  refuse(PyExc_TypeError, name, "has type ", type_name_of(object), ", but must be ", kind);
}

nb::int_ whole(nb::handle object, const argument_name& name) {
  expect(PyLong_Check(object.ptr()), "Integral", "an integer", object, name);
  return nb::int_(object);
}

[[noreturn]] void refuse_range(nb::handle object, element type, const argument_name& name) {
  refuse(PyExc_ValueError, name, "is ", nb::str(object).c_str(), ", which does not fit in ", dtype_name(type));
}

void write_integer(nb::handle object, element type, const argument_name& name, void* place) {
  const nb::int_ value = whole(object, name);
  const int unused_bits = 64 - 8 * type.bytes();
  unsigned long long bits = 0;
  bool fits = false;
  if (detail::is_unsigned(type.kind.part)) {
    fits = nb::try_cast(value, bits) && bits << unused_bits >> unused_bits == bits;
  } else if (long long wide = 0; nb::try_cast(value, wide)) {
    bits = wide;
    fits = static_cast<long long>(bits << unused_bits) >> unused_bits == wide;
  }
  if (!fits) refuse_range(object, type, name);
  std::memcpy(place, &bits, type.bytes());
}

template <precision... Parts>
void write_floating(double value, precision part, void* place) {
  const auto write = [&](auto code) { std::memcpy(place, &code, sizeof code); };
  ((part == Parts ? write(detail::encode<Parts>(value)) : void()), ...);
}

void write_real(nb::handle object, precision part, const argument_name& name, void* place) {
  if (!detail::is_floating(part)) return write_integer(object, plain(part), name, place);
  // NumPy's narrow types from ml_dtypes are no numbers.Real.
  const bool is_one = PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()) ||
                      (!is_array(object) && nb::hasattr(object, "__float__") && !nb::hasattr(object, "__complex__"));
  expect(is_one, "Real", "a real number", object, name);
  double value = 0;
  if (!nb::try_cast(object, value)) refuse_range(object, plain(part), name);
  write_floating<e4m3, e5m2, f16, bf16, tf32, f32, f64>(value, part, place);
}

}  // namespace

long long integer_of(nb::handle object, const argument_name& name) {
  long long value = 0;
  write_integer(object, plain(i64), name, &value);
  return value;
}

void write_number(nb::handle object, element type, const argument_name& name, void* place) {
  if (type.code == coding::boolean) {
    if (!PyBool_Check(object.ptr()) && !object.type().is(nb::module_::import_("numpy").attr("bool_")))
      refuse(PyExc_TypeError, name, "has type ", type_name_of(object), ", but must be a bool");
    *static_cast<bool*>(place) = PyObject_IsTrue(object.ptr()) == 1;
  } else if (type.kind.complex) {
    expect(false, "Complex", "a number", object, name);
    const bool is_floating = detail::is_floating(type.kind.part);
    for (const int nth : {0, 1}) {
      const nb::object part = object.attr(nth == 0 ? "real" : "imag");
      const bool is_whole = !is_floating && nb::cast<bool>(nb::float_(part).attr("is_integer")());
      write_real(is_whole ? nb::int_(part) : part, type.kind.part, name,
                 static_cast<char*>(place) + nth * type.bytes() / 2);
    }
  } else {
    write_real(object, type.kind.part, name, place);
  }
}

}  // namespace mathdx::python
