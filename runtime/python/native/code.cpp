#include "code.hpp"

#include <cstring>

#include <mathdx/launch/capture_mode.hpp>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

std::vector<char> copy_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.c_str() + bytes.size()}; }

}  // namespace

code::code(const nb::dict& image, const nb::bytes& fat_binary)
    : image_(copy_of(nb::bytes(fat_binary.type().attr("fromhex")(image["bytes"])))), fat_binary_(copy_of(fat_binary)) {
  for (const nb::handle link : image["pointers"]) {
    const void* const target = &at<char>(link[1]);
    std::memcpy(&image_[nb::cast<std::size_t>(link[0])], static_cast<const void*>(&target), sizeof target);
  }
  for (const nb::handle link : image["kernels"])
    kernels_.push_back({nb::cast<std::size_t>(link[0]), nb::str(nb::object(link[1])).c_str()});
}

void code::load() {
  const detail::relaxed_capture_mode beside_captures;
  cudaLibrary_t library = nullptr;
  report(detail::from_cuda(cudaLibraryLoadData(&library, fat_binary_.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
                           "load the kernels"));
  for (const auto& [offset, symbol] : kernels_) {
    auto* const place = reinterpret_cast<cudaKernel_t*>(&image_[offset]);
    const status found = detail::from_cuda(cudaLibraryGetKernel(place, library, symbol.c_str()), "load a kernel");
    if (!found.ok()) cudaLibraryUnload(library);
    report(found);
  }
  is_loaded_ = true;
}

}  // namespace mathdx::python
