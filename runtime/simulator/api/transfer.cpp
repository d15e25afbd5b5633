// cudaMemcpy and cudaMemset in their forms. Addresses, not the stated kind, give a copy's direction.
#include "api/transfer.hpp"

#include <cstring>

#include "api/registry.hpp"

namespace sim {
namespace {

u8* bytes_of(pitched rows, u64 width, u64 height) {
  require(width <= rows.pitch, cudaErrorInvalidPitchValue);
  const auto address = reinterpret_cast<u64>(rows.start);
  if (const allocation* found = find_allocation(address, ((height - 1) * rows.pitch) + width))
    return found->at(address);
  require(address != 0 && !is_device_address(address) && find_allocation(address, 1) == nullptr);
  return reinterpret_cast<u8*>(address);
}

void* in_symbol(const void* symbol, u64 offset, u64 bytes) {
  const allocation& storage = variable_at(symbol);
  require(offset <= storage.size && bytes <= storage.size - offset);
  return reinterpret_cast<void*>(storage.address + offset);
}

}  // namespace

work prepare_copy(pitched to, pitched from, u64 width, u64 height) {
  if (width == 0 || height == 0) return [] {};
  bytes_of(to, width, height);
  bytes_of(from, width, height);
  return [=] {
    u8* target = bytes_of(to, width, height);
    const u8* source = bytes_of(from, width, height);
    for (u64 row = 0; row < height; ++row) {
      std::memmove(target + (row * to.pitch), source + (row * from.pitch), width);
      note_copied(reinterpret_cast<u64>(to.start) + (row * to.pitch),
                  reinterpret_cast<u64>(from.start) + (row * from.pitch), width);
    }
  };
}

work prepare_fill(pitched to, u32 value, u32 value_bytes, u64 width, u64 height) {
  if (width == 0 || height == 0) return [] {};
  require(find_allocation(reinterpret_cast<u64>(to.start), 1) != nullptr);
  require(value_bytes == 1 || value_bytes == 2 || value_bytes == 4);
  bytes_of(to, width, height);
  return [=] {
    u8* target = bytes_of(to, width, height);
    for (u64 row = 0; row < height; ++row, target += to.pitch) {
      note_filled(reinterpret_cast<u64>(to.start) + (row * to.pitch), width);
      if (value_bytes == 1) std::memset(target, static_cast<u8>(value), width);
      for (u64 at = 0; value_bytes != 1 && at < width; at += value_bytes) std::memcpy(target + at, &value, value_bytes);
    }
  };
}

}  // namespace sim

using namespace sim;

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  return api_call([&] {
    submit(stream, cudaGraphNodeTypeMemcpy, prepare_copy({to, to_pitch}, {from, from_pitch}, width, height));
  });
}
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, nullptr);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind, nullptr);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  void* to = nullptr;
  const cudaError_t error = api_call([&] { to = in_symbol(symbol, offset, bytes); });
  return error != cudaSuccess ? error : cudaMemcpyAsync(to, from, bytes, kind, stream);
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  void* from = nullptr;
  const cudaError_t error = api_call([&] { from = in_symbol(symbol, offset, bytes); });
  return error != cudaSuccess ? error : cudaMemcpyAsync(to, from, bytes, kind, stream);
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, from, bytes, offset, kind, nullptr);
}
cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(to, symbol, bytes, offset, kind, nullptr);
}
cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return api_call([&] { required(address) = in_symbol(symbol, 0, 0); });
}
cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return api_call([&] { required(size) = variable_at(symbol).size; });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return api_call([&] { submit(stream, cudaGraphNodeTypeMemset, prepare_fill({to, pitch}, value, 1, width, height)); });
}
cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return cudaMemset2DAsync(to, pitch, value, width, height, nullptr);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return cudaMemset2DAsync(to, bytes, value, bytes, 1, stream);
}
cudaError_t cudaMemset(void* to, int value, size_t bytes) { return cudaMemsetAsync(to, value, bytes, nullptr); }
