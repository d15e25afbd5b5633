// Reads the container that NVIDIA's fatbinary tool writes.
#include "ptx/fat_binary.hpp"

#include <lz4.h>
#include <zstd.h>

#include <cstring>

namespace sim::ptx {
namespace {

// What compilers register.
struct wrapper {
  u32 magic;
  u32 version;
  const void* data;
};

struct container_header {
  u32 magic;
  u16 version;
  u16 header_size;
  u64 body_size;
};

struct image_header {
  u16 kind;
  u16 version;
  u32 header_size;
  u64 padded_size;
  u32 compressed_size;
  u32 options_offset;
  u32 code_version;
  u32 arch;
  u64 name;
  u64 flags;
  u64 reserved;
  u64 expanded_size;
};

constexpr std::string_view wrapper_magic = "\xb1\x43\x62\x46";
constexpr u16 kind_ptx = 1;
constexpr u64 flag_lz4 = 0x2000;
constexpr u64 flag_zstd = 0x8000;
constexpr u64 flag_specific = 0x100000;
constexpr u64 largest_text = u64{1} << 30;
// Bounds the memory that a damaged header can ask for; real PTX shrinks about twentyfold.
constexpr u64 largest_ratio = 4096;

[[noreturn]] void damaged(const char* what) { throw refusal{format("damaged fat binary: %s", what)}; }

template <class Header>
Header header_of(std::string_view bytes) {
  Header header{};
  if (bytes.size() < sizeof header) damaged("a header is cut short");
  bytes.copy(reinterpret_cast<char*>(&header), sizeof header);
  if (header.header_size < sizeof header || header.header_size > bytes.size()) damaged("a header has a wrong size");
  return header;
}

}  // namespace

std::string image::contents() const {
  std::string result;
  if ((flags & (flag_lz4 | flag_zstd)) == 0) {
    result = payload;
  } else {
    if (expanded_size > largest_text || payload.size() > largest_text ||
        expanded_size > payload.size() * largest_ratio) {
      damaged("an image claims an impossible size");
    }
    result.resize(expanded_size);
    const u64 size = (flags & flag_zstd) != 0
                         ? ZSTD_decompress(result.data(), result.size(), payload.data(), payload.size())
                         : LZ4_decompress_safe(payload.data(), result.data(), static_cast<int>(payload.size()),
                                               static_cast<int>(result.size()));
    if (size != expanded_size) damaged("an image does not decompress");
  }
  return result;
}

std::string image::text() const {
  std::string result = contents();
  result.resize(std::strlen(result.c_str()));
  return result;
}

bool is_fat_binary(std::string_view bytes) { return bytes.starts_with("\x50\xed\x55\xba"); }

std::string_view device_code_at(const void* start) {
  const auto* characters = static_cast<const char*>(start);
  const std::string_view magic(characters, strnlen(characters, 4));
  if (magic == wrapper_magic) return device_code_at(static_cast<const wrapper*>(start)->data);
  if (is_cubin(magic)) return cubin_at(start);
  if (!is_fat_binary(magic)) return characters;
  container_header header{};
  std::memcpy(&header, start, sizeof header);
  return {characters, header.header_size + header.body_size};
}

std::vector<image> read_fat_binary(std::string_view bytes) {
  const auto container = header_of<container_header>(bytes);
  if (!is_fat_binary(bytes)) damaged("it does not begin as one");
  bytes.remove_prefix(container.header_size);
  if (container.body_size > bytes.size()) damaged("it is cut short");
  bytes = bytes.substr(0, container.body_size);

  std::vector<image> images;
  while (!bytes.empty()) {
    const auto header = header_of<image_header>(bytes);
    bytes.remove_prefix(header.header_size);
    if (header.padded_size > bytes.size() || header.compressed_size > header.padded_size)
      damaged("an image is cut short");
    images.push_back({header.kind == kind_ptx, header.arch, (header.flags & flag_specific) != 0, header.flags,
                      header.expanded_size,
                      bytes.substr(0, header.compressed_size != 0 ? header.compressed_size : header.padded_size)});
    bytes.remove_prefix(header.padded_size);
  }
  return images;
}

const image* choose_ptx(const std::vector<image>& images, u32 arch, bool prefer_specific) {
  const auto rank = [&](const image& each) { return (2 * each.arch) + (each.specific == prefer_specific ? 1 : 0); };
  const image* best = nullptr;
  for (const image& each : images) {
    const bool runs = each.is_ptx && (each.specific ? each.arch == arch : each.arch <= arch);
    if (runs && (best == nullptr || rank(each) > rank(*best))) best = &each;
  }
  return best;
}

}  // namespace sim::ptx
