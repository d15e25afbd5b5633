// Which bytes of an allocation something has written.
#pragma once

#include <cstring>
#include <memory>

#include "support/basics.hpp"

namespace sim {

// A bit for each byte. The parts that are never written take no memory, so a huge allocation may be used sparsely.
class written_bytes {
 public:
  explicit written_bytes(u64 size);

  // A bit for each of up to 32 bytes that is unwritten.
  u32 missing(u64 offset, u32 size) const {
    u64 word = 0;
    std::memcpy(&word, &bits_[offset / 8], sizeof word);
    return ~(word >> (offset % 8)) & low_bits(size);
  }
  void set(u64 offset, u64 size, bool written);
  // The ranges may overlap.
  void copy(u64 offset, const written_bytes& source, u64 source_offset, u64 size);

 private:
  void replace(u64 offset, u32 size, u32 written);

  std::unique_ptr<u8[], void (*)(void*)> bits_;
};

}  // namespace sim
