#include "parameter.hpp"

#include <algorithm>
#include <cstring>

#include "numbers.hpp"
#include "operand.hpp"
#include "operand_type.hpp"
#include "pipeline.hpp"

namespace mathdx::python {
namespace {

nb::object entry(const nb::dict& described, const char* key) { return described.attr("get")(key); }
access use_of(const operand_type& type) { return type.is_const ? access::read : access::write; }

detail::join_state joins_of(nb::handle counts, int part_bytes, const argument_name& name) {
  if (!is_sequence(counts) || nb::len(counts) != 2) refuse(PyExc_TypeError, name, "must be (results, most_parts)");
  return {integer_of(counts[0], name / "results"), integer_of(counts[1], name / "most_parts"), part_bytes};
}

}  // namespace

parameter::parameter(const code& source, const parameter_type& type, const nb::dict& described)
    : type_(&type),
      name_(nb::str(entry(described, "name")).c_str()),
      spelling_(nb::str(entry(described, "spelling")).c_str()),
      enumerators_(entry(described, "enumerators")),
      has_members_(described.contains("members") && type.kind == parameter_kind::other),
      has_initializer_(entry(described, "has_initializer").is(Py_True)) {
  if (described.contains("count")) count_ = nb::cast<std::size_t>(described["count"]);
  if (described.contains("offset")) offset_ = nb::cast<std::size_t>(described["offset"]);
  if (const nb::object initial = entry(described, "default"); !initial.is_none()) default_ = &source.at<char>(initial);
  if (!has_members_) return;
  for (const nb::handle member : described["members"])
    members_.emplace_back(source, source.at<parameter_type>(member["type"]), nb::borrow<nb::dict>(member));
}

detail::argument parameter::write(array_set& arrays, nb::handle value, const argument_name& name, char* place) const {
  detail::argument told = type_->described;
  switch (type_->kind) {
    case parameter_kind::number:
      if (enumerators_.is_none()) {
        write_number(value, type_->operand.stored, name, place);
      } else {
        write_enumerator(value, name, place);
      }
      break;
    case parameter_kind::pointer:
      told.pointer = *new (place) void*(write_pointer(arrays, value, name));
      if (!type_->operand.is_const) told.written_pointer = told.pointer;
      break;
    case parameter_kind::joins:
      told.joins = new (place) detail::join_state(joins_of(value, type_->part_bytes, name));
      break;
    case parameter_kind::pipeline: told.pipeline = write_pipeline(arrays, value, *type_->pipeline, name, place); break;
    case parameter_kind::other:
      if (!has_members_) {
        refuse(PyExc_TypeError, name, "has the type ", spelling_,
               ", which Python cannot make; a struct must have only ", "public members, and no unions or bit-fields");
      }
      count_ ? write_elements(arrays, value, name, place) : write_members(arrays, value, name, place);
      break;
    default: write_operand(arrays, value, name, place, told);
  }
  return told;
}

void parameter::write_enumerator(nb::handle value, const argument_name& name, char* place) const {
  const nb::object number = nb::isinstance<nb::str>(value) ? enumerators_.attr("get")(value) : nb::borrow(value);
  if (number.is_none()) {
    refuse(PyExc_ValueError, name, "is ", nb::repr(value).c_str(), ", but ", spelling_, " has only ",
           nb::str(nb::str(", ").attr("join")(enumerators_)).c_str());
  }
  write_number(number, type_->operand.stored, name, place);
}

void* parameter::write_pointer(array_set& arrays, nb::handle value, const argument_name& name) const {
  if (value.is_none()) return nullptr;
  const array given = arrays.take(value, name, use_of(type_->operand));
  const element taken = type_->operand.stored;
  // Frameworks hold packed values in bytes.
  if (taken != element{} && given.type != taken && !(taken.is_coded() && given.type == plain(u8)))
    refuse(PyExc_TypeError, name, "has dtype ", dtype_name(given.type), ", but the kernel takes ", dtype_name(taken));
  if (!given.is_contiguous()) {
    refuse(PyExc_ValueError, name, "has shape ", given.shape_text(), " and strides ", given.strides_text(),
           ", but a pointer takes only a contiguous array; a matrix_view takes strides");
  }
  if (given.size() > 0 && reinterpret_cast<std::uintptr_t>(given.data) % type_->pointee_alignment != 0)
    refuse(PyExc_ValueError, name, "is not aligned to ", type_->pointee_alignment, " bytes, as ", spelling_,
           " must be");
  return given.data;
}

void parameter::write_operand(array_set& arrays, nb::handle value, const argument_name& name, char* place,
                              detail::argument& told) const {
  const bool is_staged = type_->kind == parameter_kind::source || type_->kind == parameter_kind::sink;
  const operand given =
      read_operand(arrays, value, name, use_of(type_->operand), is_staged ? told.stage.layout.order : row_major);
  check_type(given.type, type_->operand, name);
  if (type_->kind == parameter_kind::view) {
    told.view = new (place) detail::view_state(given.state);
  } else if (type_->kind == parameter_kind::matrix) {
    told.matrix = given.state.stored;
    new (place) matrix_view<char>(told.matrix.view);
  } else if (type_->kind == parameter_kind::sink) {
    told.sink = new (place) detail::sink_state{};
    told.sink->given = told.matrix = given.state.stored;
  } else if (type_->bytes < sizeof(detail::viewed_source)) {
    told.source = new (place) detail::source_state{};
    told.source->input.given = given.state.stored;
  } else {
    auto* const source = new (place) detail::viewed_source{};
    source->view = given.state;
    source->input.given = given.state.shape();
    source->is_view = true;
    told.source = source;
  }
}

// By name from a dict, or in order from a tuple.
void parameter::write_members(array_set& arrays, nb::handle value, const argument_name& name, char* place) const {
  const bool is_named = PyDict_Check(value.ptr());
  if (!is_named && !is_sequence(value))
    refuse(PyExc_TypeError, name, "has type ", type_name_of(value), ", but must be a dict of the members of ",
           spelling_);
  if (!is_named && nb::len(value) > members_.size())
    refuse(PyExc_TypeError, name, "has ", nb::len(value), " values, but ", spelling_, " has ", members_.size());
  for (const nb::handle key : is_named ? value : nb::tuple()) {
    const std::string spelt = nb::str(key).c_str();
    if (std::ranges::count(members_, spelt, &parameter::name) == 0)
      refuse(PyExc_TypeError, name, "has the key '", spelt, "', but ", spelling_, " has no such member");
  }
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const parameter& member = members_[i];
    const argument_name own = name / member.name_;
    if (is_named ? !nb::borrow<nb::dict>(value).contains(member.name_.c_str()) : i >= nb::len(value)) {
      member.write_default(own, place + member.offset_);
      continue;
    }
    const detail::argument told = member.write(
        arrays, is_named ? nb::object(value[member.name_.c_str()]) : nb::object(value[i]), own, place + member.offset_);
    if (told.source != nullptr || told.sink != nullptr || told.joins != nullptr || told.add_sums != nullptr)
      refuse(PyExc_TypeError, own, "must be a parameter of its own, since the launch prepares it");
  }
}

void parameter::write_elements(array_set& arrays, nb::handle value, const argument_name& name, char* place) const {
  if (!is_sequence(value) || nb::len(value) != count_)
    refuse(PyExc_TypeError, name, "must be a list of ", count_.value_or(0), " values");
  const parameter& each = members_.front();
  for (std::size_t i = 0; i < count_; ++i)
    each.write(arrays, value[i], name / ("[" + std::to_string(i) + "]"), place + i * each.type_->bytes);
}

void parameter::write_default(const argument_name& name, char* place) const {
  if (default_ != nullptr) {
    std::memcpy(place, default_, type_->bytes);
  } else if (has_members_ && !has_initializer_ && !count_) {
    for (const parameter& member : members_) member.write_default(name / member.name_, place + member.offset_);
  } else {
    refuse(PyExc_TypeError, name, "is missing, and has no constant default");
  }
}

}  // namespace mathdx::python
