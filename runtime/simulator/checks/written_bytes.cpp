// Sets and copies ranges of bits.
#include "checks/written_bytes.hpp"

#include <algorithm>
#include <cstdlib>

namespace sim {
namespace {

constexpr u64 bits_at_once = 32;

}  // namespace

written_bytes::written_bytes(u64 size) : bits_(static_cast<u8*>(std::calloc((size / 8) + sizeof(u64), 1)), std::free) {
  if (!bits_) throw std::bad_alloc();
}

void written_bytes::replace(u64 offset, u32 size, u32 written) {
  u64 word = 0;
  std::memcpy(&word, &bits_[offset / 8], sizeof word);
  word ^= (word ^ (u64{written} << (offset % 8))) & (low_bits(size) << (offset % 8));
  std::memcpy(&bits_[offset / 8], &word, sizeof word);
}

void written_bytes::set(u64 offset, u64 size, bool written) {
  const u32 pattern = written ? ~0U : 0;
  if (size <= bits_at_once) return replace(offset, size, pattern);
  replace(offset, 8, pattern);
  replace(offset + size - 8, 8, pattern);
  std::memset(&bits_[(offset + 7) / 8], static_cast<u8>(pattern), ((offset + size) / 8) - ((offset + 7) / 8));
}

void written_bytes::copy(u64 offset, const written_bytes& source, u64 source_offset, u64 size) {
  for (u64 done = 0; done < size; done += bits_at_once) {
    const u32 count = std::min(size - done, bits_at_once);
    const u64 at = offset > source_offset ? size - done - count : done;
    replace(offset + at, count, ~source.missing(source_offset + at, count));
  }
}

}  // namespace sim
