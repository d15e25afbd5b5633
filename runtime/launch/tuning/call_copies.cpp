#include "call_copies.hpp"

#include <cstring>

#include "../validate.hpp"
#include "thrown_status.hpp"

namespace mathdx::detail {
namespace {

char* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<char*>(address);  // NOLINT(performance-no-int-to-ptr): the driver's ranges are integers
}

// Enough for a batch of short runs to outlast the error of its events. Large outputs mean long runs.
int wanted_outputs(std::size_t bytes) {
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  constexpr std::size_t most_copies = 16;
  return static_cast<int>(clamped<std::size_t>(most_bytes / greater<std::size_t>(bytes, 1), 1, most_copies));
}

std::string advice_on_size(const std::vector<memory_region>& regions) {
  const auto largest =
      std::ranges::max_element(regions, {}, [](const memory_region& each) { return each.whole.bytes(); });
  if (largest->unbounded_argument < 0) return {};
  return text_of("; for a pointer in ", argument_name(largest->unbounded_argument),
                 " that is its whole allocation, but for a matrix_view only the matrix");
}

}  // namespace

std::size_t call_copies::region_group::bytes() const {
  std::size_t sum = 0;
  for (const memory_region& each : regions) sum += each.whole.bytes();
  return sum;
}

void call_copies::region_group::aim_at(const starts& copy) const {
  for (std::size_t i = 0; i < regions.size(); ++i) {
    for (const pointer_slot& slot : regions[i].slots) {
      const char* const moved = copy[i] + (slot.address - regions[i].whole.start);
      std::memcpy(slot.place, static_cast<const void*>(&moved), sizeof(moved));
    }
  }
}

call_copies::call_copies(const device_facts& device, const kernel_call& call, cudaStream_t stream)
    : stream_(stream), pool_(device.ordinal, stream, require_of_cuda) {
  for (memory_region& each : find_regions(device, call))
    (each.is_written ? outputs_ : inputs_).regions.push_back(std::move(each));
  try {
    add_copy(outputs_);
  } catch (const thrown_status& error) {
    if (error.code != status_code::out_of_memory) throw;
    throw thrown_status(failure(error.code, error.what(), "; tuning needs a copy of the ", outputs_.bytes(),
                                " bytes that the kernel may write", advice_on_size(outputs_.regions)));
  }
  add_spare_copies(outputs_, wanted_outputs(outputs_.bytes()));

  starts& originals = inputs_.copies.emplace_back();
  for (const memory_region& each : inputs_.regions) originals.push_back(pointer_to(each.whole.start));
  add_spare_copies(inputs_, sets_beyond_cache(inputs_.bytes(), device.cache_bytes));
}

void call_copies::add_copy(region_group& group) {
  starts copy;
  copy.reserve(group.regions.size());
  for (const memory_region& each : group.regions)
    copy.push_back(static_cast<char*>(pool_.take_like(pointer_to(each.whole.start), each.whole.bytes())));
  fill(group, copy);
  group.copies.push_back(std::move(copy));
}

// They only make the times more exact, so they leave half of the free memory to the launches' workspaces.
void call_copies::add_spare_copies(region_group& group, int wanted) {
  std::size_t free_bytes = 0;
  std::size_t all_bytes = 0;
  require_of_cuda(cudaMemGetInfo(&free_bytes, &all_bytes), "count the free memory");
  const std::size_t count = lesser<std::size_t>(wanted, 1 + free_bytes / 2 / greater<std::size_t>(group.bytes(), 1));
  try {
    while (group.copies.size() < count) add_copy(group);
  } catch (const thrown_status& error) {
    if (error.code != status_code::out_of_memory) throw;
  }
}

void call_copies::fill(const region_group& group, const starts& copy) const {
  for (std::size_t i = 0; i < group.regions.size(); ++i) {
    for (const address_range piece : group.regions[i].pieces) {
      char* const to = copy[i] + (piece.start - group.regions[i].whole.start);
      require_of_cuda(cudaMemcpyAsync(to, pointer_to(piece.start), piece.bytes(), cudaMemcpyDefault, stream_),
                      "copy an argument's memory");
    }
  }
}

void call_copies::refresh() {
  while (used_outputs_ > 0) fill(outputs_, outputs_.copies[--used_outputs_]);
}

void call_copies::aim_call(int input_set) {
  inputs_.aim_at(inputs_.copies[input_set]);
  outputs_.aim_at(outputs_.copies.at(used_outputs_++));
}

}  // namespace mathdx::detail
