#include "host_copies.hpp"

#include <algorithm>
#include <cstring>

#include "launch/failure.hpp"

namespace mathdx::python {
namespace {

using detail::from_cuda;

// What lies between the elements may be another thread's.
void copy_elements(const array& to, const char* from, int dimension, long long offset) {
  const int bytes = to.type.bytes();
  if (dimension == to.dimensions) {
    std::memcpy(to.data + offset, from + offset, bytes);
  } else if (dimension + 1 == to.dimensions && to.strides[dimension] == 1) {
    std::memcpy(to.data + offset, from + offset, to.shape[dimension] * bytes);
  } else {
    for (long long i = 0; i < to.shape[dimension]; ++i)
      copy_elements(to, from, dimension + 1, offset + i * to.strides[dimension] * bytes);
  }
}

void copy_now(void* to, const void* from, long long bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  report(from_cuda(cudaMemcpyAsync(to, from, bytes, kind, stream), "copy a NumPy array"));
  report(from_cuda(cudaStreamSynchronize(stream), "copy a NumPy array"));
}

}  // namespace

void host_copies::freeing::operator()(char* memory) const { cudaFree(memory); }

void host_copies::add(const array& on_the_host, bool is_written) {
  if (on_the_host.size() == 0) return;
  region joined{on_the_host.data, on_the_host.data + on_the_host.span_bytes()};
  std::erase_if(regions_, [&](const region& other) {
    if (other.end <= joined.start || joined.end <= other.start) return false;
    joined = {std::min(joined.start, other.start), std::max(joined.end, other.end)};
    return true;
  });
  regions_.push_back(std::move(joined));
  if (is_written) written_.push_back(on_the_host);
}

void host_copies::upload(cudaStream_t stream) {
  constexpr std::uintptr_t kept_alignment = 16;
  for (region& each : regions_) {
    const auto lead = reinterpret_cast<std::uintptr_t>(each.start) % kept_alignment;
    void* memory = nullptr;
    report(from_cuda(cudaMalloc(&memory, lead + (each.end - each.start)), "allocate the copy of a NumPy array"));
    each.memory.reset(static_cast<char*>(memory));
    each.copy = each.memory.get() + lead;
    copy_now(each.copy, each.start, each.end - each.start, cudaMemcpyHostToDevice, stream);
  }
}

char* host_copies::on_device(const array& added) const {
  const auto holds = [&](const region& each) { return each.start <= added.data && added.data < each.end; };
  const auto found = std::ranges::find_if(regions_, holds);
  return added.size() == 0 || found == regions_.end() ? nullptr : found->copy + (added.data - found->start);
}

void host_copies::download(cudaStream_t stream) const {
  for (const array& each : written_) {
    if (each.is_contiguous()) {
      copy_now(each.data, on_device(each), each.span_bytes(), cudaMemcpyDeviceToHost, stream);
      continue;
    }
    std::vector<char> whole(each.span_bytes());
    copy_now(whole.data(), on_device(each), each.span_bytes(), cudaMemcpyDeviceToHost, stream);
    copy_elements(each, whole.data(), 0, 0);
  }
}

}  // namespace mathdx::python
