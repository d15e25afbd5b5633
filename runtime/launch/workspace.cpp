#include "workspace.hpp"

#include "failure.hpp"
#include "pool.hpp"

namespace mathdx::detail {

workspace::~workspace() {
  for (void* memory : taken_) cudaFreeAsync(memory, stream_);
}

status workspace::take(std::size_t bytes, char*& memory) {
  const std::size_t offset = used_;
  used_ += (bytes + alignment - 1) / alignment * alignment;
  if (used_ > capacity_) return failure(status_code::out_of_memory, "the workspace has only ", capacity_, " bytes");
  if (counts_only_ || own_ != nullptr) {
    memory = counts_only_ ? reinterpret_cast<char*>(alignment) : own_ + offset;
    return {};
  }
  void* taken = nullptr;
  MATHDX_TRY(allocate_from_pool(ordinal_, bytes, stream_, taken));
  taken_.push_back(taken);
  memory = static_cast<char*>(taken);
  return {};
}

}  // namespace mathdx::detail
