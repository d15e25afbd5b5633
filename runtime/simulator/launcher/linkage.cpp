// Reads just enough of an ELF file's sections to recognise a static CUDA runtime.
#include "launcher/linkage.hpp"

#include <elf.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "support/basics.hpp"

namespace sim {
namespace {

std::string find_in_path(const std::string& command) {
  const char* path = std::getenv("PATH");
  if (command.find('/') != std::string::npos || path == nullptr) return command;
  std::istringstream folders(path);
  for (std::string candidate; std::getline(folders, candidate, ':');) {
    candidate.append("/").append(command);
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return command;
}

// Zeros stand for whatever lies outside the file.
std::string read_at(std::ifstream& file, u64 offset, u64 size) {
  constexpr u64 largest_table = u64{1} << 28;
  std::string bytes(std::min(size, largest_table), '\0');
  file.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  return bytes;
}

template <class Record>
Record read_at(std::ifstream& file, u64 offset) {
  Record record{};
  std::memcpy(&record, read_at(file, offset, sizeof record).data(), sizeof record);
  return record;
}

}  // namespace

bool links_static_runtime(const std::string& command) {
  std::ifstream file(find_in_path(command), std::ios::binary);
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return false;
  const auto section = [&](u64 index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + (index * sizeof(Elf64_Shdr)));
  };
  const auto table_has = [&](u64 index, const char* name) {
    return read_at(file, section(index).sh_offset, section(index).sh_size).find(name) != std::string::npos;
  };
  if (!table_has(header.e_shstrndx, ".nvFatBinSegment")) return false;
  for (u64 index = 0; index < header.e_shnum; ++index) {
    if (section(index).sh_type == SHT_DYNSYM && table_has(section(index).sh_link, "__cudaRegisterFatBinary"))
      return false;
  }
  return true;
}

}  // namespace sim
