// Reads the little of a cubin that the simulator needs: its extent, its architecture and the PTX that it may carry.
#include <gelf.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "ptx/fat_binary.hpp"

namespace sim::ptx {
namespace {

template <class T>
T* sound(T* result) {
  if (result == nullptr) throw refusal{format("damaged cubin: %s", elf_errmsg(-1))};
  return result;
}

struct elf_file {
  explicit elf_file(std::string_view cubin) : bytes(cubin) {
    elf_version(EV_CURRENT);
    handle.reset(sound(elf_memory(bytes.data(), bytes.size())));
    sound(gelf_getehdr(handle.get(), &header));
    // libelf takes a file whose table of sections is missing for one with no sections.
    if (std::size_t sections = 0; elf_getshdrnum(handle.get(), &sections) != 0 || sections < header.e_shnum)
      throw refusal{"damaged cubin: it is cut short"};
  }

  std::string bytes;  // a copy, because libelf may write to them
  std::unique_ptr<Elf, int (*)(Elf*)> handle{nullptr, elf_end};
  GElf_Ehdr header{};
};

}  // namespace

bool is_cubin(std::string_view bytes) { return bytes.starts_with(ELFMAG); }

// libelf needs the size, which only the header gives.
std::string_view cubin_at(const void* start) {
  Elf64_Ehdr header{};
  std::memcpy(&header, start, sizeof header);
  // NVIDIA's tools put these two tables last.
  return {static_cast<const char*>(start), std::max(header.e_shoff + (header.e_shnum * sizeof(Elf64_Shdr)),
                                                    header.e_phoff + (header.e_phnum * sizeof(Elf64_Phdr)))};
}

image cubin_image(std::string_view cubin) {
  constexpr u8 first_abi_with_wide_flags = 8;
  const GElf_Ehdr header = elf_file(cubin).header;
  if (header.e_machine != EM_CUDA) throw refusal{"the module is an ELF file, but no cubin"};
  const u32 arch =
      (header.e_ident[EI_ABIVERSION] >= first_abi_with_wide_flags ? header.e_flags >> 8 : header.e_flags) & 0xff;
  return {false, arch, false, 0, 0, cubin};
}

std::string ptx_in_cubin(std::string_view cubin) {
  if (!is_cubin(cubin)) return {};
  const elf_file file(cubin);
  Elf* const elf = file.handle.get();
  std::string text;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    const std::string_view name =
        sound(elf_strptr(elf, file.header.e_shstrndx, sound(gelf_getshdr(section, &header))->sh_name));
    if (!name.starts_with(".nv_debug_ptx_txt")) continue;
    // A cubin that was linked from several files has a text for each.
    if (!text.empty()) return {};
    const Elf_Data* const data = sound(elf_rawdata(section, nullptr));
    if (data->d_buf != nullptr) text.assign(static_cast<const char*>(data->d_buf), data->d_size);
  }
  std::ranges::replace(text, '\0', '\n');
  return text;
}

}  // namespace sim::ptx
