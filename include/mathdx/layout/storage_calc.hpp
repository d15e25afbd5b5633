// Adds up the shared memory of several aligned buffers.
#pragma once

#include <cstddef>

#include <mathdx/core/config.hpp>
#include <mathdx/layout/layout.hpp>

namespace mathdx {
namespace detail {

// Not constexpr, so in a constant expression the mistake is a compile error that bears this name.
MATHDX_HOST_DEVICE void shared_storage_calc_takes_positive_numbers_only() { __builtin_trap(); }

// A plain tile owns the padding of its last row or column too, as `a_size` does.
template <class Layout>
constexpr long long storage_elements(const Layout& layout) {
  if constexpr (Layout::linear && Layout::form.step == 1) {
    return static_cast<long long>(layout.ld) * Layout::across;
  } else {
    return layout.cosize;
  }
}

}  // namespace detail

class shared_storage_calc {
 public:
  constexpr shared_storage_calc& add(long long alignment, long long bytes) {
    if (alignment <= 0 || bytes <= 0) detail::shared_storage_calc_takes_positive_numbers_only();
    bytes_ = detail::round_up(bytes_, alignment) + bytes;
    return *this;
  }
  constexpr shared_storage_calc& add(long long alignment, long long value_size, long long count) {
    if (value_size <= 0) detail::shared_storage_calc_takes_positive_numbers_only();
    return add(alignment, value_size * count);
  }
  template <detail::tile_layout Layout>
  constexpr shared_storage_calc& add(long long alignment, long long value_size, const Layout& layout) {
    return add(alignment, value_size, detail::storage_elements(layout));
  }
  constexpr std::size_t get() const { return static_cast<std::size_t>(bytes_); }

 private:
  long long bytes_ = 0;
};

}  // namespace mathdx
