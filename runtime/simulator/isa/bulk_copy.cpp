// cp.async.bulk and cp.reduce.async.bulk, of plain ranges and of boxes of a tensor, between global and shared memory.
#include "isa/atomic.hpp"
#include "isa/box_rows.hpp"
#include "isa/instructions.hpp"
#include "isa/tensor_map.hpp"
#include "machine/global_access.hpp"
#include "machine/mbarrier.hpp"

namespace sim {
namespace {

using ptx::space;

struct bulk_copy {
  bool loads = false;
  address_operand shared, global, barrier;
  operands coordinates;  // none for a plain range
  operands offsets;      // of an im2col load
  operand size, targets;
  std::optional<atomic_operation> reduction;
  type reduced;  // a tensor's map gives its own

  // Checks the global side of a piece. `record` is the whole copy's.
  bulk_piece piece_at(warp& by, u32 lane, u32 record, u64 from_or_to, u32 address, u16 bytes) const {
    if (bytes == 0) return {nullptr, address, 0, 0};
    bulk_piece piece{locate_global(by, lane, from_or_to, bytes, piece_bytes, !loads), address, bytes, 0};
    if (loads) {
      piece.unwritten = note_copy_from_global(by, lane, record, from_or_to, bytes);
      return piece;
    }
    if (reduction && unwritten_at(by, from_or_to, bytes) == low_bits(bytes))
      by.home->grid->unwritten.note(by, lane, from_or_to);
    note_copy_to_global(by, lane, record, from_or_to, bytes,
                        std::memcmp(piece.global, by.home->shared.data() + address, bytes) == 0);
    return piece;
  }

  std::vector<bulk_piece> pieces_of_range(warp& by, u32 lane, u32 record) const {
    const u32 bytes = bulk_size(by, lane, size);
    const u64 start = global.of(by, lane);
    locate_global(by, lane, start, bytes, piece_bytes, !loads);
    const u32 address = locate_shared(by, lane, shared, bytes, piece_bytes).address;
    std::vector<bulk_piece> pieces;
    for (u32 offset = 0; offset < bytes; offset += piece_bytes)
      pieces.push_back(piece_at(by, lane, record, start + offset, address + offset, piece_bytes));
    return pieces;
  }

  std::vector<bulk_piece> pieces_of_box(warp& by, u32 lane, u32 record, const tensor_map& map) const {
    const tensor_position start = position_of(by, lane, coordinates);
    if (!loads && std::ranges::min(start) < 0)
      fail(by, lane, "out-of-bounds", "a tensor store starts at a negative coordinate");
    const auto element = static_cast<i64>(map.strides[0]);
    if (start[0] * element % piece_bytes != 0) {
      fail(by, lane, "misaligned",
           format("a box starts %ld bytes into its row, which is no multiple of 16", start[0] * element));
    }
    const u32 row_bytes = map.box[0] * element;
    const u32 pitch = std::max<u32>(row_bytes, map.swizzle_bytes);
    const u32 address = locate_shared(by, lane, shared, map.box_row_count() * pitch, 128).address;
    const box_rows rows = map.im2col ? im2col_rows(by, lane, map, start, offsets) : tiled_rows(map, start);
    std::vector<bulk_piece> pieces;
    pieces.reserve(rows.size() * row_bytes / piece_bytes);
    for (u32 row = 0; row < rows.size(); ++row) {
      const auto [row_start, inside] = rows[row];
      for (u32 offset = 0; offset < row_bytes; offset += piece_bytes) {
        const i64 column = (start[0] * element) + offset;
        u32 bytes = inside && column >= 0 ? std::clamp<i64>((map.sizes[0] * element) - column, 0, piece_bytes) : 0;
        // A GPU stores the whole piece in which a row ends, over whatever follows the row.
        if (!loads && bytes != 0) bytes = piece_bytes;
        pieces.push_back(piece_at(by, lane, record, row_start + column,
                                  swizzled(address + (row * pitch) + offset, map.swizzle_bytes), bytes));
      }
    }
    return pieces;
  }

  void start_load(warp& by, u32 lane, bulk_load load) const {
    load.issued = by.stamp(lane, access_kind::bulk_load);
    load.issued.time = access::in_flight;
    const bool all_unwritten = std::ranges::all_of(
        load.pieces, [](const bulk_piece& piece) { return piece.unwritten == low_bits(piece.global_bytes); });
    load.issued.source = all_unwritten ? copy_source::unwritten : copy_source::padding;
    const shared_place signal = locate_shared(by, lane, barrier, sizeof(u64), sizeof(u64));
    const lane_mask ranks = targets ? by.get(targets, lane) & low_bits(16) : lane_bit(signal.owner->rank);
    for (const u32 rank : each_lane{ranks}) {
      const shared_place place =
          locate_shared(by, lane, ((rank + 1) << rank_shift) | signal.address, sizeof(u64), sizeof(u64));
      mbarrier& counter = mbarrier_at(by, lane, place);
      for (const bulk_piece& piece : load.pieces)
        place.owner->shadow.write(by, load.issued, piece.address, piece_bytes);
      if (rank != first_lane(ranks)) by.home->grid->races.share(load.record);
      counter.loads.push_back(load);
    }
  }

  void start_store(warp& by, u32 lane, std::vector<bulk_piece> pieces, u32 record, const tensor_map& map) const {
    access reading = by.stamp(lane, access_kind::bulk_store);
    reading.agent += agents::bulk_stores;
    reading.time = ++by.bulk_stores_issued;
    std::erase_if(pieces, [](const bulk_piece& piece) { return piece.global_bytes == 0; });
    for (const bulk_piece& piece : pieces) by.home->shadow.read(by, reading, piece.address, piece_bytes);
    by.home->grid->races.close(record, by.agent + agents::bulk_writes, reading.time);
    thread_state& thread = by.threads[lane];
    thread.bulk_stores.push_back({std::move(pieces), thread.bulk_groups, reading.time, reading.pc, {}});
    if (!reduction) return;
    thread.bulk_stores.back().reduce = [operation = *reduction,
                                        as = coordinates.empty() ? reduced : element_type_of(map)](u8* target,
                                                                                                   const u8* source) {
      for (u32 at = 0; at < piece_bytes; at += as.bytes()) {
        const u64 result =
            atomic_result(operation, as, bits_at(target + at, as.bytes()), bits_at(source + at, as.bytes()));
        std::memcpy(target + at, &result, as.bytes());
      }
    };
  }

  void operator()(warp& by) const {
    ++by.home->grid->progress;
    const access_kind kind = loads       ? access_kind::bulk_load
                             : reduction ? access_kind::bulk_reduction
                                         : access_kind::bulk_store;
    for (const u32 lane : each_lane{by.mask}) {
      const tensor_map map = coordinates.empty()
                                 ? tensor_map{}
                                 : tensor_map_at(by, lane, global.of(by, lane), coordinates.size(), !offsets.empty());
      const u32 record = by.home->grid->races.open(by, kind);
      auto pieces = coordinates.empty() ? pieces_of_range(by, lane, record) : pieces_of_box(by, lane, record, map);
      if (loads) {
        start_load(by, lane, {std::move(pieces), {}, record, map.rounds_to_tf32});
      } else {
        start_store(by, lane, std::move(pieces), record, map);
      }
    }
  }
};

void finish_reading(warp& by, u32 lane, u32 groups_left_pending) {
  thread_state& thread = by.threads[lane];
  auto store = thread.bulk_stores.begin();
  for (; store != thread.bulk_stores.end() && store->group + groups_left_pending < thread.bulk_groups; ++store) {
    for (const bulk_piece& piece : store->pieces) {
      const u8* source = by.home->shared.data() + piece.address;
      if (store->reduce) {
        store->reduce(piece.global, source);
      } else {
        std::memcpy(piece.global, source, piece_bytes);
      }
    }
    thread.bulk_writes.push_back({store->group, store->time});
    by.known.advance(by.agent + agents::bulk_stores, store->time);
    ++by.home->grid->progress;
  }
  thread.bulk_stores.erase(thread.bulk_stores.begin(), store);
}

void finish_writing(warp& by, u32 lane, u32 groups_left_pending) {
  thread_state& thread = by.threads[lane];
  auto write = thread.bulk_writes.begin();
  for (; write != thread.bulk_writes.end() && write->group + groups_left_pending < thread.bulk_groups; ++write)
    by.known.advance(by.agent + agents::bulk_writes, write->time);
  thread.bulk_writes.erase(thread.bulk_writes.begin(), write);
}

}  // namespace

action decode_bulk_copy(decoder& d, bool reduces) {
  if (d.take("commit_group")) {
    return d.make([](warp& by) {
      for (const u32 lane : each_lane{by.mask}) ++by.threads[lane].bulk_groups;
    });
  }
  if (d.take("wait_group")) {
    return d.make([only_reads = d.take("read"), pending = static_cast<u32>(d.immediate(0))](warp& by) {
      for (const u32 lane : each_lane{by.mask}) {
        finish_reading(by, lane, pending);
        if (!only_reads) finish_writing(by, lane, pending);
      }
    });
  }
  d.ignore({"tile", "L2::cache_hint", "cta_group::1"});
  const u32 rank = d.take("tensor") ? 1 + d.take_one({"1d", "2d", "3d", "4d", "5d"}) : 0;
  const bool im2col = rank >= 3 && d.take("im2col");
  if (d.take("prefetch")) {
    d.ignore({"L2", "global"});
    return do_nothing(d);
  }
  bulk_copy copy;
  copy.loads = d.take_space() == space::shared;
  const space source = d.take_space();
  if (copy.loads && source == space::shared && rank == 0 && !reduces) return decode_cluster_copy(d);
  decoder::require(source == (copy.loads ? space::global : space::shared));
  decoder::require(d.take(copy.loads ? "mbarrier::complete_tx::bytes" : "bulk_group"));
  if (reduces) {
    copy.reduction = take_atomic_operation(d);
    if (rank == 0) copy.reduced = d.take_type();
    decoder::require(!copy.loads && copy.reduced.bytes() != 0);
  }
  const u32 global_index = copy.loads ? 1 : 0;
  copy.shared = d.address(1 - global_index, space::shared);
  copy.global = d.address(global_index, space::global);
  u32 next = 2;
  if (rank == 0) {
    copy.size = d.in(next++, b32_type);
  } else {
    std::vector<operand> coordinates;
    for (const ptx::term& each : std::span(d.argument(global_index).terms).subspan(1))
      coordinates.push_back(d.in(each, b32_type));
    decoder::require(coordinates.size() == rank);
    copy.coordinates = d.keep(coordinates);
  }
  if (copy.loads) copy.barrier = d.address(next++, space::shared);
  if (im2col) {
    copy.offsets = d.ins(next++, {type::untyped, 16});
    decoder::require(copy.loads && copy.offsets.size() == rank - 2);
  }
  if (d.take("multicast::cluster")) copy.targets = d.in(next, b32_type);
  return d.make(copy);
}

}  // namespace sim
