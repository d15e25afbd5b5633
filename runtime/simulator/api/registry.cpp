// The functions that compilers call to register device code.
#include "api/registry.hpp"

#include <algorithm>
#include <list>

#include "checks/stats.hpp"
#include "ptx/fat_binary.hpp"

namespace sim {

struct binary {
  std::vector<ptx::image> images;
  std::unique_ptr<loaded_module> loaded;
  std::vector<std::pair<void**, std::string>> managed;
};

namespace {

struct registered_variable {
  binary* owner;
  std::string name;
};

struct registry {
  std::list<binary> binaries;
  std::map<const void*, registered_kernel> kernels;
  std::map<const void*, registered_variable> variables;

  registry() {
    if (process_options().stats) std::atexit(print_stats);
  }
};

// What compilers pass to __cudaRegisterFatBinary.
struct fat_binary_wrapper {
  u32 magic;
  u32 version;
  const void* data;
};

binary* binary_of(void** handle) { return reinterpret_cast<binary*>(handle); }

loaded_module& load(binary& file) {
  if (file.loaded) return *file.loaded;
  const u32 arch = device_architecture().number;
  const ptx::image* image = ptx::choose_ptx(file.images, arch, process_options().prefer_specific);
  if (image == nullptr) {
    const auto gpu_would_run = [&](const ptx::image& each) {
      return each.specific ? each.arch == arch : each.arch / 10 == arch / 10 && each.arch <= arch;
    };
    require(std::ranges::any_of(file.images, gpu_would_run), cudaErrorNoKernelImageForDevice);
    throw refusal{
        format("the program has machine code for sm_%u but no PTX; compile with --cuda-include-ptx=all "
               "(nvcc: -gencode arch=compute_%u,code=compute_%u), and without relocatable device code",
               arch, arch, arch)};
  }
  file.loaded = std::make_unique<loaded_module>(image->text());
  for (const auto& [pointer, name] : file.managed) *pointer = reinterpret_cast<void*>(file.loaded->address_of(name));
  return *file.loaded;
}

}  // namespace

const program& registered_kernel::code() const {
  const program* found = load(*owner).kernel(name);
  require(found != nullptr, cudaErrorInvalidDeviceFunction);
  return *found;
}

registered_kernel& kernel_at(const void* host_function) {
  auto& kernels = everlasting<registry>().kernels;
  const auto found = kernels.find(host_function);
  require(found != kernels.end(), cudaErrorInvalidDeviceFunction);
  return found->second;
}

const allocation& variable_at(const void* host_variable) {
  const auto& variables = everlasting<registry>().variables;
  const auto found = variables.find(host_variable);
  require(found != variables.end(), cudaErrorInvalidSymbol);
  const allocation* storage = load(*found->second.owner).variable(found->second.name);
  require(storage != nullptr, cudaErrorInvalidSymbol);
  return *storage;
}

u32 newest_registered_architecture() {
  u32 newest = 0;
  for (const binary& file : everlasting<registry>().binaries) {
    for (const ptx::image& each : file.images) newest = std::max(newest, each.arch);
  }
  return newest;
}

void unload_binaries() {
  print_stats();
  for (auto& [function, kernel] : everlasting<registry>().kernels) kernel = {kernel.owner, kernel.name, {}, false};
  for (binary& file : everlasting<registry>().binaries) {
    if (file.managed.empty()) file.loaded.reset();
  }
}

}  // namespace sim

using namespace sim;

extern "C" {

void** __cudaRegisterFatBinary(const fat_binary_wrapper* wrapper) {
  binary* added = nullptr;
  api_call([&] {
    added = &everlasting<registry>().binaries.emplace_back();
    added->images = ptx::read_fat_binary(ptx::fat_binary_at(wrapper->data));
  });
  return reinterpret_cast<void**>(added);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

// What was loaded stays, for graphs and --stats, but the images may leave memory with their library.
void __cudaUnregisterFatBinary(void** handle) {
  if (handle != nullptr) api_call([&] { binary_of(handle)->images.clear(); });
}

void __cudaRegisterFunction(void** handle, const void* host_function, const char* /*function*/, const char* name) {
  if (handle == nullptr) return;
  api_call([&] { everlasting<registry>().kernels[host_function] = {binary_of(handle), name, {}, false}; });
}

void __cudaRegisterVar(void** handle, const void* host_variable, const char* /*address*/, const char* name) {
  if (handle != nullptr)
    api_call([&] { everlasting<registry>().variables[host_variable] = {binary_of(handle), name}; });
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, const char* /*address*/, const char* name) {
  if (handle != nullptr) api_call([&] { binary_of(handle)->managed.emplace_back(host_pointer, name); });
}

char __cudaInitModule(void** handle) {
  return static_cast<char>(api_call([&] { load(*binary_of(handle)); }) == cudaSuccess);
}

}  // extern "C"
