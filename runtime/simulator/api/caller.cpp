// Finds the file from which a call came.
#include "api/caller.hpp"

#include <link.h>

#include <cerrno>
#include <span>

namespace sim {

// Not by dladdr, which takes the lock that the loader holds while a library registers its kernels.
std::string_view call_site::file() const {
  struct search {
    word address;
    const char* found = "";
  } state{reinterpret_cast<word>(from)};
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* given) {
        auto& [address, found] = *static_cast<search*>(given);
        for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          if (segment.p_type == PT_LOAD && address - object->dlpi_addr - segment.p_vaddr < segment.p_memsz)
            found = object->dlpi_name;
        }
        return 0;
      },
      &state);
  return *state.found != '\0' ? state.found : program_invocation_name;
}

bool call_site::is_from(std::string_view start_of_name) const {
  const std::string_view path = file();
  return path.substr(path.rfind('/') + 1).starts_with(start_of_name);
}

}  // namespace sim
