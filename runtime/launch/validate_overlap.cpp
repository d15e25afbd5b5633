// Refuses a launch in which one tile's results would overwrite what another tile still reads or writes.
#include <optional>

#include "failure.hpp"
#include "overlap.hpp"
#include "sum_order.hpp"
#include "validate.hpp"

namespace mathdx::detail {
namespace {

struct named_matrix {
  raw_matrix matrix;
  const char* role = nullptr;  // or else it is named by its place among the arguments
  int index = 0;

  std::string name() const { return role != nullptr ? role : argument_name(index); }
};

std::optional<named_matrix> matrix_in(const argument* arguments, int index) {
  const argument& given = arguments[index];
  if (given.source != nullptr && !given.source->is_view)
    return named_matrix{.matrix = given.source->input.given, .index = index};
  if (given.is_matrix) return named_matrix{.matrix = given.matrix, .index = index};
  return std::nullopt;
}

// Only a view's indices say which of its matrix's elements are written.
bool has_plain_c(const pipeline_state& pipeline) { return pipeline.has_c && !is_view(pipeline, output_view); }

raw_matrix transpose_of(raw_matrix whole) {
  std::swap(whole.view.rows, whole.view.cols);
  whole.view.arrangement = whole.view.arrangement == row_major ? col_major : row_major;
  return whole;
}

// Whether two matrices, cut into parts of `length` along an axis, overlap only in parts of the same number.
bool overlap_only_in_step(const raw_matrix& x, const raw_matrix& y, long long matrix_view<char>::* extent,
                          mn<long long> strides, long long length) {
  const long long count = x.view.*extent;
  if (count != y.view.*extent) return false;
  if (count <= length) return true;
  const long long stride_bytes = strides.m * x.kind.bytes();
  if (stride_bytes != strides.n * y.kind.bytes()) return false;
  // With equal strides, any two parts lie as the first and a later one do.
  const auto first_meets_later = [&](raw_matrix first, raw_matrix later) {
    first.view.*extent = length;
    later.view.*extent = count - length;
    later.view.data += length * stride_bytes;
    return overlaps(first, later);
  };
  return !first_meets_later(x, y) && !first_meets_later(y, x);
}

// A tile reads all of its rows of A before it stores. So it may overwrite them, if no other tile reads them.
bool keeps_to_own_rows(raw_matrix out, raw_matrix a, long long tile_rows) {
  if (out.is_planar || a.is_planar) return false;
  if (!overlap_only_in_step(out, a, &matrix_view<char>::batch_count, {out.view.batch_stride, a.view.batch_stride}, 1)) {
    return false;
  }
  out.view.batch_count = a.view.batch_count = 1;
  return overlap_only_in_step(out, a, &matrix_view<char>::rows, {out.view.row_stride(), a.view.row_stride()},
                              tile_rows);
}

const char* cure_for(const named_matrix& out) {
  return out.role != nullptr ? "give it memory of its own"
                             : "give it memory of its own, or if it is only read, make it a matrix_view<const T>";
}

// How an output of `size` is cut among blocks.
struct tiled_output {
  named_matrix out;
  mn<long long> size, tile;
  bool grouped = false;
};

status check_against_operand(const tiled_output& tiles, const named_matrix& input, operand which) {
  const raw_matrix& out = tiles.out.matrix;
  if (!overlaps(out, input.matrix)) return {};
  const bool is_a = which == operand::a;
  // A group's tiles start at any row, and groups may share a B.
  if (is_a ? tiles.size.n <= tiles.tile.n && keeps_to_own_rows(out, input.matrix, tiles.grouped ? 1 : tiles.tile.m)
           : tiles.size.m <= tiles.tile.m && !tiles.grouped &&
                 keeps_to_own_rows(transpose_of(out), transpose_of(input.matrix), tiles.tile.n)) {
    return {};
  }
  return bad_argument(tiles.out.name(), " overlaps ", input.name(), ", which other tiles still read; ",
                      cure_for(tiles.out), ". In place, each ", is_a ? "row" : "column",
                      " must replace its own and fit one tile's ", is_a ? tiles.tile.n : tiles.tile.m,
                      is_a ? " columns" : " rows");
}

// For a matrix that is used element by element, as a residual is.
status check_against_elements(const named_matrix& out, const named_matrix& other) {
  if (same_elements(out.matrix, other.matrix) || !overlaps(out.matrix, other.matrix)) return {};
  return bad_argument(out.name(), " overlaps ", other.name(), " without being the same matrix; ", cure_for(out));
}

status check_against_pipeline(const named_matrix& out, const pipeline_state& pipeline, const operation_plan& op) {
  const matrix_view<char>& a = pipeline.inputs[0].given.view;
  const tiled_output tiles{
      out, {a.rows, pipeline.inputs[1].given.view.cols}, {op.tile.m, op.tile.n}, a.row_offsets != nullptr};
  // Where k is not whole, other tiles may read any part of an input, and check_view_overlaps allows none.
  for (int i = 0; i < pipeline.input_count && sum_order_of(pipeline).range == k_range::whole; ++i) {
    if (is_view(pipeline, i)) continue;
    MATHDX_TRY(
        check_against_operand(tiles, {pipeline.inputs[i].given, input_names[i]}, i == 0 ? operand::a : operand::b));
  }
  if (!tiles.grouped || !overlaps(out.matrix, bytes_at(a.row_offsets, (a.group_count + 1) * sizeof(int)))) return {};
  return bad_argument(out.name(), " overlaps the row offsets of the groups; ", cure_for(out));
}

status check_batches_apart(const named_matrix& out, const pipeline_state* pipeline) {
  const matrix_view<char>& m = out.matrix.view;
  if (is_empty(m)) return {};
  if (planes_overlap(out.matrix))
    return bad_argument("the real and imaginary parts of ", out.name(), " overlap; ", cure_for(out));
  if (batches_overlap(m)) {
    return bad_argument("the batch stride of ", out.name(), " is ", m.batch_stride, ", so its batches overlap; ",
                        cure_for(out));
  }
  if (pipeline == nullptr || m.batch_count > 1 || batches_of(*pipeline) <= 1 ||
      m.rows != pipeline->inputs[0].given.view.rows || m.cols != pipeline->inputs[1].given.view.cols) {
    return {};
  }
  return bad_argument(out.name(), " is not batched, so all ", batches_of(*pipeline), " batches would write it; ",
                      "batch it, or if it is only read, make it a matrix_view<const T>");
}

// The matrices among a launch's arguments, which the kernel's body may use in any way.
class matrix_arguments {
 public:
  matrix_arguments(const kernel_facts& kernel, const argument* arguments, int count)
      : kernel_(kernel), arguments_(arguments), count_(count) {}

  status check_as_elements(const named_matrix& out) const {
    for (int i = 0; i < count_; ++i) {
      if (const auto other = beside(out, i)) MATHDX_TRY(check_against_elements(out, *other));
    }
    return {};
  }

  // For a kernel with no pipeline. A single block orders its own accesses to what is no operand.
  status check_as_operands(const named_matrix& out, bool single_block) const {
    tiled_output tiles{out, {out.matrix.view.rows, out.matrix.view.cols}, {}};
    for (const operation_plan& op : kernel_.operations) {
      const mnk<int> own = op.tile;
      tiles.tile = {greater<long long>(tiles.tile.m, own.m), greater<long long>(tiles.tile.n, own.n)};
    }
    for (int i = 0; i < count_; ++i) {
      const auto other = beside(out, i);
      if (!other || !overlaps(out.matrix, other->matrix)) continue;
      if (arguments_[i].source != nullptr && arguments_[i].source_of == source_role::other && !single_block) {
        return bad_argument(argument_name(out.index), " may be written and overlaps ", argument_name(i),
                            ", whose queue may read any of it in any block; give the output memory of its own");
      }
      const ab<bool> roles = possible_roles(out, *other);
      if (roles.a) MATHDX_TRY(check_against_operand(tiles, *other, operand::a));
      if (roles.b) MATHDX_TRY(check_against_operand(tiles, *other, operand::b));
      if (!roles.a && !roles.b && !single_block) MATHDX_TRY(check_against_elements(out, *other));
    }
    return {};
  }

 private:
  std::optional<named_matrix> beside(const named_matrix& out, int index) const {
    return out.role == nullptr && index == out.index ? std::nullopt : matrix_in(arguments_, index);
  }

  // A source says what it is. Any other matrix is taken for A or B, unless only others have the shapes for that.
  ab<bool> possible_roles(const named_matrix& out, const named_matrix& input) const {
    const argument& given = arguments_[input.index];
    if (given.source != nullptr) return {given.source_of == source_role::a, given.source_of == source_role::b};
    // Solvers and FFTs have no such operands, and read their tile before they write it.
    if (std::ranges::none_of(kernel_.operations, [](const operation_plan& op) { return op.tile.m > 0; })) return {};
    const matrix_view<char>& c = out.matrix.view;
    ab<bool> roles;
    bool has_pair = false;
    for (int i = 0; i < count_ * count_; ++i) {
      const auto a = beside(out, i / count_);
      const auto b = beside(out, i % count_);
      if (!a || !b || a->index == b->index || a->matrix.view.rows != c.rows || b->matrix.view.cols != c.cols ||
          a->matrix.view.cols != b->matrix.view.rows) {
        continue;
      }
      has_pair = true;
      roles = {roles.a || a->index == input.index, roles.b || b->index == input.index};
    }
    const matrix_view<char>& own = input.matrix.view;
    if (!has_pair) roles = {own.rows == c.rows, own.cols == c.cols};
    // Those of the first product, since a queue has no inputs.
    const abc<arrangement> orders =
        std::ranges::max_element(kernel_.operations, {}, &operation_plan::input_count)->arrangements;
    if (roles.a && roles.b && orders.a != orders.b) return {own.arrangement == orders.a, own.arrangement == orders.b};
    return roles;
  }

  const kernel_facts& kernel_;
  const argument* arguments_;
  int count_;
};

}  // namespace

status check_overlaps(const kernel_facts& kernel, const argument* arguments, int count, number blocks,
                      const operation_plan* form) {
  if (kernel.operations.empty()) return {};
  const pipeline_state* last = nullptr;
  int pipelines = 0;
  for (int i = 0; i < count; ++i) {
    if (arguments[i].pipeline == nullptr) continue;
    last = arguments[i].pipeline;
    const operation_plan& op = form != nullptr ? *form : kernel.operation_of(pipelines);
    ++pipelines;
    if (has_plain_c(*last)) MATHDX_TRY(check_against_pipeline({last->c, "C"}, *last, op));
  }
  // One pipeline may then be meant to feed another.
  if (pipelines > 1) return {};

  const matrix_arguments others(kernel, arguments, count);
  if (last != nullptr && has_plain_c(*last)) MATHDX_TRY(others.check_as_elements({last->c, "C"}));
  for (int i = 0, views = 0; i < count; ++i) {
    const int view = arguments[i].is_matrix || arguments[i].view != nullptr ? views++ : 0;
    if (!arguments[i].is_written) continue;
    const named_matrix out{.matrix = arguments[i].matrix, .index = i};
    // All batches may add to one column of flags, even if it has the shape of C.
    const bool may_be_flags = out.matrix.kind == format{u64} && out.matrix.view.cols == 1 && view < probe_bits &&
                              (kernel.views_of_tiles >> view & 1) == 0;
    if (last != nullptr || blocks != 1) MATHDX_TRY(check_batches_apart(out, may_be_flags ? nullptr : last));
    if (last != nullptr)
      MATHDX_TRY(check_against_pipeline(out, *last, form != nullptr ? *form : kernel.operation_of(0)));
    MATHDX_TRY(last != nullptr ? others.check_as_elements(out) : others.check_as_operands(out, blocks == 1));
  }
  return {};
}

}  // namespace mathdx::detail
