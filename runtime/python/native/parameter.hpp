// A kernel's parameter, or a member of one, and how a Python value becomes its bytes.
#pragma once

#include <mathdx-python/exported.hpp>

#include "array_set.hpp"
#include "code.hpp"

namespace mathdx::python {

class parameter {
 public:
  // `described` is from the compiler's manifest.
  parameter(const code& source, const parameter_type& type, const nb::dict& described);

  const std::string& name() const { return name_; }
  const parameter_type& type() const { return *type_; }

  // `place` is zeros. Gives what the runtime must know of the value.
  detail::argument write(array_set& arrays, nb::handle value, const argument_name& name, char* place) const;

 private:
  void write_enumerator(nb::handle value, const argument_name& name, char* place) const;
  void* write_pointer(array_set& arrays, nb::handle value, const argument_name& name) const;
  void write_operand(array_set& arrays, nb::handle value, const argument_name& name, char* place,
                     detail::argument& told) const;
  void write_members(array_set& arrays, nb::handle value, const argument_name& name, char* place) const;
  void write_elements(array_set& arrays, nb::handle value, const argument_name& name, char* place) const;
  void write_default(const argument_name& name, char* place) const;

  const parameter_type* type_;
  std::string name_, spelling_;
  nb::object enumerators_;  // by name, or None
  bool has_members_ = false;
  std::vector<parameter> members_;  // an array has one
  std::optional<std::size_t> count_;
  // Of a member.
  std::size_t offset_ = 0;
  bool has_initializer_ = false;
  const char* default_ = nullptr;
};

}  // namespace mathdx::python
