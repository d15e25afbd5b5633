// st.async, and bulk copies from one block's shared memory to another's. The bytes move at once, but count as in
// flight for every thread that has not waited on their mbarrier.
#include "isa/instructions.hpp"
#include "machine/mbarrier.hpp"

namespace sim {
namespace {

// One thread's write, which an mbarrier of the receiving block counts.
class counted_write {
 public:
  counted_write(const warp& by, u32 lane, shared_place target, const address_operand& signal, access_kind kind)
      : by_(by), target_(target), stamp_(by.stamp(lane, kind)) {
    const shared_place place = locate_shared(by, lane, signal, sizeof(u64), sizeof(u64));
    if (place.owner != target.owner) fail(by, lane, "mbarrier", "the mbarrier is not in the block that gets the bytes");
    barrier_ = &mbarrier_at(by, lane, place);
    stamp_.agent = barrier_->agent;
    stamp_.time = ++target.owner->bulk_loads_landed;
  }

  const access& stamp() const { return stamp_; }
  mbarrier& barrier() const { return *barrier_; }

  void complete(const u8* source, u32 bytes) const {
    target_.owner->shadow.write(by_, stamp_, target_.address, bytes);
    std::memmove(target_.bytes(), source, bytes);
    barrier_->arriving.advance(stamp_.agent, stamp_.time);
    count_on_mbarrier(by_, stamp_.lane, *barrier_, 0, -i64{bytes});
  }

 private:
  const warp& by_;
  shared_place target_;
  access stamp_;
  mbarrier* barrier_ = nullptr;
};

}  // namespace

action decode_async_store(decoder& d) {
  d.ignore({"weak", "cluster"});
  decoder::require(d.take("mbarrier::complete_tx::bytes"));
  const u32 count = 1U << (1 + d.take_any({"v2", "v4"}));
  const type as = d.take_type();
  const ptx::space where = d.take_space();
  const operands values = d.ins(1, as);
  decoder::require(values.size() == count && as.bytes() >= sizeof(u32) && count * as.bytes() <= piece_bytes);
  return d.make([values, element = as.bytes(), to = d.address(0, where), signal = d.address(2, where)](warp& by) {
    if (by.undefined.any()) by.undefined.follow_store(by, to, values, element);
    const u32 bytes = values.size() * element;
    for (const u32 lane : each_lane{by.mask}) {
      std::array<u8, piece_bytes> packed{};
      for (u32 index = 0; index < values.size(); ++index) {
        const u64 value = by.get(values[index], lane);
        std::memcpy(&packed[index * element], &value, element);
      }
      const counted_write write(by, lane, locate_shared(by, lane, to, bytes, bytes), signal, access_kind::async_copy);
      write.barrier().arriving.join(by.known);
      write.complete(packed.data(), bytes);
    }
    by.tick();
  });
}

action decode_cluster_copy(decoder& d) {
  constexpr ptx::space shared = ptx::space::shared;
  decoder::require(d.take("mbarrier::complete_tx::bytes"));
  return d.make([to = d.address(0, shared), from = d.address(1, shared), size = d.in(2, b32_type),
                 signal = d.address(3, shared)](warp& by) {
    for (const u32 lane : each_lane{by.mask}) {
      const u32 bytes = bulk_size(by, lane, size);
      const shared_place source = locate_shared(by, lane, from, bytes, piece_bytes);
      const counted_write write(by, lane, locate_shared(by, lane, to, bytes, piece_bytes), signal,
                                access_kind::bulk_load);
      access reading = write.stamp();
      reading.kind = access_kind::bulk_store;
      for (u32 offset = 0; offset < bytes; offset += piece_bytes)
        source.owner->shadow.read(by, reading, source.address + offset, piece_bytes);
      if (bytes != 0) write.complete(source.bytes(), bytes);
    }
  });
}

}  // namespace sim
