#include "pipeline.hpp"

#include <algorithm>

#include "operand.hpp"
#include "operand_type.hpp"

namespace mathdx::python {
namespace {

using detail::pipeline_state;
using detail::viewed_state;

constexpr const char* input_names[] = {"a", "b", "b1"};
constexpr const char* pair_names[] = {"", "plus[0]", "plus[1]", "plus[2]"};
static_assert(std::size(pair_names) == detail::max_pairs);

struct pipeline_parts {
  nb::tuple pairs;  // of two or three inputs each
  nb::object output, sides;
  bool sums_batches;

  explicit pipeline_parts(nb::handle pipeline) : pipeline_parts(nb::tuple(nb::getattr(pipeline, parts_name()))) {}

  nb::tuple inputs(int pair) const { return nb::borrow<nb::tuple>(pairs[pair]); }
  bool is_summed() const { return sums_batches || pairs.size() > 1; }

 private:
  explicit pipeline_parts(const nb::tuple& all)
      : pairs(nb::borrow<nb::tuple>(all[0])), output(all[1]), sides(all[2]), sums_batches(nb::cast<bool>(all[3])) {}

  static nb::handle parts_name() {
    static const nb::handle name = PyUnicode_InternFromString("_parts");
    return name;
  }
};

// The pipeline of mathdx.matmul has no name, and its C is that function's `out`.
argument_name name_of_output(const argument_name& pipeline) { return pipeline / (pipeline.own.empty() ? "out" : "c"); }

void check_parts(const pipeline_parts& given, const pipeline_type& type, const argument_name& name) {
  const auto side_count = static_cast<int>(given.sides.is_none() ? -1 : nb::len(given.sides));
  if (given.output.is_none() == type.has_output)
    refuse(PyExc_TypeError, name,
           type.has_output ? "has no c, but the kernel's has" : "has a c, but the kernel's has none");
  if (given.is_summed() != type.is_summed || std::cmp_not_equal(given.pairs.size(), type.pairs) ||
      side_count != type.side_count) {
    refuse(PyExc_TypeError, name,
           "differs from the kernel's pipeline in its calls of sum_batches, plus or with_steps; ",
           "a parameter whose type is a template parameter takes any");
  }
}

using axes = std::vector<long long>;

axes without_leading_ones(const axes& all) {
  return {std::ranges::find_if(all, [](long long extent) { return extent != 1; }), all.end()};
}

// The runtime has one axis of batches, and would pair or sum those of arrays with others wrongly.
void check_batches(const axes& given, const axes& earlier, bool is_sum, const argument_name& name) {
  const axes own = without_leading_ones(given);
  const axes other = without_leading_ones(earlier);
  if (own.empty() || other.empty() || own == other || (own.size() == 1 && other.size() == 1)) return;
  const auto rest = std::ranges::mismatch(given, earlier).in1;
  if (is_sum && (other.size() == 1 || std::all_of(rest, given.end(), [](long long extent) { return extent == 1; })))
    return;
  refuse(PyExc_ValueError, name, "has other dimensions of batches than the input before it",
         is_sum ? ", of which only the last can be summed" : "");
}

class pipeline_writer {
 public:
  pipeline_writer(array_set& arrays, const pipeline_type& type)
      : arrays_(arrays), type_(type), has_views_(type.reads_views || type.is_view.c) {}

  pipeline_state& write(const pipeline_parts& given, const argument_name& name, void* place) {
    pipeline_state& state = has_views_ ? *new (place) viewed_state{} : *new (place) pipeline_state{};
    state.reads_views = type_.reads_views;
    set_inputs(state, given.inputs(0), name);
    if (type_.has_output) {
      set(state, detail::output_view, state.c, given.output, name_of_output(name), operand::c);
      state.has_c = true;
    }
    if (type_.side_count >= 0) set_sides(with_views(state), given.sides, name);
    if (type_.is_summed) set_pairs(with_views(state), given, name);
    return state;
  }

 private:
  using operand = detail::operand;

  void set(pipeline_state& state, int nth, detail::raw_matrix& shape, nb::handle object, const argument_name& name,
           operand which) {
    const bool is_output = which == operand::c;
    const python::operand given =
        read_operand(arrays_, object, name, is_output ? access::write : access::read, type_.arrangements[which]);
    check_type(given.type, is_output ? type_.output : which == operand::a ? type_.inputs.a : type_.inputs.b, name);
    check_batches(given.batch_shape, batches_, is_output && type_.is_summed, name);
    if (!without_leading_ones(given.batch_shape).empty()) batches_ = given.batch_shape;
    shape = given.state.shape();
    if (shape.view.arrangement != type_.arrangements[which]) {
      refuse(PyExc_ValueError, name,
             shape.view.arrangement == row_major
                 ? "has contiguous rows, but the kernel takes a col_major matrix, whose columns are"
                 : "has contiguous columns, but the kernel takes a row_major matrix, whose rows are");
    }
    if (!has_views_) return;
    viewed_state& viewed = with_views(state);
    viewed.views[nth] = given.state;
    if (type_.is_view[which]) viewed.viewed |= 1 << nth;
    if (!is_output) viewed.flags[nth] = given.flags;
    if (given.type.has_col_groups) viewed.along_k = {.range = detail::k_range::grouped, .groups = given.groups};
  }

  void set_inputs(pipeline_state& state, const nb::tuple& inputs, const argument_name& name) {
    if (type_.is_summed) batches_.clear();
    state.input_count = static_cast<std::int8_t>(inputs.size());
    for (int i = 0; i < state.input_count; ++i)
      set(state, i, state.inputs[i].given, inputs[i], name / input_names[i], i == 0 ? operand::a : operand::b);
  }

  void set_sides(viewed_state& state, nb::handle sides, const argument_name& name) {
    for (const nb::handle side : sides) {
      const std::string own = "sides[" + std::to_string(state.side_count) + "]";
      const python::operand given = read_vector(arrays_, side, name / own);
      check_type(given.type, {.stored = type_.sides[state.side_count]}, name / own);
      state.sides[state.side_count++] = given.state.stored;
    }
  }

  void set_pairs(viewed_state& first, const pipeline_parts& given, const argument_name& name) {
    first.along_k = {detail::k_range::summed, type_.pairs, type_.state_bytes, given.sums_batches};
    for (int i = 1; i < type_.pairs; ++i) {
      viewed_state& pair = *new (&pair_at(first, i)) viewed_state(first);
      pair.along_k.pairs = 1;
      set_inputs(pair, given.inputs(i), name / pair_names[i]);
    }
  }

  array_set& arrays_;
  const pipeline_type& type_;
  bool has_views_;
  axes batches_;  // of the last operand that had several
};

void append_value(std::string& list, const python::operand& given) {
  list += (list.ends_with('(') ? "::std::declval<" : ", ::std::declval<") + cpp_type(given.type) + ">()";
}

}  // namespace

bool is_pipeline(nb::handle object) {
  static const nb::handle type = nb::object(nb::module_::import_("mathdx._views").attr("Pipeline")).release();
  return object.type().is(type);
}

pipeline_state* write_pipeline(array_set& arrays, nb::handle object, const pipeline_type& type,
                               const argument_name& name, void* place) {
  if (!is_pipeline(object))
    refuse(PyExc_TypeError, name, "has type ", type_name_of(object), ", but must be a mathdx.pipeline(a, b, c)");
  const pipeline_parts given(object);
  check_parts(given, type, name);
  return &pipeline_writer(arrays, type).write(given, name, place);
}

std::string cpp_type_of_pipeline(nb::handle object, const argument_name& name) {
  const pipeline_parts given(object);
  array_set arrays;
  std::string call;
  ab<operand_type> firsts{};
  for (int pair = 0; std::cmp_less(pair, given.pairs.size()); ++pair) {
    call += pair == 0 ? "::mathdx::make_pipeline(" : ".plus(";
    const argument_name further = name / pair_names[pair];
    for (int nth = 0; std::cmp_less(nth, given.inputs(pair).size()); ++nth) {
      const argument_name own = (pair == 0 ? name : further) / input_names[nth];
      const python::operand input = read_operand(arrays, given.inputs(pair)[nth], own, access::read, row_major);
      // Every A has one type, and every B.
      operand_type& first = nth == 0 ? firsts.a : firsts.b;
      if (pair == 0 && nth < 2) first = input.type;
      check_type(input.type, first, own);
      append_value(call, input);
    }
    if (pair == 0 && !given.output.is_none())
      append_value(call, read_operand(arrays, given.output, name_of_output(name), access::write, row_major));
    call += ")";
  }
  if (given.sums_batches) call += ".sum_batches()";
  if (!given.sides.is_none()) {
    call += ".with_steps(";
    for (const nb::handle side : given.sides) append_value(call, read_vector(arrays, side, name / "sides"));
    call += ")";
  }
  return "decltype(" + call + ")";
}

}  // namespace mathdx::python
