// Reads the little of a cubin that the simulator needs: its extent, its architecture and the PTX that it may carry.
#include <elf.h>

#include <algorithm>
#include <cstring>

#include "ptx/fat_binary.hpp"

namespace sim::ptx {
namespace {

std::string_view cubin_part(std::string_view cubin, u64 offset, u64 size) {
  if (offset > cubin.size() || size > cubin.size() - offset) throw refusal{"damaged cubin: it is cut short"};
  return cubin.substr(offset, size);
}

template <class Record>
Record cubin_record(std::string_view cubin, u64 table, u64 index = 0) {
  Record record{};
  cubin_part(cubin, table + (index * sizeof record), sizeof record)
      .copy(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

}  // namespace

bool is_cubin(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

std::string_view cubin_at(const void* start) {
  Elf64_Ehdr header{};
  std::memcpy(&header, start, sizeof header);
  // NVIDIA's tools put these two tables last.
  return {static_cast<const char*>(start), std::max(header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr)),
                                                    header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)))};
}

image cubin_image(std::string_view cubin) {
  constexpr u8 first_abi_with_wide_flags = 8;
  const auto header = cubin_record<Elf64_Ehdr>(cubin, 0);
  if (header.e_machine != EM_CUDA) throw refusal{"the module is an ELF file, but no cubin"};
  const u32 arch =
      (header.e_ident[EI_ABIVERSION] >= first_abi_with_wide_flags ? header.e_flags >> 8 : header.e_flags) & 0xff;
  return {false, arch, false, 0, 0, cubin};
}

std::string ptx_in_cubin(std::string_view cubin) {
  if (!is_cubin(cubin)) return {};
  const auto header = cubin_record<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](u64 index) { return cubin_record<Elf64_Shdr>(cubin, header.e_shoff, index); };
  const auto contents = [&](u64 index) { return cubin_part(cubin, section(index).sh_offset, section(index).sh_size); };
  const std::string_view names = contents(header.e_shstrndx);
  std::string text;
  for (u64 index = 0; index < header.e_shnum; ++index) {
    if (!names.substr(std::min<u64>(section(index).sh_name, names.size())).starts_with(".nv_debug_ptx_txt")) continue;
    // A cubin that was linked from several files has a text for each.
    if (!text.empty()) return {};
    text = contents(index);
  }
  std::ranges::replace(text, '\0', '\n');
  return text;
}

}  // namespace sim::ptx
