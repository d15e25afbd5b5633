// The table of device code, and the functions that compilers call to fill it.
#include "api/registry.hpp"

#include <algorithm>

#include "api/device.hpp"
#include "api/queue.hpp"
#include "checks/report.hpp"
#include "checks/stats.hpp"

namespace sim {
namespace {

struct registered_variable {
  binary* owner;
  std::string name;
};

// Several files may register one instance of a template. The last serves, and the others remain if it is unloaded.
struct registry {
  std::multimap<const void*, std::shared_ptr<registered_kernel>> kernels;
  std::multimap<const void*, registered_variable> variables;

  registry() {
    if (process_options().stats) std::atexit(print_stats);
  }
};

template <class Table>
const auto& last_at(const Table& table, const void* handle, cudaError_t absent) {
  const auto [first, end] = table.equal_range(handle);
  require(first != end, absent);
  return std::prev(end)->second;
}

template <class Table, class Condition>
void erase_at(Table& table, const void* handle, Condition condition) {
  for (auto [each, end] = table.equal_range(handle); each != end;)
    each = condition(each->second) ? table.erase(each) : std::next(each);
}

binary* binary_of(void** handle) { return reinterpret_cast<binary*>(handle); }

bool runs_as_machine_code(const ptx::image& image, u32 arch) {
  return image.specific ? image.arch == arch : image.arch / 10 == arch / 10 && image.arch <= arch;
}

loaded_module& load(binary& file, const std::string& kernel = {}) {
  if (file.loaded) return *file.loaded;
  file.loaded = load_for_device(file.images, kernel);
  for (const auto& [pointer, name] : file.managed) *pointer = reinterpret_cast<void*>(file.loaded->address_of(name));
  return *file.loaded;
}

// With no host function, the kernel's own address is its handle.
const void* add_kernel(binary& file, const std::string& name, const void* host_function) {
  const auto kernel = std::make_shared<registered_kernel>(registered_kernel{&file, name});
  file.symbols.push_back(host_function != nullptr ? host_function : kernel.get());
  return everlasting<registry>().kernels.emplace(file.symbols.back(), kernel)->first;
}

}  // namespace

void remove_binary(binary* file) {
  for (const u32 gpu : each_lane{binaries().at(file).launching_gpus}) await_end(pending_jobs_of(gpu));
  // The statistics refer to its code.
  if (file->loaded) print_stats();
  for (const void* handle : file->symbols) {
    erase_at(everlasting<registry>().variables, handle, [&](const auto& each) { return each.owner == file; });
    erase_at(everlasting<registry>().kernels, handle, [&](const auto& each) {
      if (each->owner == file) each->owner = nullptr;
      return each->owner == nullptr;
    });
  }
  binaries().remove(file);
}

std::unique_ptr<loaded_module> load_for_device(const std::vector<ptx::image>& images, const std::string& kernel) {
  const u32 arch = device_architecture().number;
  if (const ptx::image* image = ptx::choose_ptx(images, arch, process_options().prefer_specific))
    return std::make_unique<loaded_module>(image->text());
  bool gpu_would_run = false;
  for (const ptx::image& each : images) {
    if (!runs_as_machine_code(each, arch)) continue;
    gpu_would_run = true;
    if (std::string text = ptx::ptx_in_cubin(each.contents()); !text.empty())
      return std::make_unique<loaded_module>(std::move(text));
  }
  require(gpu_would_run, cudaErrorNoKernelImageForDevice);
  const std::string place = kernel.empty() ? "" : "\n  in kernel " + demangle(kernel);
  if (caller.is_from("libtorch_")) {
    throw refusal{
        "PyTorch's own kernels have no PTX, so they need a GPU. Make, convert and print tensors on the CPU, and copy "
        "them whole with .cuda() and .cpu()" +
        place};
  }
  throw refusal{
      format("the program has machine code for sm_%u but no PTX; compile with --cuda-include-ptx=all "
             "(nvcc: -gencode arch=compute_%u,code=compute_%u; for a cubin: -lineinfo), and without relocatable "
             "device code%s",
             arch, arch, arch, place.c_str())};
}

const program& registered_kernel::code(u32 gpu) const {
  if (owner == nullptr) throw fault{"a graph launches " + demangle(name) + ", whose code was unloaded [bad-call]"};
  const program* found = load(*owner, name).on_gpu(gpu).kernel(name);
  require(found != nullptr, cudaErrorInvalidDeviceFunction);
  return *found;
}

const void* kernel_named(binary& file, const std::string& name) {
  const void*& handle = file.by_name[name];
  if (handle == nullptr) handle = add_kernel(file, name, nullptr);
  return handle;
}

const std::shared_ptr<registered_kernel>& kernel_at(const void* handle) {
  if (!caller.to_driver()) {
    current_context();
    require(handle != nullptr, cudaErrorInvalidDeviceFunction);
  }
  return last_at(everlasting<registry>().kernels, handle, cudaErrorInvalidResourceHandle);
}

const allocation& variable_at(const void* host_variable) {
  current_context();
  const registered_variable& found = last_at(everlasting<registry>().variables, host_variable, cudaErrorInvalidSymbol);
  const allocation* storage = load(*found.owner).on_gpu(current_gpu()).variable(found.name);
  require(storage != nullptr, cudaErrorInvalidSymbol);
  return *storage;
}

// PyTorch has code for every GPU and no PTX, and importing it must not change the device.
u32 default_architecture() {
  const auto newest_where = [](auto counts) {
    u32 newest = 0;
    for (const auto& [handle, file] : binaries()) {
      if (!counts(file->images)) continue;
      for (const ptx::image& each : file->images) newest = std::max(newest, each.arch);
    }
    return newest;
  };
  const auto has_ptx = [](const auto& images) { return std::ranges::any_of(images, &ptx::image::is_ptx); };
  const u32 with_ptx = newest_where(has_ptx);
  const u32 usual = with_ptx != 0 ? with_ptx : 90;
  const u32 needed = newest_where([&](const auto& images) {
    return has_ptx(images) ||
           std::ranges::none_of(images, [&](const ptx::image& each) { return runs_as_machine_code(each, usual); });
  });
  return needed != 0 ? needed : usual;
}

void reset_binaries(u32 gpu) {
  print_stats();
  for (auto& [handle, kernel] : everlasting<registry>().kernels) {
    if (kernel->owner->context == nullptr) kernel->settings[gpu] = {};
  }
  for (const auto& [handle, file] : binaries()) {
    if (file->loaded && !file->images.empty() && file->managed.empty()) file->loaded->on_gpu(gpu).reset();
  }
}

void unload_modules_of(const CUctx_st& context) {
  for (auto next = binaries().begin(); next != binaries().end();) {
    if (binary* file = next++->first; file->context == &context) remove_binary(file);
  }
}

}  // namespace sim

using namespace sim;

extern "C" {

void** __cudaRegisterFatBinary(const void* wrapper) {
  binary* added = nullptr;
  locked_call([&] { added = binaries().add({ptx::read_fat_binary(ptx::device_code_at(wrapper))}); });
  return reinterpret_cast<void**>(added);
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaUnregisterFatBinary(void** handle) {
  locked_call([&] { remove_binary(binary_of(handle)); });
}

void __cudaRegisterFunction(void** handle, const void* host_function, const char* /*function*/, const char* name) {
  locked_call([&] { add_kernel(*binary_of(handle), name, host_function); });
}

void __cudaRegisterVar(void** handle, const void* host_variable, const char* /*address*/, const char* name) {
  locked_call([&] {
    binary_of(handle)->symbols.push_back(host_variable);
    everlasting<registry>().variables.emplace(host_variable, registered_variable{binary_of(handle), name});
  });
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, const char* /*address*/, const char* name) {
  locked_call([&] { binary_of(handle)->managed.emplace_back(host_pointer, name); });
}

char __cudaInitModule(void** handle) {
  return static_cast<char>(api_call([&] { load(*binary_of(handle)); }) == cudaSuccess);
}

}  // extern "C"
