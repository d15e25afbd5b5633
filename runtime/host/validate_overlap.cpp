// Refuses a launch in which one tile's results would overwrite what another tile still reads or writes.
#include <optional>

#include "failure.hpp"
#include "overlap.hpp"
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
  if (given.source != nullptr) return named_matrix{.matrix = given.source->input.given, .index = index};
  if (given.is_matrix) return named_matrix{.matrix = given.matrix, .index = index};
  return std::nullopt;
}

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

status check_against_pipeline(const named_matrix& out, const pipeline_state& pipeline, const descriptor& described) {
  const matrix_view<char>& a = pipeline.inputs[0].given.view;
  const tiled_output tiles{out,
                           {a.rows, pipeline.inputs[1].given.view.cols},
                           {described.size.m, described.size.n},
                           a.row_offsets != nullptr};
  for (int i = 0; i < pipeline.input_count; ++i) {
    MATHDX_TRY(
        check_against_operand(tiles, {pipeline.inputs[i].given, input_names[i]}, i == 0 ? operand::a : operand::b));
  }
  if (!tiles.grouped || !overlaps(out.matrix, bytes_at(a.row_offsets, (a.group_count + 1) * sizeof(int)))) return {};
  return bad_argument(out.name(), " overlaps the row offsets of the groups; ", cure_for(out));
}

// The arguments of one launch, which the kernel's body may use in any way but its pipelines'.
class overlap_checker {
 public:
  overlap_checker(const kernel_facts& kernel, const argument* arguments, int count, number blocks)
      : kernel_(kernel), arguments_(arguments), count_(count), blocks_(blocks) {}

  // Where the kernel has one pipeline, every output belongs to it.
  status check(const named_matrix& out, const pipeline_state* pipeline) const {
    for (int i = 0; i < count_; ++i) {
      const std::optional<named_matrix> other = matrix_in(arguments_, i);
      if (!other || (out.role == nullptr && i == out.index)) continue;
      if (const std::optional<operand> which = operand_in(i, out.matrix.view); which && pipeline == nullptr) {
        MATHDX_TRY(check_against_operand(tiles_of(out, other->matrix.view, *which), *other, *which));
      } else if (pipeline != nullptr || blocks_ != 1) {
        MATHDX_TRY(check_against_elements(out, *other));
      }
    }
    return {};
  }

 private:
  // A source says what it is. Two plain inputs are A and B if they are all that the kernel's one product can read.
  std::optional<operand> operand_in(int index, const matrix_view<char>& out) const {
    if (arguments_[index].source != nullptr) return arguments_[index].source_of;
    const auto is_input = [&](int i) { return matrix_in(arguments_, i) && !arguments_[i].is_written; };
    int inputs = 0;
    int partner = index;
    for (int i = 0; i < count_; ++i) {
      inputs += is_input(i) ? 1 : 0;
      if (is_input(i) && i != index) partner = i;
    }
    if (inputs != 2 || !is_input(index) || kernel_.products.size() != 1) return std::nullopt;
    const matrix_view<char> a = matrix_in(arguments_, lesser(index, partner))->matrix.view;
    const matrix_view<char> b = matrix_in(arguments_, greater(index, partner))->matrix.view;
    if (a.rows != out.rows || a.cols != b.rows || b.cols != out.cols) return std::nullopt;
    return index < partner ? operand::a : operand::b;
  }

  tiled_output tiles_of(const named_matrix& out, const matrix_view<char>& input, operand which) const {
    const matrix_view<char>& c = out.matrix.view;
    mnk<long long> tile;
    for (const planned_product& product : kernel_.products) {
      const mnk<int> own = tile_of(product.described);
      tile = {greater<long long>(tile.m, own.m), greater<long long>(tile.n, own.n), greater<long long>(tile.k, own.k)};
    }
    // With no block to spare, each one keeps its operand in shared memory and makes all the tiles that need it.
    const bool is_a = which == operand::a;
    const long long bands = is_a ? ceil_div(c.rows, tile.m) : ceil_div(c.cols, tile.n);
    if ((is_a ? input.cols : input.rows) <= tile.k && blocks_ <= bands * c.batch_count) {
      (is_a ? tile.n : tile.m) = is_a ? c.cols : c.rows;
    }
    return {out, {c.rows, c.cols}, {tile.m, tile.n}};
  }

  const kernel_facts& kernel_;
  const argument* arguments_;
  int count_;
  number blocks_;
};

}  // namespace

status check_overlaps(const kernel_facts& kernel, const argument* arguments, int count, number blocks) {
  if (kernel.products.empty()) return {};
  const pipeline_state* last = nullptr;
  int pipelines = 0;
  for (int i = 0; i < count; ++i) {
    if (arguments[i].pipeline == nullptr) continue;
    last = arguments[i].pipeline;
    const descriptor& described = kernel.product_of(pipelines++).described;
    if (last->has_c) MATHDX_TRY(check_against_pipeline({last->c, "C"}, *last, described));
  }
  // One pipeline may then be meant to feed another.
  if (pipelines > 1) return {};

  const overlap_checker others(kernel, arguments, count, blocks);
  if (last != nullptr && last->has_c) MATHDX_TRY(others.check({last->c, "C"}, last));
  for (int i = 0; i < count; ++i) {
    if (!arguments[i].is_written) continue;
    const named_matrix out{.matrix = arguments[i].matrix, .index = i};
    if (last != nullptr) MATHDX_TRY(check_against_pipeline(out, *last, kernel.product_of(0).described));
    MATHDX_TRY(others.check(out, last));
  }
  return {};
}

}  // namespace mathdx::detail
