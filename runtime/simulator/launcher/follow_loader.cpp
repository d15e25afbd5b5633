// Audits the loader (see rtld-audit(7)), and gives it the simulator's libraries however the real ones are named.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "launcher/follower.hpp"
#include "support/run.hpp"

extern "C" [[noreturn]] void mathdx_sim_refuse(const char* name);

namespace sim {
namespace {

#define MATHDX_FUNCTION(name) #name " "
constexpr const char* known_functions = " "
#include "api/exports/nvshmem_functions.inc"
#include "driver_functions.inc"
#include "runtime_functions.inc"
    ;

// What follows `prefix` in `text`, or null.
const char* after(const char* prefix, const char* text) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0 ? text + std::strlen(prefix) : nullptr;
}

// Null for any other library. A runtime that is not replaced is stopped when it calls the driver.
const char* stand_in_for(const char* path) {
  const char* slash = std::strrchr(path, '/');
  const char* name = slash != nullptr ? slash + 1 : path;
  if (after("libcuda.so", name) != nullptr) return "libcuda.so.1";
  if (after("libnvshmem_host.so.3", name) != nullptr) return "libnvshmem_host.so.3";
  if (after("libcudart.so.12", name) != nullptr) return "libcudart.so.12";
  return after("libcudart.so.13", name) != nullptr ? "libcudart.so.13" : nullptr;
}

bool is_known(const char* function) {
  const size_t length = std::strlen(function);
  for (const char* at = known_functions; (at = std::strstr(at, function)) != nullptr; ++at) {
    if (at[-1] == ' ' && at[length] == ' ') return true;
  }
  return false;
}

// Reads the dynamic section of an object that the loader has mapped.
struct mapped_object {
  const link_map& map;

  ElfW(Xword) value(ElfW(Sxword) tag) const {
    const ElfW(Dyn)* each = map.l_ld;
    while (each->d_tag != DT_NULL && each->d_tag != tag) ++each;
    return each->d_tag == tag ? each->d_un.d_val : 0;
  }
  // The loader relocates these addresses only where the section is writable.
  template <class T>
  const T* table(ElfW(Sxword) tag) const {
    const ElfW(Addr) address = value(tag);
    return reinterpret_cast<const T*>(address != 0 && address < map.l_addr ? address + map.l_addr : address);
  }
  bool needs(const char* library) const {
    for (const ElfW(Dyn)* each = map.l_ld; each->d_tag != DT_NULL; ++each) {
      if (each->d_tag == DT_NEEDED && after(library, table<char>(DT_STRTAB) + each->d_un.d_val) != nullptr) return true;
    }
    return false;
  }
};

// The loader's lock guards the additions.
constexpr size_t most_unknown_functions = 1024;
const char* unknown_functions[most_unknown_functions];

[[gnu::noinline]] void refuse_call(size_t index) {
  void* preloaded = dlsym(dlmopen(LM_ID_BASE, follower_name, RTLD_LAZY), "mathdx_sim_refuse");
  reinterpret_cast<decltype(mathdx_sim_refuse)*>(preloaded)(unknown_functions[index]);
}

template <size_t Index>
void refusing_function() {
  refuse_call(Index);
}

template <size_t... Index>
constexpr auto list_refusing_functions(std::index_sequence<Index...> /*indices*/) {
  return std::array<void (*)(), sizeof...(Index)>{refusing_function<Index>...};
}

// 0 if none is left.
ElfW(Addr) refusing_function_for(const char* name) {
  static constexpr auto functions = list_refusing_functions(std::make_index_sequence<most_unknown_functions>());
  for (size_t index = 0; index < most_unknown_functions; ++index) {
    const char*& taken = unknown_functions[index];
    if (taken == nullptr) taken = strdup(name);
    if (std::strcmp(taken, name) == 0) return reinterpret_cast<ElfW(Addr)>(functions[index]);
  }
  return 0;
}

// -1 if it is not known. Linkers and patchelf put symbols in segments of every kind.
int protection_at(ElfW(Addr) address) {
  FILE* maps = std::fopen("/proc/self/maps", "re");
  if (maps == nullptr) return -1;
  int found = -1;
  char* line = nullptr;
  for (size_t room = 0; found < 0 && getline(&line, &room, maps) > 0;) {
    char* rest = line;  // "START-END rwxp ..."
    const ElfW(Addr) start = std::strtoull(rest, &rest, 16);
    const ElfW(Addr) end = std::strtoull(rest + 1, &rest, 16);
    if (address < start || address >= end) continue;
    found = PROT_READ | (rest[2] == 'w' ? PROT_WRITE : 0) | (rest[3] == 'x' ? PROT_EXEC : 0);
  }
  std::free(line);
  std::fclose(maps);
  return found;
}

// The loader does not search for a hidden symbol, and takes an absolute one's value as it is.
bool define_as(const ElfW(Sym) & symbol, ElfW(Addr) value) {
  const auto address = reinterpret_cast<ElfW(Addr)>(&symbol);
  const size_t offset = address % getpagesize();
  auto* page = reinterpret_cast<void*>(address - offset);
  const int protection = protection_at(address);
  if (protection < 0 || mprotect(page, offset + sizeof symbol, PROT_READ | PROT_WRITE) != 0) return false;
  const_cast<ElfW(Sym) &>(symbol) = {symbol.st_name, symbol.st_info, STV_HIDDEN, SHN_ABS, value, 0};
  return mprotect(page, offset + sizeof symbol, protection) == 0;
}

// Most of NVSHMEM has no stand-in, nor has a newer CUDA. PyTorch imports functions that it may never call, so each
// becomes one that refuses the call. The loader's own error would pass for the program's status.
void bind_unknown_imports(const mapped_object& object, ElfW(Sxword) table_tag, ElfW(Sxword) size_tag) {
  const bool needs_runtime = object.needs("libcudart.so.12") || object.needs("libcudart.so.13");
  const bool needs_driver = object.needs("libcuda.so.1");
  const bool needs_nvshmem = object.needs("libnvshmem_host.so.3");
  if (!needs_runtime && !needs_driver && !needs_nvshmem) return;
  const auto* relocations = object.table<ElfW(Rela)>(table_tag);
  const auto* symbols = object.table<ElfW(Sym)>(DT_SYMTAB);
  const auto* versions = object.table<ElfW(Half)>(DT_VERSYM);
  const char* names = object.table<char>(DT_STRTAB);
  for (size_t count = object.value(size_tag) / sizeof *relocations; count != 0; --count, ++relocations) {
    const size_t index = ELF64_R_SYM(relocations->r_info);
    const ElfW(Sym) & symbol = symbols[index];
    if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) continue;
    // The runtime's symbols have versions, and the driver's have none.
    const bool versioned = versions != nullptr && versions[index] > VER_NDX_GLOBAL;
    const char* name = names + symbol.st_name;
    const char* rest = after(versioned ? "cuda" : "cu", name + std::strspn(name, "_"));
    const bool of_cuda = (versioned ? needs_runtime : needs_driver) && rest != nullptr && std::isupper(*rest) != 0 &&
                         after("cuFile", name) == nullptr;
    const bool of_nvshmem = needs_nvshmem && after("nvshmem", name) != nullptr;
    if ((!of_cuda && !of_nvshmem) || is_known(name)) continue;
    // Nothing would notice a use of a variable.
    const int type = ELF64_ST_TYPE(symbol.st_info);
    const ElfW(Addr) refusing = type == STT_FUNC || type == STT_NOTYPE ? refusing_function_for(name) : 0;
    if (refusing == 0 || !define_as(symbol, refusing)) mathdx_sim_refuse(name);
  }
}

}  // namespace

const char* simulator_folder() {
  static char folder[PATH_MAX];
  if (Dl_info self; *folder == '\0' && dladdr(folder, &self) != 0)
    std::snprintf(folder, sizeof folder, "%.*s", int(std::strrchr(self.dli_fname, '/') - self.dli_fname),
                  self.dli_fname);
  return folder;
}

}  // namespace sim

using namespace sim;

extern "C" {

// The auditor has a C library of its own, so only the preloaded copy of this function can flush the program's output.
void mathdx_sim_refuse(const char* name) {
  char message[512];
  std::snprintf(message, sizeof message, "%s is not simulated%s", name,
                after("nvshmem", name) != nullptr
                    ? "; run this program on GPUs"
                    : ", and is newer than the CUDA toolkit that mathdx-sim was built with; run this program on a GPU");
  end_process(exit_status_refused, message);
}

unsigned la_version(unsigned /*version*/) {
  simulator_folder();
  return 1;
}

// Sees the name that was asked for, and then each path that the loader tries.
char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*flag*/) {
  static char path[2 * PATH_MAX];
  const char* stand_in = stand_in_for(name);
  // Only its target tells which runtime a link with no version is.
  if (stand_in == nullptr && std::strstr(name, "/libcudart.so") != nullptr && realpath(name, path) != nullptr)
    stand_in = stand_in_for(path);
  if (stand_in == nullptr) return const_cast<char*>(name);
  std::snprintf(path, sizeof path, "%s/%s", simulator_folder(), stand_in);
  return path;
}

unsigned la_objopen(link_map* map, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  if (map->l_ld == nullptr) return 0;
  bind_unknown_imports({*map}, DT_JMPREL, DT_PLTRELSZ);
  bind_unknown_imports({*map}, DT_RELA, DT_RELASZ);
  return 0;
}

}  // extern "C"
