#include "names.hpp"

#include <boost/crc.hpp>
#include <charconv>
#include <iomanip>

#include "../../schedule/tuning/choice_line.hpp"
#include "../../schedule/tuning/file_error.hpp"
#include "../capture.hpp"
#include "../driver.hpp"

namespace mathdx::detail {
namespace {

// Removes a length and so many letters from a mangled name, and returns those. The C++ library's demangler gives up on
// a symbol with a descriptor in it.
std::string_view take_identifier(std::string_view& mangled) {
  if (mangled.starts_with('L')) mangled.remove_prefix(1);  // it is static
  std::size_t length = 0;
  mangled.remove_prefix(std::from_chars(mangled.data(), mangled.data() + mangled.size(), length).ptr - mangled.data());
  const std::string_view name = mangled.substr(0, length);
  mangled.remove_prefix(name.size());
  return name;
}

struct stable_symbol {
  std::string_view function;
  std::string whole;
};

// nvcc's names for what is local to a file differ between builds, so they are left out.
stable_symbol read_symbol(std::string_view symbol) {
  const std::size_t start = symbol.find("_Z");
  if (start == std::string_view::npos) return {symbol, std::string(symbol)};
  std::string_view rest = symbol.substr(start + 2);
  const bool is_nested = rest.starts_with('N');
  rest.remove_prefix(is_nested ? 1 : 0);
  stable_symbol read;
  for (std::string_view name = take_identifier(rest); !name.empty(); name = is_nested ? take_identifier(rest) : "") {
    if (name.starts_with("_GLOBAL__N") || name.starts_with("_INTERNAL_")) continue;
    read.function = name;
    read.whole.append(name).append("::");
  }
  read.whole += rest;
  return read;
}

// A plan's own signature would change with each release.
std::string describe_plan(const operation_plan& op) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  const auto add = [&](auto... values) { ((text << ' ' << static_cast<long long>(values)), ...); };
  add(op.tile.m, op.tile.n, op.tile.k, op.alternates(), op.block.threads, op.input_count);
  add(op.arrangements.a, op.arrangements.b, op.arrangements.c, op.cluster.m, op.cluster.n, op.split_k);
  add(op.whole_rows, op.batch_invariant, op.promotes, op.output.complex);
  text << ' ' << name_of(op.block.sm);
  for (const format kind : {op.inputs[0].kind, op.inputs[1].kind, op.output}) text << ' ' << name_of(kind.part);
  return text.str();
}

}  // namespace

// Not by cudaGetDeviceProperties, whose symbol differs between CUDA's versions.
status name_gpu(int ordinal, std::string& name) {
  decltype(cuDeviceGet)* find_device = nullptr;
  decltype(cuDeviceGetName)* read_name = nullptr;
  MATHDX_TRY(find_in_driver("cuDeviceGet", find_device));
  MATHDX_TRY(find_in_driver("cuDeviceGetName", read_name));
  CUdevice device = 0;
  char model[sizeof(cudaDeviceProp::name)] = "";
  if (find_device(&device, ordinal) != CUDA_SUCCESS || read_name(model, sizeof(model), device) != CUDA_SUCCESS)
    return failure(status_code::cuda_error, "the driver could not name device ", ordinal);
  const auto read = [&](cudaDeviceAttr attribute, int& value) {
    return from_cuda(cudaDeviceGetAttribute(&value, attribute, ordinal), "describe the device");
  };
  int major = 0;
  int minor = 0;
  int multiprocessors = 0;
  MATHDX_TRY(read(cudaDevAttrComputeCapabilityMajor, major));
  MATHDX_TRY(read(cudaDevAttrComputeCapabilityMinor, minor));
  MATHDX_TRY(read(cudaDevAttrMultiProcessorCount, multiprocessors));
  name = with_spaces(words_of(text_of(+model, ", sm_", 10 * major + minor, ", ", multiprocessors, " multiprocessors")));
  return {};
}

status name_local_gpus(std::vector<std::string>& names) {
  const relaxed_capture_mode beside_captures;
  int count = 0;
  int current = 0;
  MATHDX_TRY(from_cuda(cudaGetDeviceCount(&count), "count the devices"));
  MATHDX_TRY(from_cuda(cudaGetDevice(&current), "find the device"));
  for (int i = 0; i < count; ++i) MATHDX_TRY(name_gpu((current + i) % count, names.emplace_back()));
  return {};
}

status name_kernel(const kernel_facts& kernel, kernel_names& names) {
  const char* symbol = nullptr;
  MATHDX_TRY(from_cuda(cudaFuncGetName(&symbol, kernel.function), "name the kernel"));
  auto [function, described] = read_symbol(symbol);
  for (const operation_plan& op : kernel.forms.empty() ? kernel.operations : kernel.forms)
    described += describe_plan(op);
  boost::crc_32_type digest;
  digest.process_bytes(described.data(), described.size());
  constexpr std::size_t longest_name = 100;
  names.kernel =
      text_of(function.substr(0, longest_name), "-", std::hex, std::setw(8), std::setfill('0'), digest.checksum());
  return name_gpu(kernel.device.ordinal, names.gpu);
}

}  // namespace mathdx::detail
