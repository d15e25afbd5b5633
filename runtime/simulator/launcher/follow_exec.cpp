// Preloaded into every process of a run. It puts the simulator back into an environment that was cleared or changed.
#include <alloca.h>
#include <dlfcn.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "launcher/follower.hpp"
#include "support/run.hpp"

namespace sim {
namespace {

struct setting {
  const char* name;
  const char* value;
  bool is_list;  // `value` must be one of its items; any value of the others will do, as a nested run sets its own
};

setting settings[] = {
    {"MATHDX_SIM", nullptr, false},     {options_variable, nullptr, false},  {launcher_variable, nullptr, false},
    {"LD_LIBRARY_PATH", nullptr, true}, {"LD_PRELOAD", follower_name, true}, {"LD_AUDIT", follower_name, true},
};
constexpr size_t setting_count = sizeof settings / sizeof *settings;

// Other libraries' constructors may need this before its turn.
[[gnu::constructor]] void remember_environment() {
  for (setting& each : settings) {
    if (each.value != nullptr) continue;
    const char* value = each.is_list ? simulator_folder() : std::getenv(each.name);
    if (value != nullptr) each.value = strdup(value);
  }
}

bool has_item(const char* list, const char* item) {
  for (const char* at = list; (at = std::strstr(at, item)) != nullptr; ++at) {
    const char after = at[std::strlen(item)];
    if ((at == list || at[-1] == ':') && (after == '\0' || after == ':')) return true;
  }
  return false;
}

// The loader takes a variable's last definition.
char** definition_of(const char* name, char** environment) {
  char** found = nullptr;
  const size_t length = std::strlen(name);
  for (; *environment != nullptr; ++environment) {
    if (std::strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') found = environment;
  }
  return found;
}

// Calls `start` with a mended copy of the environment. All is on the stack, because the caller may be a vfork child.
template <class Start>
auto with_simulator(char* const* given, Start start) {
  if (settings[0].value == nullptr) remember_environment();
  size_t count = 0;
  while (given != nullptr && given[count] != nullptr) ++count;
  auto** mended = static_cast<char**>(alloca((count + setting_count + 1) * sizeof(char*)));
  for (size_t index = 0; index <= count + setting_count; ++index)
    mended[index] = index < count ? given[index] : nullptr;
  for (const setting& each : settings) {
    char** place = definition_of(each.name, mended);
    const char* old = place != nullptr ? *place + std::strlen(each.name) + 1 : "";
    if (each.value == nullptr || (place != nullptr && (!each.is_list || has_item(old, each.value)))) continue;
    if (place == nullptr) place = mended + count++;
    *place = static_cast<char*>(alloca(std::strlen(each.name) + std::strlen(old) + std::strlen(each.value) + 3));
    stpcpy(stpcpy(stpcpy(stpcpy(stpcpy(*place, each.name), "="), old), *old != '\0' ? ":" : ""), each.value);
  }
  // Valgrind aborts at the second C library that an auditor brings. The search path then finds the stand-ins alone.
  if (definition_of("VALGRIND_LAUNCHER", mended) != nullptr)
    *definition_of("LD_AUDIT", mended) = const_cast<char*>("LD_AUDIT=");
  return start(mended);
}

// The C library starts a shell by ways of its own, with the process's environment.
void mend_own_environment() {
  with_simulator(environ, [](char** mended) {
    for (const setting& each : settings) {
      char** place = definition_of(each.name, mended);
      const char* value = place != nullptr ? *place + std::strlen(each.name) + 1 : nullptr;
      if (value != nullptr && value != std::getenv(each.name)) setenv(each.name, value, 1);
    }
  });
}

// Calls `start` with the arguments of an execl as an array, and leaves `rest` after their end.
template <class Start>
int with_arguments(const char* first, va_list& rest, Start start) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  for (const char* each = first; each != nullptr; each = va_arg(counted, const char*)) ++count;
  va_end(counted);
  auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (size_t index = 1; index < count; ++index) arguments[index] = va_arg(rest, char*);
  return start(arguments);
}

template <class Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace
}  // namespace sim

using namespace sim;

#define MATHDX_NEXT(name) next<decltype(name)>(#name)
#define MATHDX_EXEC_WITH_LIST(name, exec, environment)                                                          \
  int name(const char* path, const char* first, ...) noexcept {                                                 \
    va_list rest;                                                                                               \
    va_start(rest, first);                                                                                      \
    const int result = with_arguments(first, rest, [&](char** list) { return exec(path, list, environment); }); \
    va_end(rest);                                                                                               \
    return result;                                                                                              \
  }

extern "C" {

const char* mathdx_sim_inherited(const char* variable) {
  if (settings[0].value == nullptr) remember_environment();
  for (const setting& each : settings) {
    if (std::strcmp(each.name, variable) == 0) return each.value;
  }
  return nullptr;
}

int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return with_simulator(environment, [&](char** mended) { return MATHDX_NEXT(execve)(path, arguments, mended); });
}
int execvpe(const char* file, char* const* arguments, char* const* environment) noexcept {
  return with_simulator(environment, [&](char** mended) { return MATHDX_NEXT(execvpe)(file, arguments, mended); });
}
int fexecve(int file, char* const* arguments, char* const* environment) noexcept {
  return with_simulator(environment, [&](char** mended) { return MATHDX_NEXT(fexecve)(file, arguments, mended); });
}
int execveat(int folder, const char* path, char* const* arguments, char* const* environment, int flags) noexcept {
  return with_simulator(environment,
                        [&](char** mended) { return MATHDX_NEXT(execveat)(folder, path, arguments, mended, flags); });
}
int execv(const char* path, char* const* arguments) noexcept { return execve(path, arguments, environ); }
int execvp(const char* file, char* const* arguments) noexcept { return execvpe(file, arguments, environ); }
MATHDX_EXEC_WITH_LIST(execl, execve, environ)
MATHDX_EXEC_WITH_LIST(execlp, execvpe, environ)
MATHDX_EXEC_WITH_LIST(execle, execve, va_arg(rest, char**))

int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return with_simulator(environment, [&](char** mended) {
    return MATHDX_NEXT(posix_spawn)(child, path, actions, attributes, arguments, mended);
  });
}
int posix_spawnp(pid_t* child, const char* file, const posix_spawn_file_actions_t* actions,
                 const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
  return with_simulator(environment, [&](char** mended) {
    return MATHDX_NEXT(posix_spawnp)(child, file, actions, attributes, arguments, mended);
  });
}

int system(const char* command) {
  mend_own_environment();
  return MATHDX_NEXT(system)(command);
}
FILE* popen(const char* command, const char* mode) {
  mend_own_environment();
  return MATHDX_NEXT(popen)(command, mode);
}

}  // extern "C"
