// Whether a descriptor is valid. The plugin's diagnostics and `is_valid` are both answered here.
#pragma once

#include <mathdx/matmul/rules_fit.hpp>
#include <mathdx/matmul/rules_forms.hpp>
#include <mathdx/matmul/rules_groups.hpp>
#include <mathdx/matmul/rules_keys.hpp>
#include <mathdx/matmul/rules_pipeline.hpp>
#include <mathdx/matmul/rules_slices.hpp>
#include <mathdx/matmul/rules_triangle.hpp>

namespace mathdx {
namespace detail {

// A rule runs only once the keys that it reads have passed, so one mistake gives one fault.
constexpr fault_list find_key_faults(const descriptor& d) {
  fault_list faults;
  check_required_keys(d, faults);
  check_enumerators(d, faults);
  if (faults.empty()) check_keys_beside_forms(d, faults);
  if (!faults.empty()) return faults;

  if (!has_forms(d)) check_size(d, faults);
  if (faults.empty() && d.with_pipeline.value) check_pipeline_tile(d, faults);
  const bool has_tile = faults.empty();
  const int before_conflicts = faults.size();
  check_conflicts(d, faults);
  if (has_tile && faults.size() == before_conflicts && !d.with_pipeline.value) {
    check_leading_dimension(d, d.leading_dimension, faults);
    check_leading_dimension(d, d.shared_leading_dimension, faults);
  }
  check_precision(d, faults);
  check_alignment(d, d.alignment, faults);
  check_alignment(d, d.global_memory_alignment, faults);
  check_block(d, faults);
  if (d.with_pipeline.value) {
    check_pipeline(d, faults);
    check_named_forms(d, faults);
  } else {
    check_without_pipeline(d, faults);
  }
  if (faults.empty()) check_groups(d, faults);
  if (faults.empty()) check_triangle(d, faults);
  if (faults.empty()) check_slices(d, faults);
  return faults;
}

constexpr void check_fit_on(const descriptor& d, architecture sm, fault_list& faults) {
  if (has_forms(d)) return check_forms_fit(d, sm, faults);
  check_fit(d, make_plan(d, sm), faults);
}

constexpr fault_list find_faults(const descriptor& d, architecture target) {
  return find_faults_up_to(d, find_key_faults(d), "product", target);
}

class block_dim_list {
 public:
  constexpr void add(int threads) { dims_[count_++] = {threads, 1, 1}; }
  constexpr bool empty() const { return count_ == 0; }
  constexpr int size() const { return count_; }
  constexpr const xyz<int>& operator[](int index) const { return dims_[index]; }
  constexpr const xyz<int>* begin() const { return dims_; }
  constexpr const xyz<int>* end() const { return dims_ + count_; }

 private:
  xyz<int> dims_[max_block_threads / warp_threads]{};
  int count_ = 0;
};

}  // namespace detail

// Whether the descriptor would compile for this architecture.
constexpr bool is_valid(const descriptor& described, architecture sm) {
  return detail::find_faults(described, sm).empty();
}

// The one-dimensional blocks, smallest first, that are valid and in which every warp has work. Only powers of two
// and whole warpgroups are tried, for each of `products_per_block`. The descriptor's own block_dim or block_size is
// ignored.
constexpr detail::block_dim_list valid_block_dims(const descriptor& described, architecture sm) {
  detail::block_dim_list dims;
  const bool is_counted = described.products_per_block.given();
  const detail::number groups = is_counted ? described.products_per_block.value : 1;
  if (groups < 1 || groups > detail::max_block_threads) return dims;
  for (int each = is_counted && described.execution.value == per_thread ? 1 : detail::warp_threads;
       each * groups <= detail::max_block_threads; each += detail::lesser(each, detail::warpgroup_threads)) {
    const auto threads = static_cast<int>(each * groups);
    const descriptor candidate = detail::with_block_dim(described, {threads, 1, 1});
    if (!is_valid(candidate, sm)) continue;
    const plan p = detail::make_plan(candidate, sm);
    const bool has_idle_warp = p.detail.math.tiles.threads() + detail::warp_threads <= p.threads;
    if (dims.empty() || !has_idle_warp) dims.add(threads);
  }
  return dims;
}

}  // namespace mathdx
