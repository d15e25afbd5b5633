#include "likely_groups.hpp"

#include <cmath>

namespace mathdx::detail {

likely_groups guess_groups(const problem_size& size, long long tile_m) {
  const auto least = static_cast<double>(ceil_div(size.m, tile_m));
  if (size.groups <= 1 || size.m == 0) return {.tile_rows = least};
  const auto groups = static_cast<double>(size.groups);
  const auto rows = static_cast<double>(size.m);
  // As if each row drew its group.
  const double occupied = greater(-groups * std::expm1(rows * std::log1p(-1 / groups)), 1.0);
  // Real routings lie between two cases. Groups of like size end in a tile that is half full. In very uneven ones the
  // rows after the first have a geometric distribution, so that each tile has a successor with the same chance.
  const double if_alike = greater(rows / static_cast<double>(tile_m) + occupied / 2, occupied);
  const double further_rows = greater(rows / occupied - 1, 0.0);
  const double chance = std::pow(further_rows / (further_rows + 1), static_cast<double>(tile_m));
  return {occupied, greater((if_alike + occupied / (1 - chance)) / 2, least)};
}

}  // namespace mathdx::detail
