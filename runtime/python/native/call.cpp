#include "call.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "numbers.hpp"

namespace mathdx::python {
namespace {

constexpr std::align_val_t memory_alignment{256};

// No more fit in the 32 KiB of a kernel's parameters.
constexpr int most_pipelines = 32768 / sizeof(detail::pipeline_state);

// The runtime's callbacks take no context.
thread_local const call* running = nullptr;

detail::launch_extents extents_of(nb::handle value, const argument_name& name) {
  if (!is_sequence(value)) return integer_of(value, name);
  const std::size_t count = nb::len(value);
  if (count < 1 || count > 3) refuse(PyExc_ValueError, name, "has ", count, " extents, but takes from 1 to 3");
  const auto extent = [&](std::size_t nth) { return nth < count ? integer_of(value[nth], name) : 1; };
  return {extent(0), extent(1), extent(2)};
}

[[noreturn]] void refuse_call(const kernel& called, const std::string& fault) {
  std::string names;
  for (const parameter& each : called.parameters) names += (names.empty() ? "" : ", ") + each.name();
  throw nb::type_error((called.name + "(" + names + ") " + fault).c_str());
}

nb::handle stream_among(const nb::kwargs& keywords) {
  PyObject* const given = !keywords.empty() ? PyDict_GetItemString(keywords.ptr(), "stream") : nullptr;
  return given != nullptr ? given : Py_None;
}

// Tells whether there was any.
bool replace_all(std::string& text, const std::string& from, const std::string& to) {
  const bool has_any = text.find(from) != std::string::npos;
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return has_any;
}

// As a bodyless kernel's `launch` does, where alpha is zero.
void drop_inputs(detail::pipeline_state& pipeline) {
  long long& a_cols = pipeline.inputs[0].given.view.cols;
  long long& b_rows = pipeline.inputs[1].given.view.rows;
  if (a_cols == b_rows) a_cols = b_rows = 0;
}

}  // namespace

kernel::kernel(code& compiled, const nb::dict& described)
    : source(&compiled),
      exported(&compiled.at<exported_kernel>(described["exported"])),
      name(nb::str(nb::object(described["name"])).c_str()) {
  for (const nb::handle each : described["parameters"]) {
    const parameter_type& type = exported->parameters[parameters.size()];
    parameters.emplace_back(compiled, type, nb::borrow<nb::dict>(each));
    offsets.push_back(detail::round_up<std::size_t>(bytes, type.alignment));
    bytes = offsets.back() + type.bytes;
  }
}

void call::freeing::operator()(char* memory) const { operator delete(memory, memory_alignment); }

call::call(const kernel& called, const nb::args& positional, const nb::kwargs& keywords)
    : kernel_(called),
      arrays_(stream_among(keywords)),
      values_(called.parameters.size()),
      memory_(static_cast<char*>(operator new(called.bytes, memory_alignment))),
      addresses_(values_.size()),
      arguments_(values_.size()),
      layouts_(values_.size()) {
  if (positional.size() > values_.size())
    refuse_call(called, "got " + std::to_string(positional.size()) + " arguments");
  for (std::size_t i = 0; i < positional.size(); ++i) values_[i] = positional[i];
  for (const auto [key, value] : keywords) take_keyword(key, value);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    if (!values_[i].is_valid()) refuse_call(called, "lacks its argument '" + called.parameters[i].name() + "'");
  }
}

void call::take_keyword(nb::handle key, nb::handle value) {
  const argument_name name{nb::cast<std::string_view>(key)};
  const auto sets = [&](std::string_view member, auto set) {
    if (name.own == member && !value.is_none()) set();
    return name.own == member;
  };
  const auto set_grid = [&] {
    if (nb::isinstance<nb::str>(value) && nb::cast<std::string_view>(value) == "resident") {
      config_.grid = resident;
    } else {
      static_cast<detail::launch_extents&>(config_.grid) = extents_of(value, name);
    }
  };
  if (sets("grid", set_grid) || sets("block", [&] { config_.block = extents_of(value, name); }) ||
      sets("extra_shared_bytes", [&] { config_.extra_shared_bytes = integer_of(value, name); }) ||
      sets("stream", [] {}) || sets("workspace", [&] { workspace_ = value; }) ||
      sets("multiprocessors", [&] { config_.multiprocessors = integer_of(value, name); }) ||
      sets("always_slice", [&] { write_number(value, coded(coding::boolean), name, &config_.always_slice); }) ||
      sets("first_row", [&] { config_.first_row = integer_of(value, name); })) {
    return;
  }
  const auto found = std::ranges::find(kernel_.parameters, name.own, &parameter::name);
  if (found == kernel_.parameters.end())
    refuse_call(kernel_, "has no parameter '" + name.text() + "', nor is that a member of launch_config");
  if (std::exchange(values_[found - kernel_.parameters.begin()], value).is_valid())
    refuse_call(kernel_, "got two values for its argument '" + name.text() + "'");
}

void call::bind() {
  std::memset(memory_.get(), 0, kernel_.bytes);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const parameter& each = kernel_.parameters[i];
    char* const place = memory_.get() + kernel_.offsets[i];
    addresses_[i] = place;
    arguments_[i] = each.write(arrays_, values_[i], {each.name()}, place);
  }
  if (kernel_.exported->is_bodyless && values_.size() == 3 && arguments_[0].pipeline != nullptr &&
      kernel_.parameters[1].type().kind == parameter_kind::number && PyObject_Not(values_[1].ptr()) == 1) {
    drop_inputs(*arguments_[0].pipeline);
  }
  if (workspace_.is_valid()) {
    const array given = arrays_.take(workspace_, {"workspace"}, access::write);
    if (!given.is_contiguous()) refuse(PyExc_ValueError, {"workspace"}, "must be contiguous");
    config_.workspace = {given.data, given.span_bytes()};
  }
  if (kernel_.source->is_loaded()) return;
  arrays_.enter_device();
  kernel_.source->load();
  bind();  // since the arguments name helper kernels too
}

// Its padding is zeros already.
void call::copy_fields(const void* from, char* to) {
  const auto nth = std::ranges::find(running->addresses_, from) - running->addresses_.begin();
  std::memcpy(to, from, running->layouts_[nth].bytes);
}

template <int Nth>
detail::slice_kernels call::slices_of_pipeline() {
  auto pipelines = running->kernel_.parameters |
                   std::views::filter([](const parameter& each) { return each.type().pipeline != nullptr; });
  return std::ranges::next(pipelines.begin(), Nth)->type().pipeline->slices;
}

detail::kernel_call call::prepare() {
  running = this;
  constexpr auto finders = []<int... Nth>(std::integer_sequence<int, Nth...>) {
    return std::array{&slices_of_pipeline<Nth>...};
  }(std::make_integer_sequence<int, most_pipelines>{});
  int pipelines = 0;
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const parameter_type& type = kernel_.parameters[i].type();
    const bool is_pointer = type.kind == parameter_kind::pointer;
    layouts_[i] = {type.bytes, type.alignment, is_pointer, is_pointer && type.operand.is_const,
                   type.kind == parameter_kind::other ? copy_fields : nullptr};
    if (type.pipeline == nullptr) continue;
    if (type.pipeline->slices.verdict != nullptr) arguments_[i].slices = finders[pipelines];
    ++pipelines;
  }
  return {kernel_.exported->kernel, addresses_.data(), arguments_.data(), layouts_.data(),
          static_cast<int>(values_.size())};
}

// The runtime numbers the arguments, and knows a pipeline only by its A, B and C.
status call::with_names(status result) const {
  if (result.message().empty()) return result;
  std::string text = result.message();
  for (const std::string member : {"block", "grid", "workspace"})
    replace_all(text, " ." + member, " the keyword " + member);
  std::string pipelines;
  bool names_one = false;
  // From the last, since "argument 1" starts "argument 10".
  for (std::size_t i = values_.size(); i-- > 0;) {
    const parameter& each = kernel_.parameters[i];
    const std::string numbered = "argument " + std::to_string(i + 1);
    const std::string named = each.name().empty() ? "the product" : "argument '" + each.name() + "'";
    names_one |= replace_all(text, numbered, named);
    if (each.type().pipeline != nullptr)
      pipelines = (each.name().empty() ? "with 'a', 'b' and 'out' as A, B and C" : named) +
                  (pipelines.empty() ? ": " : " or " + pipelines);
  }
  return {result.code(), result.code() == status_code::invalid_argument && !names_one ? pipelines + text : text};
}

}  // namespace mathdx::python
