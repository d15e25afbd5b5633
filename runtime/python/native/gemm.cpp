// What mathdx.gemm needs in native code: a call's arguments, and tuning files.
#include "gemm.hpp"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <span>

#include "gemm_call.hpp"
#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using namespace nb::literals;
using keywords = nb::typed<nb::dict, nb::str, nb::any>;

// Those that a call always has. The rest come in a dict.
enum position : std::uint8_t { of_a, of_b, of_c, of_out, of_alpha, of_beta, in_dict };
constexpr std::array<std::string_view, in_dict> positional_names{"a", "b", "c", "out", "alpha", "beta"};

struct given_arguments {
  std::array<nb::handle, in_dict> positional;
  nb::handle workspace, stream;
  nb::dict operands;
};

// The arguments that a plan takes.
class signature {
 public:
  signature(int device, mathdx_gemm_type scale_type, std::array<bool, 2> takes_numbers, bool leaves_rows)
      : device_(device), scale_type_(scale_type), takes_numbers_(takes_numbers), leaves_rows_(leaves_rows) {}

  void add(const std::string& name, const std::string& dtype, const std::vector<long long>& shape,
           const std::vector<long long>& strides, std::size_t listed, bool is_written,
           const std::optional<std::array<std::int64_t, 7>>& storage) {
    const std::optional<element> type = element_named(dtype);
    if (!type || shape.size() > max_dimensions || strides.size() != shape.size())
      refuse(PyExc_ValueError, {name}, "would have dtype ", dtype, " and ", shape.size(), " axes, which no array has");
    entry& added = entries_.emplace_back(
        gemm_parameter{name, {.type = *type}, listed, is_written ? access::write : access::read, {}},
        static_cast<position>(std::ranges::find(positional_names, name) - positional_names.begin()),
        nb::steal(PyUnicode_InternFromString(name.c_str())));
    array& wanted = added.parameter.wanted;
    wanted.dimensions = static_cast<int>(shape.size());
    std::ranges::copy(shape, wanted.shape.begin());
    std::ranges::copy(strides, wanted.strides.begin());
    if (storage) {
      const auto [of_type, order, rows, cols, batches, ld, batch_stride] = *storage;
      added.parameter.storage = {nullptr,
                                 static_cast<mathdx_gemm_type>(of_type),
                                 static_cast<mathdx_gemm_order>(order),
                                 rows,
                                 cols,
                                 batches,
                                 ld,
                                 batch_stride};
    }
    if (added.place != in_dict) takes_array_[added.place] = true;
    if (added.place == of_out && listed == 0 && wanted.is_contiguous()) {
      result_shape_ = nb::tuple(nb::cast(shape));
      result_dtype_ = nb::cast(dtype);
      result_bytes_ = wanted.span_bytes();
    }
  }

  nb::object execute(const library_object& plan_or_algorithm, given_arguments given) const {
    const std::size_t bytes_to_zero = leaves_rows_ && given.positional[of_out].is_none() ? result_bytes_ : 0;
    return run(given, [&](gemm_call& call, cudaStream_t stream) {
      return call.execute(plan_or_algorithm.held.handle(), stream, bytes_to_zero);
    });
  }

  void autotune(const library_object& plan, given_arguments given, nb::handle progress) const {
    struct listener {
      nb::handle progress;
      std::exception_ptr raised;
    } context{progress, nullptr};
    const auto forward = [](std::int64_t done, std::int64_t total, void* untyped) -> std::int32_t {
      auto& to = *static_cast<listener*>(untyped);
      const nb::gil_scoped_acquire held;
      try {
        if (PyErr_CheckSignals() != 0) nb::raise_python_error();
        if (!to.progress.is_none()) to.progress(done, total);
      } catch (...) {
        to.raised = std::current_exception();
      }
      return to.raised ? 1 : 0;
    };
    run(given, [&](gemm_call& call, cudaStream_t stream) {
      const status result = call.autotune(plan.held.handle(), stream, forward, &context);
      return context.raised ? status{} : result;
    });
    if (context.raised) std::rethrow_exception(context.raised);
  }

 private:
  struct entry {
    gemm_parameter parameter;
    position place;
    nb::object key;
  };

  nb::object new_result(nb::handle a) const {
    if (!result_shape_.is_valid())
      refuse(PyExc_TypeError, {"out"}, "is missing, but the plan is for one that is no contiguous array");
    const nb::object like = is_sequence(a) && nb::len(a) > 0 ? nb::object(a[0]) : nb::borrow(a);
    if (!is_array(like)) import_array(like, {"a"}, nullptr);  // which says why
    return empty_like_(like, result_shape_, result_dtype_);
  }

  void refuse_others(const given_arguments& given) const {
    for (const position each : {of_c, of_alpha, of_beta}) {
      if (given.positional[each].is_none() || takes_array_[each]) continue;
      if (each == of_c || !takes_numbers_[each - of_alpha])
        refuse(PyExc_TypeError, {positional_names[each]}, "is given, but the plan was made without it");
    }
    for (const auto [key, value] : given.operands) {
      const auto is_it = [&](const entry& each) { return each.key.is(key) || each.key.equal(key); };
      if (!value.is_none() && std::ranges::none_of(entries_, is_it))
        refuse(PyExc_TypeError, {nb::str(key).c_str()}, "is given, but the plan was made without it");
    }
  }

  void take_all(gemm_call& call, array_set& arrays, const given_arguments& given) const {
    call.clear();
    for (const entry& each : entries_) {
      const nb::handle object =
          each.place != in_dict ? given.positional[each.place] : PyDict_GetItem(given.operands.ptr(), each.key.ptr());
      if (!object.is_valid() || object.is_none())
        refuse(PyExc_TypeError, {each.parameter.name}, "is missing, but the plan was made with it");
      call.take(arrays, each.parameter, object);
    }
    for (const position each : {of_alpha, of_beta}) {
      if (takes_numbers_[each - of_alpha] && !given.positional[each].is_none())
        call.take_number(positional_names[each], scale_type_, given.positional[each]);
    }
    if (!given.workspace.is_none()) call.take_workspace(arrays, given.workspace);
  }

  template <class Work>
  nb::object run(given_arguments& given, Work work) const {
    refuse_others(given);
    nb::handle& out = given.positional[of_out];
    nb::object result = out.is_none() ? new_result(given.positional[of_a]) : nb::borrow(out);
    out = result;
    gemm_call call(device_);
    array_set arrays(given.stream);
    arrays.run([&] { take_all(call, arrays, given); }, [&](cudaStream_t stream) { return work(call, stream); });
    return result;
  }

  int device_;
  mathdx_gemm_type scale_type_;
  std::array<bool, 2> takes_numbers_;  // for alpha and beta
  bool leaves_rows_;                   // as groups do with those outside them
  std::array<bool, in_dict> takes_array_{};
  std::vector<entry> entries_;
  nb::object result_shape_, result_dtype_;
  std::size_t result_bytes_ = 0;
  nb::object empty_like_ = nb::module_::import_("mathdx._frameworks").attr("empty_like");
};

// The device for a plan, and the name, dtype, shape, strides and count of each array or list of them.
nb::typed<nb::tuple, int, nb::any> describe(const keywords& arguments) {
  int device = on_host;
  nb::list kinds;
  for (const auto [key, value] : arguments) {
    if (value.is_none()) continue;
    const nb::str spelt(key);
    const argument_name name{spelt.c_str()};
    const std::size_t listed = is_sequence(value) ? nb::len(value) : 0;
    const nb::object first = listed > 0 ? nb::object(value[0]) : nb::borrow(value);
    const array seen = import_array(first, name, nullptr).described;
    if (device == on_host) device = seen.device;
    if (seen.device != on_host && seen.device != device)
      refuse(PyExc_ValueError, name, "is on device ", seen.device, ", but an earlier one is on device ", device);
    kinds.append(nb::make_tuple(key, dtype_name(seen.type), tuple_of(std::span(seen.shape).first(seen.dimensions)),
                                tuple_of(std::span(seen.strides).first(seen.dimensions)), listed));
  }
  if (device == on_host) report(detail::from_cuda(cudaGetDevice(&device), "find the device"));
  return nb::make_tuple(device, nb::tuple(kinds));
}

template <mathdx_gemm_status (*Use)(const char*)>
nb::str use_tuning_file(const nb::bytes& path) {
  const char* const name = path.c_str();
  {
    const nb::gil_scoped_release others_may_run;
    gemm_check(Use(name));
  }
  return decoded(mathdx_gemm_message());
}

nb::typed<nb::dict, int, nb::str> check_tuning(const nb::bytes& path) {
  using unused_lines = std::vector<std::pair<std::int64_t, std::string>>;
  const auto note = [](std::int64_t line, const char* reason, void* all) {
    static_cast<unused_lines*>(all)->emplace_back(line, reason);
  };
  unused_lines unused;
  gemm_check(mathdx_gemm_check_tuning(path.c_str(), note, &unused));
  nb::dict made;
  for (const auto& [line, reason] : unused) made[nb::int_(line)] = decoded(reason.c_str());
  return made;
}

}  // namespace

void bind_gemm(nb::module_& module) {
  bind_gemm_objects(module);
  using nb::handle;
  nb::class_<signature>(module, "GemmSignature")
      .def(nb::init<int, mathdx_gemm_type, std::array<bool, 2>, bool>(), "device"_a, "scale_type"_a, "takes_numbers"_a,
           "leaves_rows"_a)
      .def("add", &signature::add, "name"_a, "dtype"_a, "shape"_a, "strides"_a, "listed"_a, "is_written"_a, "storage"_a)
      .def(
          "execute",
          [](const signature& self, const library_object& target, handle a, handle b, handle c, handle out,
             handle alpha, handle beta, handle workspace, handle stream, const keywords& operands) {
            return self.execute(target, {{a, b, c, out, alpha, beta}, workspace, stream, operands});
          },
          "target"_a, "a"_a.none(), "b"_a.none(), "c"_a.none(), "out"_a.none(), "alpha"_a.none(), "beta"_a.none(),
          "workspace"_a.none(), "stream"_a.none(), "operands"_a)
      .def(
          "autotune",
          [](const signature& self, const library_object& plan, handle a, handle b, handle c, handle out, handle alpha,
             handle beta, handle workspace, handle stream, const keywords& operands, handle progress) {
            self.autotune(plan, {{a, b, c, out, alpha, beta}, workspace, stream, operands}, progress);
          },
          "plan"_a, "a"_a.none(), "b"_a.none(), "c"_a.none(), "out"_a.none(), "alpha"_a.none(), "beta"_a.none(),
          "workspace"_a.none(), "stream"_a.none(), "operands"_a, "progress"_a.none());
  module.def("gemm_describe", describe);
  module.def("gemm_save_tuning", use_tuning_file<mathdx_gemm_save_tuning>);
  module.def("gemm_load_tuning", use_tuning_file<mathdx_gemm_load_tuning>);
  module.def("gemm_check_tuning", check_tuning);
  module.def("gemm_clear_tuning", [] { gemm_check(mathdx_gemm_clear_tuning()); });
}

}  // namespace mathdx::python
