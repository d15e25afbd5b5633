// Keeps the table of allocations.
#include "machine/memory.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <map>

#include "support/options.hpp"

namespace sim {
namespace {

constexpr u64 first_device_address = u64{1} << 48;
// Between allocations, so that a wrong index seldom leads from one into another.
constexpr u64 gap = u64{1} << 30;
// Within this distance, an address is described by its neighbour.
constexpr u64 nearby = u64{1} << 19;
constexpr u64 host_alignment = 256;
// Larger allocations stay untouched, so that sparse use of a huge matrix costs no memory.
constexpr u64 largest_poisoned = u64{64} << 20;

struct address_space {
  std::map<u64, allocation> allocations;
  u64 next = first_device_address + gap;
  u64 used = 0;
};

// Never destroyed: programs free memory from their own exit handlers.
address_space& table() {
  static auto* const instance = new address_space;
  return *instance;
}

const allocation* at_or_before(u64 address) {
  const auto after = table().allocations.upper_bound(address);
  return after == table().allocations.begin() ? nullptr : &std::prev(after)->second;
}

}  // namespace

allocation* allocate(u64 size, allocation::kind_type kind, u32 gpu) {
  // Parameters and constants have room on a full device too.
  const u64 room = device_memory_bytes - std::min(table().used, device_memory_bytes);
  if (size > (kind == allocation::constant ? device_memory_bytes : room)) return nullptr;
  auto* bytes = static_cast<u8*>(std::aligned_alloc(host_alignment, align_up(size + 1, host_alignment)));
  if (bytes == nullptr) return nullptr;
  if (kind == allocation::variable || kind == allocation::constant) {
    std::memset(bytes, 0, size);
  } else if (size <= largest_poisoned) {
    std::memset(bytes, 0xff, size);
  }
  u64 address = reinterpret_cast<u64>(bytes);
  if (kind != allocation::managed && kind != allocation::pinned) {
    address = table().next;
    table().next += align_up(size, gap) + gap;
  }
  table().used += size;
  written_bytes* written = kind == allocation::device ? new written_bytes(size) : nullptr;
  return &(table().allocations[address] = {address, size, bytes, kind, written, static_cast<u8>(gpu)});
}

void register_host_range(void* start, u64 size) {
  const auto address = reinterpret_cast<u64>(start);
  table().allocations[address] = {address, size, static_cast<u8*>(start), allocation::registered};
}

void release(const allocation& gone) {
  if (gone.kind != allocation::registered) {
    std::free(gone.bytes);
    delete gone.written;
    table().used -= gone.size;
  }
  table().allocations.erase(u64{gone.address});
}

u64 allocated_bytes() { return table().used; }

void note_filled(u64 address, u64 size) {
  const allocation* target = find_allocation(address, size);
  if (target != nullptr && target->written != nullptr) target->written->set(address - target->address, size, true);
}

void note_copied(u64 to, u64 from, u64 size) {
  const allocation* source = find_allocation(from, size);
  if (source == nullptr || source->written == nullptr) return note_filled(to, size);
  const allocation* target = find_allocation(to, size);
  if (target == nullptr || target->written == nullptr) return;
  target->written->copy(to - target->address, *source->written, from - source->address, size);
}

void forget_contents(const allocation& reused) {
  if (reused.size <= largest_poisoned) std::memset(reused.bytes, 0xff, reused.size);
  if (reused.written != nullptr) *reused.written = written_bytes(reused.size);
}

bool& peer_access(u32 gpu, u32 peer) {
  static std::array<std::array<bool, most_gpus>, most_gpus> enabled{};
  return enabled[gpu][peer];
}

const allocation* find_allocation(u64 address, u64 size) {
  const allocation* found = at_or_before(address);
  return found != nullptr && found->holds(address, size) ? found : nullptr;
}

bool is_device_address(u64 address) { return address >= first_device_address; }

std::string describe_address(u64 address) {
  if (address < 2 * nearby) return "a null pointer, or close to one";
  if (const allocation* near = at_or_before(address + nearby)) {
    const u64 offset = address - near->address;
    if (address < near->address) return format("%lu bytes before an allocation of %lu bytes", -offset, near->size);
    if (offset < near->size + nearby) {
      const bool names_gpu = process_options().gpus > 1 && near->kind == allocation::device;
      return format("byte %lu of an allocation of %lu bytes", offset, near->size) +
             (names_gpu ? format(" on GPU %u", near->gpu) : "");
    }
  }
  if (!is_device_address(address)) return "host memory that is neither pinned nor managed";
  return address < table().next ? "memory that was freed, or far outside its allocation" : "outside every allocation";
}

}  // namespace sim
