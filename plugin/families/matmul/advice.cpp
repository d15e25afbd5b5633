// Searches for a nearby descriptor that fits.
#include "families/matmul/advice.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>

#include <mathdx/matmul/rules.hpp>

namespace mathdx::plugin {
namespace {

using detail::number;
using std::to_string;

number& extent(descriptor& described, int axis) {
  return *std::array{&described.size.m, &described.size.n, &described.size.k}[axis];
}

// The largest multiple of `step` up to `most` for which `fits` holds, or zero.
template <class Fits>
number largest_fitting(number most, number step, Fits fits) {
  number low = 0;
  for (number high = most / step; low < high;) {
    const number middle = (low + high + 1) / 2;
    if (fits(middle * step)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low * step;
}

// Instructions work in sixteens, so a smaller extent is poor advice while halving another would do.
std::optional<advice> shrink_one_extent(descriptor described, architecture sm) {
  const int longer = described.size.m >= described.size.n ? 0 : 1;
  for (const int axis : {2, longer, 1 - longer}) {
    descriptor changed = described;
    const auto fits = [&](number value) {
      extent(changed, axis) = value;
      return is_valid(changed, sm);
    };
    const number value = largest_fitting(std::min(extent(described, axis), detail::max_extent), 16, fits);
    if (value == 0 || !fits(value)) continue;
    return advice{{"size", axis}, std::string(1, "mnk"[axis]) + " = " + to_string(value) + " would fit", changed};
  }
  return std::nullopt;
}

std::optional<advice> shrink_tile(descriptor changed, architecture sm) {
  while (!is_valid(changed, sm)) {
    int axis = 2;
    for (const int other : {1, 0}) axis = extent(changed, other) > extent(changed, axis) ? other : axis;
    if (extent(changed, axis) <= 1) return std::nullopt;
    extent(changed, axis) = static_cast<number>(std::bit_floor(static_cast<std::uint64_t>(extent(changed, axis) - 1)));
  }
  const auto [m, n, k] = changed.size.value();
  return advice{
      {"size"}, "size = {" + to_string(m) + ", " + to_string(n) + ", " + to_string(k) + "} would fit", changed};
}

std::optional<advice> change_block(const descriptor& described, architecture sm) {
  const detail::block_dim_list dims = valid_block_dims(described, sm);
  if (dims.empty()) return std::nullopt;
  const number now = detail::resolve(described).block_size.value;
  const int nearest = std::ranges::min(dims, {}, [&](xyz<int> dim) { return std::abs(dim.x - now); }).x;
  return advice{{described.block_dim.given() ? "block_dim" : "block_size"},
                "block_size = " + to_string(nearest) + " would fit",
                detail::with_block_dim(described, {nearest, 1, 1})};
}

std::optional<advice> change_depth(descriptor changed, architecture sm) {
  if (!changed.pipeline_depth.given()) return std::nullopt;
  while (--changed.pipeline_depth.value >= 2) {
    if (!is_valid(changed, sm)) continue;
    return advice{
        {"pipeline_depth"}, "pipeline_depth = " + to_string(changed.pipeline_depth.value) + " would fit", changed};
  }
  return std::nullopt;
}

std::optional<advice> change_count(descriptor changed, architecture sm) {
  while (--changed.products_per_block.value >= 1) {
    if (!is_valid(changed, sm)) continue;
    const std::string count = to_string(changed.products_per_block.value);
    return advice{{"products_per_block"}, "products_per_block = " + count + " would fit", changed};
  }
  return std::nullopt;
}

// A leading dimension meant for global memory also pads the shared tensors.
std::optional<advice> drop_leading_dimension(descriptor changed, architecture sm) {
  if (!changed.leading_dimension.given()) return std::nullopt;
  changed.leading_dimension = {};
  if (!is_valid(changed, sm)) return std::nullopt;
  return advice{{"leading_dimension"},
                "it would fit without 'leading_dimension', which pads the shared tensors too; "
                "get_layout_gmem_a(ld) takes one for global memory alone",
                changed};
}

}  // namespace

std::vector<advice> advise(const descriptor& described, const detail::fault& fault, architecture sm) {
  std::vector<advice> options;
  if (detail::has_forms(described)) return options;
  const auto offer = [&](const std::optional<advice>& option) {
    if (option) options.push_back(*option);
    return option.has_value();
  };
  const std::string_view tag = fault.tag;
  const bool is_planned = detail::find_key_faults(described).empty();
  if (tag == "shared-memory" && offer(drop_leading_dimension(described, sm))) return options;
  if (tag == "shared-memory" || tag == "registers" || tag == "size") {
    if (!offer(shrink_one_extent(described, sm))) offer(shrink_tile(described, sm));
  }
  if (tag == "shared-memory") offer(change_depth(described, sm));
  if (is_planned && tag != "architecture") offer(change_block(described, sm));
  if (is_planned && tag != "architecture") offer(change_count(described, sm));
  return options;
}

}  // namespace mathdx::plugin
