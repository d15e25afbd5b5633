#include "operand.hpp"

#include <tuple>

#include <mathdx/layout/patches.hpp>

#include "matrix.hpp"
#include "numbers.hpp"

namespace mathdx::python {
namespace {

using detail::awaited_axis;
using detail::map_kind;

bool is_named(nb::handle step, const char* name) {
  return PyUnicode_CompareWithASCIIString(PyTuple_GetItem(step.ptr(), 0), name) == 0;
}

// Follows the steps of a View, each a name and its arguments, by the calls that C++ has for them.
class operand_reader {
 public:
  operand_reader(array_set& arrays, const argument_name& name, access use, arrangement preferred)
      : arrays_(arrays), name_(name), use_(use), preferred_(preferred) {}

  operand read_array(nb::handle object) {
    start(arrays_.take(object, name_, use_));
    return std::move(made_);
  }

  operand read_vector(nb::handle object) {
    array stored = arrays_.take(object, name_, use_);
    if (stored.dimensions == 1) stored = {stored.data, stored.type, 2, {1, stored.shape[0]}, {0, stored.strides[0]}};
    start(stored);
    return std::move(made_);
  }

  operand read_view(nb::handle view) {
    const nb::tuple source(view.attr("_source"));
    if (is_named(source, "patches")) {
      start_patches(source);
    } else {
      start(stored_array(source[1], source, name_));
      if (!nb::object(source[4]).is_none()) add_imaginary(source);
    }
    for (const nb::handle step : view.attr("_steps")) follow(nb::borrow<nb::tuple>(step));
    return std::move(made_);
  }

 private:
  // The source is (kind, array, dtype, is_transposed, imaginary).
  array stored_array(nb::handle object, const nb::tuple& source, const argument_name& name) {
    array stored = arrays_.take(object, name, use_);
    if (const nb::object dtype = source[2]; !dtype.is_none()) {
      const nb::str spelt(dtype);
      const std::optional<element> type = element_named(spelt.c_str());
      if (!type || type->bytes() != stored.type.bytes()) {
        refuse(PyExc_TypeError, name, "has dtype ", dtype_name(stored.type), ", and cannot be read as ", spelt.c_str(),
               type ? ", which has another size" : ", which is no dtype");
      }
      stored.type = *type;
    }
    const int last = stored.dimensions - 1;
    if (is_named(source, "rows") && last > 1 && !join_leading(stored, last))
      refuse(PyExc_ValueError, name, "has strides ", stored.strides_text(), ", but one must step through all its rows");
    if (nb::cast<bool>(source[3]) && last > 0) {
      std::swap(stored.shape[last], stored.shape[last - 1]);
      std::swap(stored.strides[last], stored.strides[last - 1]);
    }
    return stored;
  }

  void start(const array& stored) {
    if (stored.type.code == coding::boolean) refuse(PyExc_TypeError, name_, "has dtype bool, which no matrix holds");
    const detail::raw_matrix raw = matrix_of(stored, preferred_, name_);
    made_.state = detail::as_view(raw.view);
    made_.state.stored = raw;
    made_.state.is_coded = stored.type.is_coded();
    made_.type = {.stored = stored.type, .is_const = stored.is_read_only};
    made_.batch_shape.assign(stored.shape.begin(), stored.shape.begin() + stored.dimensions - 2);
  }

  void add_imaginary(const nb::tuple& source) {
    const argument_name name = name_ / "imaginary";
    const array stored = stored_array(source[4], source, name);
    detail::raw_matrix& real = made_.state.stored;
    const matrix_view<char> parts = matrix_of(stored, real.view.arrangement, name).view;
    if (stored.type != made_.type.stored || stored.type.code != coding::plain || real.kind.complex)
      refuse(PyExc_TypeError, name, "has dtype ", dtype_name(stored.type), ", but both parts must have one real dtype");
    const auto layout = [](const matrix_view<char>& m) {
      return std::tie(m.rows, m.cols, m.arrangement, m.ld, m.batch_count, m.batch_stride);
    };
    if (layout(parts) != layout(real.view))
      refuse(PyExc_ValueError, name, "must have the shape and the strides of the real parts");
    real.view.imaginary = parts.data;
    real.is_planar = real.kind.complex = made_.type.is_planar = made_.type.stored.kind.complex = true;
    made_.type.is_const |= stored.is_read_only;
  }

  // The source is (kind, image, filter, stride, padding, dilation).
  void start_patches(const nb::tuple& source) {
    const array pixels = arrays_.take(source[1], name_, use_);
    if (pixels.dimensions != 4 || !pixels.is_contiguous()) {
      refuse(PyExc_ValueError, name_, "has shape ", pixels.shape_text(), " and strides ", pixels.strides_text(),
             ", but must be contiguous as (images, height, width, channels)");
    }
    if (pixels.type.code != coding::plain)
      refuse(PyExc_TypeError, name_, "has dtype ", dtype_name(pixels.type), ", which no image holds");
    const auto pair = [&](int nth, const char* part) {
      const nb::object both = source[nth];
      return patch_window::pair(integer_of(both[0], name_ / part), integer_of(both[1], name_ / part));
    };
    made_.state = patches(image(pixels.data, pixels.shape[0], pixels.shape[1], pixels.shape[2], pixels.shape[3]),
                          {pair(2, "filter"), pair(3, "stride"), pair(4, "padding"), pair(5, "dilation")});
    made_.state.stored.kind = pixels.type.kind;
    made_.type = {.stored = pixels.type, .map_count = 1, .maps = {map_kind::patches}};
  }

  void follow(const nb::tuple& step) {
    if (made_.type.is_ordered && is_named(step, "scaled"))
      refuse(PyExc_TypeError, name_, "is ordered, so it has no scales");
    if (is_named(step, "rows_at") || is_named(step, "cols_at")) return gather(step, is_named(step, "rows_at"));
    if (is_named(step, "paged") || is_named(step, "paged_cols")) return page(step, is_named(step, "paged"));
    if (is_named(step, "scaled")) return scale(step);
    if (is_named(step, "grouped") || is_named(step, "grouped_cols")) return group(step, is_named(step, "grouped"));
    if (is_named(step, "ordered")) return order();
    await(step, is_named(step, "awaiting") ? awaited_axis::rows : awaited_axis::cols);
  }

  array list_of(precision type, nb::handle object, const argument_name& name) {
    const array list = arrays_.take(object, name, access::read);
    // Frameworks have few operations on uint64.
    if (list.type != plain(type) && (type != u64 || list.type != plain(i64)))
      refuse(PyExc_TypeError, name, "has dtype ", dtype_name(list.type), ", but must be ", dtype_name(plain(type)));
    if (list.dimensions != 1 || !list.is_contiguous()) {
      refuse(PyExc_ValueError, name, "has shape ", list.shape_text(), " and strides ", list.strides_text(),
             ", but must have one contiguous dimension");
    }
    return list;
  }

  static const int* ints(const array& list) { return reinterpret_cast<const int*>(list.data); }

  // The call sees a view with no maps, so its new one is the first.
  template <class Call>
  void add_map(awaited_axis axis, Call call) {
    detail::view_state& state = made_.state;
    const int nth = state.map_count;
    if (nth == detail::max_maps)
      refuse(PyExc_TypeError, name_, "may have at most ", nth, " of rows_at, cols_at, paged and patches");
    if (made_.type.awaits == axis)
      refuse(PyExc_TypeError, name_, "must await its flags after any gather or pages along the same axis");
    const detail::index_map first = state.maps[0];
    state = call(operand_view<char>{state});
    const detail::index_map added = std::exchange(state.maps[0], first);
    state.maps[nth] = added;
    state.map_count = made_.type.map_count = nth + 1;
    made_.type.maps[nth] = state.maps[nth].kind;
  }

  void gather(const nb::tuple& step, bool is_of_rows) {
    const array index = list_of(i32, step[1], name_ / "index");
    add_map(is_of_rows ? awaited_axis::rows : awaited_axis::cols, [&](const auto& view) -> detail::view_state {
      if (is_of_rows) return view.rows_at(ints(index), index.size());
      return view.cols_at(ints(index), index.size());
    });
  }

  void page(const nb::tuple& step, bool is_of_rows) {
    const argument_name name = name_ / "table";
    const array listed = arrays_.take(step[1], name, access::read);
    if (listed.type != plain(i32))
      refuse(PyExc_TypeError, name, "has dtype ", dtype_name(listed.type), ", but must be int32");
    if (listed.dimensions != 2)
      refuse(PyExc_ValueError, name, "has shape ", listed.shape_text(), ", but must have a row for each sequence");
    const auto table = matrix_of(listed, row_major, name).as<const int>();
    const long long page = integer_of(step[2], name_ / (is_of_rows ? "rows_per_page" : "cols_per_page"));
    const array lengths = list_of(i32, step[3], name_ / "lengths");
    if (lengths.size() != table.rows)
      refuse(PyExc_ValueError, name_ / "lengths", "has ", lengths.size(), " values for ", table.rows, " sequences");
    add_map(is_of_rows ? awaited_axis::rows : awaited_axis::cols, [&](const auto& view) -> detail::view_state {
      if (is_of_rows) return view.paged(table, page, ints(lengths));
      return view.paged_cols(table, page, ints(lengths));
    });
    if (table.rows != 1 || made_.batch_shape.empty()) made_.batch_shape = {table.rows};
  }

  element read_factors(nb::handle object, const argument_name& name, detail::raw_matrix& factors) {
    const operand given = read_operand(arrays_, object, name, access::read, made_.state.stored.view.arrangement);
    if (given.type.stored.kind.complex || given.state.map_count > 0 || given.state.is_scaled())
      refuse(PyExc_TypeError, name, "must be a plain matrix of real values");
    factors = given.state.stored;
    return given.type.stored;
  }

  void scale(const nb::tuple& step) {
    detail::view_state& state = made_.state;
    if (state.is_scaled()) refuse(PyExc_TypeError, name_, "is scaled twice; multiply the two scales");
    if (state.stored.kind.complex) refuse(PyExc_TypeError, name_, "is complex, but only real values can be scaled");
    const auto extent = [&](int nth) {
      const long long given = integer_of(step[nth], name_ / "block");
      if (given < 1 || given > INT_MAX)
        refuse(PyExc_ValueError, name_ / "block", "has an extent of ", given, ", but each is from 1 to ", INT_MAX);
      return static_cast<int>(given);
    };
    state.scale_block = made_.type.scale_block = {extent(1), extent(2)};
    made_.type.scales = read_factors(step[3], name_ / "scales", state.scales);
    state.has_zeros = !nb::object(step[4]).is_none();
    if (state.has_zeros) made_.type.zeros = read_factors(step[4], name_ / "zeros", state.zeros);
  }

  void group(const nb::tuple& step, bool is_of_rows) {
    const array offsets = list_of(i32, step[1], name_ / "offsets");
    if (offsets.size() == 0)
      refuse(PyExc_ValueError, name_ / "offsets", "is empty, but must have one value more than there are groups");
    if (is_of_rows) {
      made_.state.stored.view = made_.state.stored.view.grouped(offsets.size() - 1, ints(offsets));
    } else {
      made_.groups = {offsets.size() - 1, ints(offsets)};
      made_.type.has_col_groups = true;
    }
  }

  void order() {
    const element type = made_.type.stored;
    if (made_.state.is_scaled() || (type != plain(f16) && type != plain(bf16) && type != plain(f32)))
      refuse(PyExc_TypeError, name_, "is ordered, so it must hold float16, bfloat16 or float32, with no scales");
    made_.state.is_ordered = made_.type.is_ordered = true;
  }

  void await(const nb::tuple& step, awaited_axis axis) {
    if (std::exchange(made_.type.awaits, axis) != awaited_axis::none)
      refuse(PyExc_TypeError, name_, "awaits two lists of flags, but takes one");
    const array flags = list_of(u64, step[1], name_ / "flags");
    const bool is_of_rows = axis == awaited_axis::rows;
    const long long each = integer_of(step[2], name_ / (is_of_rows ? "rows_per_flag" : "cols_per_flag"));
    const long long lines = is_of_rows ? made_.state.rows : made_.state.cols;
    if (each > 0 && lines > 0 && flags.size() <= (lines - 1) / each)
      refuse(PyExc_ValueError, name_ / "flags", "has ", flags.size(), " values, but needs ", (lines - 1) / each + 1);
    made_.flags = {reinterpret_cast<const std::uint64_t*>(flags.data), each, integer_of(step[3], name_ / "value"), 0,
                   axis};
    write_number(step[4], plain(f64), name_ / "timeout_seconds", &made_.flags.timeout_seconds);
  }

  array_set& arrays_;
  const argument_name& name_;
  access use_;
  arrangement preferred_;
  operand made_;
};

}  // namespace

bool is_view(nb::handle object) {
  static const nb::handle type = nb::object(nb::module_::import_("mathdx._views").attr("View")).release();
  return object.type().is(type);
}

operand read_operand(array_set& arrays, nb::handle object, const argument_name& name, access use,
                     arrangement preferred) {
  operand_reader reader(arrays, name, use, preferred);
  return is_view(object) ? reader.read_view(object) : reader.read_array(object);
}

operand read_vector(array_set& arrays, nb::handle object, const argument_name& name) {
  operand_reader reader(arrays, name, access::read, row_major);
  return is_view(object) ? reader.read_view(object) : reader.read_vector(object);
}

}  // namespace mathdx::python
