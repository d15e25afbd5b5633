#include "model.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>
#include <random>

namespace views {
namespace {

using mathdx::row_major;
using support::number;
using support::position;

index_t draw(index_t low, index_t high) {
  static std::mt19937 source(1);  // NOLINT(bugprone-random-generator-seed,cert-msc51-cpp): tests repeat
  return low + static_cast<index_t>(source() % (high - low + 1));
}

double value_of(coding code, unsigned bits) {
  constexpr std::array magnitudes{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  switch (code) {
    case coding::int4: return bits < 8 ? bits : bits - 16.0;
    case coding::e2m1: return (bits < 8 ? 1 : -1) * magnitudes.at(bits % 8);
    case coding::e8m0: return std::ldexp(1.0, static_cast<int>(bits) - 127);
    default: return bits;
  }
}

double draw_value(drawn values, const support::format& type) {
  if (values == drawn::scales)
    return std::ldexp(type.is_signed && draw(0, 3) == 0 ? -1 : 1, static_cast<int>(draw(0, 2)));
  if (values == drawn::reals) return static_cast<double>(draw(-100000, 100000)) / 100000;
  return static_cast<double>(draw(type.is_signed ? -3 : 0, 3));
}

}  // namespace

mathdx::matrix_view<const char> model::store(mathdx::detail::format kind, coding code, const stored_spec& spec) {
  const index_t inner = spec.order == row_major ? spec.cols : spec.rows;
  const index_t outer = spec.order == row_major ? spec.rows : spec.cols;
  const index_t ld = spec.is_aligned ? (inner / 32 + 1) * 32 : inner + 1 + inner % 2;
  const index_t offset = spec.is_aligned ? 0 : 1;
  mathdx::matrix_view<const char> view{nullptr, spec.rows, spec.cols, spec.order, ld, spec.batches, outer * ld};
  if (code == coding::none) {
    const auto& held = memory.emplace_back(std::make_shared<device_matrix>(support::matrix_spec{
        kind.part, spec.rows, spec.cols, spec.order, ld, offset, spec.batches, view.batch_stride, kind.complex}));
    const auto one = [&] { return draw_value(spec.values, support::format_of(kind.part)); };
    held->fill(values.map([&](number, position) { return number{one(), kind.complex ? one() : 0}; }));
    values = held->values();
    view.data = static_cast<const char*>(held->untyped_data());
    return view;
  }
  const index_t per_byte = code == coding::e8m0 ? 1 : 2;
  const host_matrix bytes = host_matrix(1, (spec.batches * outer * ld + 1) / per_byte).map([&](number, position) {
    return number(static_cast<double>(code == coding::e8m0 ? draw(127, 129) : draw(0, 255)));
  });
  const auto& held = memory.emplace_back(std::make_shared<device_matrix>(
      support::matrix_spec{mathdx::u8, 1, bytes.cols(), row_major, support::packed, offset}));
  held->fill(bytes);
  values = values.map([&](number, position at) {
    const index_t nth = at.batch * view.batch_stride + at.row * view.row_stride() + at.col * view.col_stride();
    const auto byte = static_cast<unsigned>(bytes[{0, nth / per_byte}].re);
    return number(value_of(code, per_byte == 1 ? byte : byte >> nth % 2 * 4 & 15));
  });
  view.data = static_cast<const char*>(held->untyped_data());
  return view;
}

const int* model::keep(const std::vector<int>& ints) {
  const auto& held =
      memory.emplace_back(std::make_shared<device_matrix>(support::matrix_spec{mathdx::i32, 1, std::ssize(ints)}));
  held->fill(host_matrix(1, std::ssize(ints)).map([&](number, position at) { return number(ints[at.col]); }));
  return held->data<int>();
}

const int* model::gather(bool rows, index_t count) {
  const index_t bound = rows ? values.rows() : values.cols();
  const std::array outside{-1, INT_MIN, INT_MAX, static_cast<int>(bound)};
  std::vector<int> index(count);
  for (int& each : index)
    each = bound == 0 || draw(0, 9) == 0 ? outside.at(draw(0, 3)) : static_cast<int>(draw(0, bound - 1));
  values = host_matrix(rows ? count : values.rows(), rows ? values.cols() : count, values.batches())
               .map([&](number, position at) {
                 index_t& moved = rows ? at.row : at.col;
                 moved = index[moved];
                 return moved >= 0 && moved < bound ? values[at] : number{};
               });
  return keep(index);
}

model::pages model::page(bool rows, index_t page_size, index_t sequences, index_t most_pages) {
  const index_t bound = rows ? values.rows() : values.cols();
  const index_t extent = page_size * most_pages;
  std::vector<int> table(sequences * most_pages);
  for (int& each : table) each = static_cast<int>(draw(0, (bound - 1) / page_size));
  table[most_pages / 2] = -1;
  table.back() = INT_MAX;
  std::vector<int> lengths(sequences);
  for (index_t i = 0; i < sequences; ++i)
    lengths[i] = static_cast<int>(i == 1 ? 0 : i == 2 ? extent + 5 : draw(extent / 2, extent - 1));
  values = host_matrix(rows ? extent : values.rows(), rows ? values.cols() : extent, sequences)
               .map([&](number, position at) {
                 index_t& moved = rows ? at.row : at.col;
                 if (moved >= lengths[at.batch]) return number{};
                 moved = table[at.batch * most_pages + moved / page_size] * page_size + moved % page_size;
                 return moved >= 0 && moved < bound ? values[at] : number{};
               });
  return {mathdx::matrix(keep(table), sequences, most_pages, row_major), keep(lengths)};
}

void model::scale(const model& scales, const model* zeros, mathdx::detail::extents block) {
  values = values.map([&](number x, position at) {
    const position own{at.row / block.rows, at.col / block.cols, at.batch};
    return number((x.re - (zeros != nullptr ? zeros->values[own].re : 0)) * scales.values[own].re);
  });
  memory.insert(memory.end(), scales.memory.begin(), scales.memory.end());
  if (zeros != nullptr) memory.insert(memory.end(), zeros->memory.begin(), zeros->memory.end());
}

void model::take_patches(index_t images, index_t height, index_t width, const mathdx::patch_window& window) {
  const auto [filter, stride, padding, dilation] = window;
  const index_t channels = values.cols();
  const index_t down = (height + 2L * padding.down - (filter.down - 1L) * dilation.down - 1) / stride.down + 1;
  const index_t across = (width + 2L * padding.across - (filter.across - 1L) * dilation.across - 1) / stride.across + 1;
  values = host_matrix(images * down * across, channels * filter.down * filter.across).map([&](number, position at) {
    const index_t tap = at.col / channels;
    const index_t y = at.row / across % down * stride.down - padding.down + tap / filter.across * dilation.down;
    const index_t x = at.row % across * stride.across - padding.across + tap % filter.across * dilation.across;
    if (y < 0 || y >= height || x < 0 || x >= width) return number{};
    return values[{(at.row / across / down * height + y) * width + x, at.col % channels}];
  });
}

host_matrix grouped_product(const host_matrix& a, const host_matrix& b, const std::vector<int>& offsets) {
  const host_matrix all = support::multiply(a, b);
  return host_matrix(a.rows(), b.cols()).map([&](number, position at) {
    return all[{at.row, at.col, std::ranges::upper_bound(offsets, at.row) - offsets.begin() - 1}];
  });
}

}  // namespace views
