// Keeps the first such read of a kernel.
#include "checks/unwritten_reads.hpp"

namespace sim {
namespace {

constexpr std::size_t most_unclaimed = 1 << 16;

fault unwritten_read(const warp& by, u32 lane, u64 address) {
  return fault_at(by, lane, "uninitialized",
                  format("read of global memory at %#lx, which nothing has written", address),
                  "the address is " + describe_address(address));
}

}  // namespace

void unwritten_reads::note(const warp& by, u32 lane, u64 address) {
  if (!certain_) certain_ = unwritten_read(by, lane, address);
}

void unwritten_reads::note_copied(const warp& by, u32 lane, u32 address, u32 copy_pc) {
  if (certain_) return;
  certain_ = fault_at(by, lane, "uninitialized",
                      format("read of shared memory at %#x, a copy of global memory that nothing has written", address),
                      "copied at " + describe_instruction(*by.code, copy_pc));
}

void unwritten_reads::note_poll(const warp& by, u32 lane, u64 address) {
  if (certain_ || unclaimed_.contains(address)) return;
  if (unclaimed_.size() == most_unclaimed) return note(by, lane, address);
  unclaimed_.emplace(address, unwritten_read(by, lane, address));
}

void unwritten_reads::note_swap(const warp& by, u32 lane, u64 address) {
  if (unclaimed_.erase(address) == 0) note(by, lane, address);
}

const fault* unwritten_reads::first() const {
  if (certain_) return &*certain_;
  return unclaimed_.empty() ? nullptr : &unclaimed_.begin()->second;
}

}  // namespace sim
